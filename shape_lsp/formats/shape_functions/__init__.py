"""Shape functions and the mappings that attach them to operators."""
