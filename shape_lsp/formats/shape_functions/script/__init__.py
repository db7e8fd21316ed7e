"""Type-checks a file's functions as `torch.jit.script` would, from their syntax trees."""
