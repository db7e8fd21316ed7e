"""The schema strings of custom operators, whichever language they stand in. Not a format of its own."""
