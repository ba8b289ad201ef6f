"""Q-NQ pairs."""
