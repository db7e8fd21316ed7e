"""The hand-written functions from which torchgen makes the dense kernels of a ufunc."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.model.entry import UFUNC_BACKENDS, Entry
from shape_lsp.syntax.yaml.nodes import Scalar, string_of
from shape_lsp.text import Span


class Loop(NamedTuple):
    function: str
    #: The function's name, from the start of the entry's chunk.
    span: Span
    dispatch_keys: tuple[str, ...]


def loops_of(entry: Entry) -> Iterator[Loop]:
    for key, value in entry.ufunc_loops():
        if isinstance(value, Scalar) and (name := re.match(r"\w+", value.value)):
            # `Generic` and `ScalarOnly` serve both.
            own = tuple(each for each in UFUNC_BACKENDS if (string_of(key) or "").startswith(each))
            yield Loop(name[0], value.locate(Span(*name.span())), own or UFUNC_BACKENDS)
