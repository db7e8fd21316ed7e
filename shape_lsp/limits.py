"""Sizes past which a file is refused rather than read. Each is far above real use, which is given beside it."""

MAX_FILE_BYTES = 10_000_000  # 600,000
MAX_ENTRIES = 50_000  # 2,600
MAX_OVERLOADS = 500  # 40, of one name and its variants
MAX_SCHEMA_LENGTH = 5_000  # 700
MAX_DEPTH = 50  # 3
MAX_ALIASES = 1_000  # none
MAX_ALIASED_NODES = 500  # none
MAX_FINDINGS = 5_000  # 25
