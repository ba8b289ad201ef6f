"""Matchers that need the `neural` extra."""
