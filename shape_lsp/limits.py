"""Sizes past which a file is refused rather than read. docs/performance.md compares them with real use."""

MAX_FILE_BYTES = 10_000_000
#: For shape functions and their C++ tables. Python's parser takes a few hundred bytes for each character.
MAX_SHAPE_FILE_LENGTH = 1_000_000
MAX_CONDITIONALS = 100
MAX_ENTRIES = 50_000
MAX_OVERLOADS = 500
MAX_SCHEMA_LENGTH = 5_000
MAX_ENTRY_LENGTH = 50_000
MAX_KEYS = 1_000
MAX_DEPTH = 50
MAX_ALIASES = 1_000
MAX_ALIASED_NODES = 500
MAX_FINDINGS = 5_000
#: In all the `TORCH_LIBRARY` blocks of one source.
MAX_BLOCK_TOKENS = 300_000
#: How many characters one source may read as macros' arguments and write as expansions. Real files need about a tenth.
EXPANSION_BUDGET = 1_000_000
MAX_MACRO_DEPTH = 32
#: For one question about Python, or one statement or function of a file.
MAX_PYTHON_STEPS = 100_000
MAX_WRAPPER_DEPTH = 10
#: In one file. Each search for the name that was meant reads all names.
MAX_UNKNOWN_NAMES = 500
