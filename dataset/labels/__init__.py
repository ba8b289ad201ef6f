"""Labellings, and the clauses and segments that they describe."""
