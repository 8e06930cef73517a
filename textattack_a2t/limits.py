"""The limits on what is read. Each is far above what people bring, and is there so that a wrong file fails fast."""

TEXT_CHARACTERS = 5_000_000
CELL_CHARACTERS = 20_000_000
TABLE_BYTES = 2**30  # Unpacked.
TABLE_ROWS = 10_000_000
TABLE_COLUMNS = 10_000
VECTOR_WORDS = 100_000  # Finding neighbours takes the square of this. Later words are left out.
