"""The labelling page at /qads/, and the roles. These modules load only inside the server that `serve` starts."""
