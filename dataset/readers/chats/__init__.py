"""Chats: transcripts, logs of timed lines and messages nested in JSON."""

from qads.dataset.readers.chats.messages import session_in_cell as session_in_cell
from qads.dataset.readers.transcripts import looks_like_transcript as looks_like_transcript
