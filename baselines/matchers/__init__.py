"""Models that link answers to questions in a session."""
