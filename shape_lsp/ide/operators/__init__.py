"""The editor features within native_functions.yaml."""
