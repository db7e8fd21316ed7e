"""Tells which function was meant for which of the signatures with its name."""

from __future__ import annotations

import re
from collections.abc import Collection

from shape_lsp.formats.kernels.file import KernelFile
from shape_lsp.model.kernels.wanted import Wanted
from shape_lsp.syntax.cpp.functions import Function
from shape_lsp.syntax.spelling import closest

#: How many characters after a macro are read as its arguments.
_MAX_ARGUMENTS = 300


def pair(file: KernelFile, functions: list[Function], wanted: list[Wanted]) -> list[int | None]:
    """For each function, the index of its signature. Those that fit come first, and the nearest get the rest."""
    heads = [file.head_of(each) for each in functions]
    found = [next((at for at, each in enumerate(wanted) if head.takes(each)), None) for head in heads]
    candidates = sorted(
        (head.takes(each) is False, head.distance(each), index, at)
        for index, head in enumerate(heads)
        for at, each in enumerate(wanted)
        if found[index] is None and at not in found
    )
    for *_, index, at in candidates:
        if found[index] is None and at not in found:
            found[index] = at
    return found


def may_hide(file: KernelFile, name: str) -> bool:
    """Whether a macro from another file may define a function of this name. It may paste the name from a part."""
    for macro in file.scanned.unknown_macros:
        word, start, source = macro.name
        arguments = source.text[start + len(word) : start + len(word) + _MAX_ARGUMENTS].lstrip()
        if arguments.startswith("("):
            parts = re.findall(r"\w{2,}", arguments.partition(")")[0])
            if any(f"_{part.strip('_')}_" in f"_{name}_" for part in parts):
                return True
    return False


def has_hidden_namespace(file: KernelFile) -> bool:
    return any(re.search("NAMESPACE|BEGIN", each.name.text) for each in file.scanned.unknown_macros)


def meant_kernel(name: str, choices: Collection[str]) -> str | None:
    """The name that differs from this one by `_out`, or by its spelling."""
    twins = (each for each in (name + "_out", name.removesuffix("_out")) if each in choices)
    return next(twins, None) or closest(name, choices)
