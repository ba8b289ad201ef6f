"""One reader a format. `dataset.formats` says which is used when."""
