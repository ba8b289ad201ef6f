"""From chats to a ranked list of distinct questions with their answers."""
