"""The schema that `custom_op` infers from a function's annotations."""
