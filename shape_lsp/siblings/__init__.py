"""The files that repeat an operator's name or schema: derivatives.yaml, and the lists of backends and ExecuTorch."""
