"""Scores, counts and confidence intervals."""
