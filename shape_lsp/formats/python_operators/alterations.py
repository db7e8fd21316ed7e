"""What a module may alter after it was made, judged by its text.

Only the code that registers something is followed, so any other function may have run in between. A name too many only
makes a value unknown.
"""

from __future__ import annotations

import re
from functools import cached_property

CHANGING_METHODS = (
    *("append", "extend", "insert", "add", "update", "setdefault"),
    *("remove", "discard", "pop", "popitem", "clear", "sort", "reverse"),
    *("difference_update", "intersection_update", "symmetric_difference_update"),
)
_INDEX = r"\[(?:[^\[\]]|\[[^\[\]\n]{0,99}+\]){0,200}+\]"
_ASSIGNS = r" *+(?:[-+*|&^]|//)?=(?!=)"
_CHANGES = rf"(?:{_INDEX}){{0,9}}+\.(?:{'|'.join(CHANGING_METHODS)})\b|(?:{_INDEX}){{1,9}}+{_ASSIGNS}"
_COLLECTION = re.compile(rf"\b(\w++)(?={_CHANGES})|\bdel (?:\w++\.)*+(\w++)\[")
_ATTRIBUTE = re.compile(
    rf"\.(\w++)(?=(?:: [^=\n]{{1,80}}+)?{_ASSIGNS}|(?:, [\w.]++){{1,9}}+ = )"
    r"""|def (\w++)|setattr\([\w.]++, *+(?:["'](\w++))?"""
)
_SIGNATURE = re.compile(
    rf"\b(\w++)\.__(?:annotations|signature|defaults|kwdefaults|wrapped)__(?:{_ASSIGNS}|{_CHANGES})"
    r"""|setattr\((\w++), *+["']__(?:annotations|signature)__"""
    r"|update_wrapper\(\s*+(?:wrapper=)?(\w++)|wraps\([\w.]++\)\((\w++)\)"
)


def _names(pattern: re.Pattern[str], text: str) -> frozenset[str]:
    return frozenset(name for groups in pattern.findall(text) for name in groups if name)


def changed_collections(text: str) -> frozenset[str]:
    """The names and attributes whose items are set, added or removed, at any depth."""
    return _names(_COLLECTION, text)


class Alterations:
    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def variables(self) -> frozenset[str]:
        """The names that some function declares `global` or `nonlocal`."""
        lists = (re.findall(rf"{word} ([\w, ]{{1,1000}}+)(?=[\r\n;#])", self._text) for word in ("global", "nonlocal"))
        return frozenset(name for found in lists for name in re.findall(r"\w+", " ".join(found)))

    @cached_property
    def collections(self) -> frozenset[str]:
        return changed_collections(self._text)

    @cached_property
    def functions(self) -> frozenset[str]:
        """The names of those that are given another signature than the written one."""
        words = ("__annotations__", "__signature__", "defaults__", "__wrapped__", "update_wrapper", "wraps(")
        return _names(_SIGNATURE, self._text) if any(each in self._text for each in words) else frozenset()

    @cached_property
    def adds_globals(self) -> bool:
        return re.search(rf"globals\(\)(?:{_CHANGES})", self._text) is not None

    def reassigns(self, attribute: str) -> bool:
        """Whether anything but an `__init__` on its `self` assigns to it."""
        return self._attributes.get(attribute, False)

    def may_set(self, attribute: str) -> bool:
        """Whether anything assigns to it, perhaps under a computed name."""
        return attribute in self._attributes or "" in self._attributes or "__dict__.update(" in self._text

    @cached_property
    def _attributes(self) -> dict[str, bool]:
        found: dict[str, bool] = {}
        function = ""
        for match in _ATTRIBUTE.finditer(self._text):
            if match[2]:
                function = match[2]
            else:
                name = match[1] or match[3] or ""
                is_first = function == "__init__" and self._text.endswith("self", 0, match.start())
                found[name] = found.get(name, False) or not is_first
        return found
