"""The newest record format, and the sizes past which input is refused."""

FORMAT = 2
MAX_TURNS = 2_000
MAX_CHARACTERS = 20_000
MAX_CLAUSES = 500
MAX_LINE_BYTES = 16 * 2**20
