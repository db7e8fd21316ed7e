"""Changes that keep an operator the same in every file that repeats it."""
