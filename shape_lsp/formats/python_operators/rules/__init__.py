"""What `torch.library` refuses, apart from the arguments that only `custom_op` has."""
