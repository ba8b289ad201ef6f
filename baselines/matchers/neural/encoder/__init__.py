"""The matcher on a pretrained transformer."""
