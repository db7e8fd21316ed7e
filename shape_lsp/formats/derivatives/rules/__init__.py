"""The rules for derivatives.yaml."""
