"""From several labellings to gold."""
