"""Rules for native_functions.yaml."""
