"""One cleaning rule a file."""
