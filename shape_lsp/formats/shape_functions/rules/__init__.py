"""Rules for shape functions and their mappings."""
