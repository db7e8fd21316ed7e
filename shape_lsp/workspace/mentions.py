"""Searches a tree's C++ and Python for the places that name operators: `"aten::add"`, `aten.add` and `torch.add`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from shape_lsp.limits import MAX_FILE_BYTES
from shape_lsp.text import Document, Location, Span
from shape_lsp.workspace.files import Files
from shape_lsp.workspace.formats import OPERATORS_IN_CHECKOUT
from shape_lsp.workspace.search import find_with_suffix

_SUFFIXES = (".py", ".cpp", ".cc", ".cu", ".cuh", ".h", ".hpp", ".mm")
_QUOTED = r""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'"""
_PYTHON = rf"""(?P<comment>#[^\r\n]*)|(?P<quote>'''|\"\"\")(?:\\.|[^\\])*?(?P=quote)|{_QUOTED}"""
_CPP = rf"""(?P<comment>//[^\r\n]*|/\*.*?\*/|\d'\w)|R"(?P<mark>\w*)\(.*?\)(?P=mark)"|{_QUOTED}"""
#: What stands before an operator's name in Python: its namespace, or the owner of its generated function or method.
_OWNER = re.compile(
    r"""(?:(?<!\w)(?:aten|torch|_VF|_nn|_linalg|_special|_fft|_sparse|_nested|Tensor|_?TensorBase)\."""
    r"""|\b(?:add_docstr_all\(|(?:get|has)attr\((?:\w+\.)*aten,)\s*["']|(?<!\w)aten::)\Z"""
)
_LONGEST_OWNER = 60


def mentions(files: Files, tree: Path, names: Collection[str], with_attributes: bool = False) -> list[Location]:
    """`names` are such as `add.Tensor`. A mention without an overload counts for all, unless a schema follows it.

    Nothing is remembered, so this may run beside the thread that takes the editor's changes.
    """
    bare = {name.partition(".")[0] for name in names}
    found: list[Location] = []
    for path in _sources(files, tree) if names else ():
        try:
            data = files.overlay[path].text.encode(errors="replace") if path in files.overlay else None
            data = files.storage.read_bytes(path) if data is None and files.storage.stamp(path) else data
        except OSError:
            continue
        prefix = "" if with_attributes and path.suffix == ".py" else "aten::"
        if data and len(data) <= MAX_FILE_BYTES and any((prefix + name).encode() in data for name in bare):
            document = files.overlay.get(path) or Document(path, data.decode("utf-8-sig", "replace"))
            found += (Location(document, span) for span in _spans(document, names, bare, with_attributes))
    return found


def _sources(files: Files, tree: Path) -> list[Path]:
    # The other folders of site-packages are other packages.
    is_checkout = files.storage.stamp(tree / OPERATORS_IN_CHECKOUT) is not None
    is_wheel = not is_checkout and files.storage.children(tree).get("torchgen")
    folders = [tree / "torch", tree / "torchgen"] if is_wheel else [tree]
    return [path for folder in folders for path in find_with_suffix(folder, _SUFFIXES)]


def _spans(document: Document, names: Collection[str], bare: set[str], with_attributes: bool) -> Iterator[Span]:
    text, is_python = document.text, document.path.suffix == ".py"
    either = "|".join(map(re.escape, bare))
    candidates = [
        (owner, match)
        for match in re.finditer(rf"({either})\b(?:\.(\w+))?", text)
        if (owner := _OWNER.search(text, max(match.start() - _LONGEST_OWNER, 0), match.start()))
        and _is_one_of(owner[0], match, names)
    ]
    tokens = re.finditer(_PYTHON if is_python else _CPP, text, re.DOTALL)
    token = next(tokens, None) if candidates else None
    for owner, match in candidates:
        while token and token.end() <= owner.start():
            token = next(tokens, None)
        around = token if token and token.start() < owner.start() else None
        if owner[0] == "aten::":
            if around and not around["comment"]:
                yield Span(owner.start(), match.end())
        elif with_attributes and is_python and not around:
            yield Span(owner.start(), match.end())


def _is_one_of(owner: str, match: re.Match[str], names: Collection[str]) -> bool:
    name, overload = match.groups()
    # `aten.add.overloads()` and `aten.add.__name__` ask about all overloads.
    if overload and owner.startswith("aten") and overload != "overloads" and not overload.startswith("__"):
        return (name if overload == "default" else f"{name}.{overload}") in names
    # In a schema, the first word is a type. In a graph's text, it is a value such as `%x`.
    is_schema = owner == "aten::" and re.compile(r"\((?:[A-Za-z*]|\) ->)").match(match.string, match.end())
    return name in names or not is_schema
