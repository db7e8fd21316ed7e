"""The editor features that link operators to derivatives.yaml, backend files and ExecuTorch."""
