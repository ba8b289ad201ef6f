"""Batches of records on many cores, or on a cluster."""
