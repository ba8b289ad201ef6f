"""Segmenters of multi-sentence questions."""
