"""What `torch.jit.script` would make of a file's functions, worked out from their syntax trees."""
