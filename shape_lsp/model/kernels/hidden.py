"""The names that a macro of another file may define. The scan expands only a file's own macros."""

from __future__ import annotations

import re

from shape_lsp.model.kernels.found import Found
from shape_lsp.syntax.cpp.tokens import NAME


def pasted_words(files: list[Found]) -> tuple[frozenset[str], frozenset[str]]:
    """The whole names that such macros may define, and the words that they may paste into a name."""
    bodies: dict[str, str] = {}
    for file in files:
        for name, body in file.macros.items():
            bodies[name] = bodies.get(name, "") + body
    whole: set[str] = set()
    parts: set[str] = set()
    reached: dict[str, tuple[set[str], bool]] = {}
    for name, words in {use for file in files for use in file.macro_uses}:
        if name not in reached:
            reached[name] = _reach(name, bodies)
        names, may_paste = reached[name]
        whole.update(names, words)
        parts.update(word.strip("_") for word in words if may_paste)
    return frozenset(whole), frozenset(parts)


def _reach(macro: str, bodies: dict[str, str]) -> tuple[set[str], bool]:
    """The names before a `(` in a macro and in those that it uses, and whether any of them may paste."""
    queue, names, may_paste = [macro], {macro}, False
    for each in queue:
        body = bodies.get(each)
        may_paste = may_paste or body is None or "##" in body
        for name in re.findall(rf"\b({NAME})\s*\(", body or ""):
            if name not in names and (name in bodies or name.isupper()):
                queue.append(name)
            names.add(name)
    return names, may_paste


def parts_of_name(name: str) -> set[str]:
    """`a`, `b` and `a_b` for `a_b`."""
    words = name.strip("_").split("_")[:20]
    return {"_".join(words[start:end]) for end in range(len(words) + 1) for start in range(end)}
