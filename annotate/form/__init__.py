"""The Label Studio form, and the tasks that fill it."""
