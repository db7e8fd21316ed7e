"""The names that a macro of another file may define. The scan expands only a file's own macros."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import cache

from shape_lsp.model.kernels.found import Found
from shape_lsp.syntax.cpp.tokens import NAME

_CALLED = rf"\b({NAME})\s*+\(|(?<=_FUNC\()\s*+({NAME})"
_PASTED = r"\b\w++(?:[\s\\]*+##[\s\\]*+\w++)++"
_MAX_WORDS = 20


class HiddenNames:
    def __init__(self, files: list[Found]) -> None:
        self._bodies: dict[str, list[str]] = {}
        for file in files:
            for name, body in file.macros.items():
                self._bodies.setdefault(name, []).append(body)
        self._whole: set[str] = set()
        #: For each word that a macro is given, the patterns of the names that it may be pasted into.
        self._patterns: dict[str, set[str]] = {}
        #: Those of a macro that is itself given to another, which has the words.
        self._open_patterns: set[str] = set()
        reach = cache(self._reach)
        for name, words in {use for file in files for use in file.macro_uses}:
            names, patterns = reach(name)
            self._whole.update(names, words)
            for word in words:
                self._patterns.setdefault(word.strip("_"), set()).update(patterns)
                if word in self._bodies:
                    self._open_patterns.update(each for each in reach(word)[1] if each.strip("*_"))

    def __contains__(self, name: str) -> bool:
        words = name.strip("_").split("_")[:_MAX_WORDS]
        parts = {"_".join(words[start:end]) for end in range(len(words) + 1) for start in range(end)}
        patterns = self._open_patterns.union(*(self._patterns.get(part, ()) for part in parts))
        return name in self._whole or any(fnmatchcase(name, each) for each in patterns)

    def _reach(self, macro: str) -> tuple[set[str], set[str]]:
        """The functions named in a macro and in those that it uses, and the patterns of the names that they paste."""
        queue, names, patterns = [macro], {macro}, set()
        for each in queue:
            if each not in self._bodies:
                patterns.add("*")
            for body in self._bodies.get(each, ()):
                parameters = re.findall(NAME, body.partition(")")[0]) if body.startswith("(") else []
                for pasted in re.findall(_PASTED, body):
                    patterns.add("".join("*" if part in parameters else part for part in re.findall(r"\w+", pasted)))
                for name in {called or given for called, given in re.findall(_CALLED, body)} - names:
                    names.add(name)
                    if name.endswith("META_FUNC2"):
                        patterns.add("*_*")
                    elif name in self._bodies or (name.isupper() and name not in parameters):
                        queue.append(name)
        return names, patterns
