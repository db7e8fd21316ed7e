"""One folder for each kind of file: how it is recognised, parsed, checked and completed."""
