"""Tells the release of a file that has no torchgen around it. One odd entry is a mistake, not evidence."""

from __future__ import annotations

import re
from collections import Counter

from shape_lsp.model.release import NEWEST, Release, builtin_release
from shape_lsp.model.release_history import HISTORY, LANDMARKS
from shape_lsp.text import Document

_NAME = re.compile(r"func: ([\w.]+)\(")
_COMMA_TAGS = re.compile(r"tags: \w+, \w")
_LEGACY_MARKERS = ("-> void", "named_guard:", "requires_tensor:", "matches_jit_signature:", "Tensor?(")
_INTERIM_MARKERS = ("use_c10_dispatcher:", "supports_named_tensor:", " DefaultBackend:", " Math:")
_MODERN_MARKERS = ("autogen:", "structured", "tags:", "Composite")
#: The first entry of PyTorch's own file, in every release that we cannot date.
_FIRST_OPERATOR = "func: _cast_Byte("


def guess_release(document: Document, tags: frozenset[str] | None) -> Release | None:
    """None means a file from between 2019 and 1.13, which is not supported."""
    text, count = document.text, document.count
    entries = count("- func:")
    evidence = max(3, entries // 100)
    is_whole_library = entries > 1000 and count(_FIRST_OPERATOR)

    def shows(markers: tuple[str, ...]) -> bool:
        return any(count(marker) >= evidence for marker in markers)

    if not shows(_MODERN_MARKERS):
        names = _NAME.findall(text)
        overloads = sum("." in name for name in names)
        repeats = sum(count > 1 for count in Counter(names).values())
        markers = sum(map(count, _LEGACY_MARKERS))
        if overloads < evidence and overloads <= markers + repeats // 3 and max(markers, repeats) >= evidence:
            return builtin_release("legacy")
        if shows(_INTERIM_MARKERS) or is_whole_library:
            return None

    candidates = list(HISTORY)
    if shows((" Dimname",)):
        candidates = [name for name in candidates if "Dimname" in builtin_release(name).types]
        if dated := next((name for name in reversed(candidates) if _has_landmarks(document, name)), None):
            return builtin_release(dated)
        if is_whole_library:
            return None
    if not count("tags: [") and len(_COMMA_TAGS.findall(text)) >= evidence:
        candidates = [name for name in candidates if builtin_release(name).comma_tags]
    same_tags = [name for name in candidates if builtin_release(name).tags == tags]
    return builtin_release((same_tags or candidates or [NEWEST])[-1])


def _has_landmarks(document: Document, release: str) -> bool:
    return sum(document.count(f"func: {name}(") > 0 for name in LANDMARKS.get(release, "").split()) >= 2
