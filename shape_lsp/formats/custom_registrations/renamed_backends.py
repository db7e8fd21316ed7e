"""Dispatch keys that exist only once a package has renamed `PrivateUse1`.

PyTorch takes them wherever it parses a key from a string: in `torch.library`, and in the stable ABI.
"""

from __future__ import annotations

from string import ascii_uppercase

from shape_lsp.rules.rule import Report
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import is_typo_of

#: The names that well-known packages give it.
KNOWN_BACKENDS = ("NPU", "MLU", "MUSA", "OPENREG")


def renamed_backend(word: str, keys: frozenset[str]) -> str | None:
    """The capitals at the end of a key, if they may stand for `PrivateUse1`, as in `AutogradNPU`."""
    prefix = word.rstrip(ascii_uppercase)
    backend = word.removeprefix(prefix)
    # Any three capitals are close to `CPU` or `XLA`.
    is_typo = any(is_typo_of(backend, each, of_any_kind=True) for each in keys if len(each) > 3)
    is_new = len(backend) > 2 and backend not in keys and not is_typo
    return backend if is_new and f"{prefix}PrivateUse1" in keys else None


def unless_renamed(report: Report, backend: str | None) -> Report:
    """The report of an unknown key, as a warning if a package may have given the backend this name."""
    if backend is None:
        return report
    condition = f"It works only once a package has renamed `PrivateUse1` to {quote(backend.lower())}."
    return report._replace(message=f"{report.message} {condition}", accepted=True)
