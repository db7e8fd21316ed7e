"""Files that are generated from the operator and shape-function files."""
