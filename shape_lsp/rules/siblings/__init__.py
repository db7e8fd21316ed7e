"""The rules for derivatives.yaml, backend files and ExecuTorch's kernel lists."""
