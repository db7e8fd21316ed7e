"""Text to trees with spans. Parsers return what they understood plus problems; they never raise."""
