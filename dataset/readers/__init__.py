"""Readers of each input format. `formats.py` says which reads which file."""
