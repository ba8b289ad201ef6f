"""Label Studio itself: the client, the credentials and the local server."""
