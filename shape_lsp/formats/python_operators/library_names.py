"""Which names of a module may lead to a registration, judged by its text.

These are its wrappers, libraries, operators, and aliases of PyTorch's functions. A name too many only costs time.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from shape_lsp.formats.python_operators import recognises
from shape_lsp.formats.python_operators.imports import Import, find_module, imports_in, submodule
from shape_lsp.text import Document
from shape_lsp.workspace.sources import Sources

REGISTERED = ("fake", "kernel", "autograd", "vmap", "autocast", "torch_dispatch")
#: The methods of a library or an operator that register something.
METHODS = frozenset({"define", "impl", "_register_fake", *(f"register_{each}" for each in REGISTERED)})
_FUNCTIONS = METHODS | {"Library", "custom_op", "triton_op", "impl_abstract", "register_meta"}
#: A function or class at the top level or under one `if`, with its decorators, or an assignment there.
_DEFINITION = re.compile(
    r"\n(?P<indent>[ \t]{0,4}+)(?:(?P<decorator>@)|(?:async )?(?:def|class) (?P<defined>\w++)"
    r"|(?P<assigned>\w++)(?:: [^=\n]{1,80}+| *+)=(?!=))"
)
_MAKE_OPERATORS = ("custom_op", "triton_op")
#: The arguments of a call that names its operator itself, and so is not that of a wrapper.
_WRITTEN_OUT = re.compile(r"""\s*+(?:\w++,\s*+|\w++=)?["'][\w:.]++(?:\(|["']\s*+(?![+%.]))""")
_CHAIN = re.compile(r"((?:\w++\.)*+)(\w++)(\(?)")
#: A value that is only a dotted name, or `getattr` of one.
_ALIAS = re.compile(r"[\s(]*+(?:getattr\(\s*+)?([\w.]++)(?!\()")
#: An imported function is followed into yet another module only if it is called like this.
_SUGGESTIVE = re.compile(
    r"register|define|Library|LIB|(?<![a-zA-Z])(?:impl|fake|meta|abstract|lib|library|op|operator)(?![a-zA-Z])|\.ops\b"
)
_MAX_IMPORT_DEPTH = 4
_MAX_ROUNDS = 4
_MAX_VALUE = 300
_SMALL_MODULE = 10_000
#: A wrapper has one of these in its body.
_REGISTERS = ("library", "Library(", "define(", ".impl(", " impl(", "register_", "custom_op(", "triton_op", "abstract(")
#: For each name, whether it may register something. Otherwise it may be an operator.
Names = Mapping[str, bool]


class _Definition(NamedTuple):
    name: str
    #: Its decorators, or the start of its value.
    head: str
    body: str
    is_decorated: bool


def imported_names(sources: Sources, path: Path) -> Names:
    """Those that a module takes from others: as it calls them, or as members of an imported module."""
    return sources.remembered(_imported_names, path, 0)


def own_names(sources: Sources, path: Path) -> Names:
    """Those that a module offers to others."""
    return sources.remembered(_own_names, path, 1)


def _may_offer(sources: Sources, path: Path | None, name: str, depth: int) -> bool:
    """A look at one definition, which spares most modules the work of `_own_names`."""
    document = sources.read(path) if path else None
    if path is None or document is None or depth > _MAX_IMPORT_DEPTH:
        return False
    text = document.text
    if len(text) < _SMALL_MODULE and recognises(document):
        return True
    heads = [f"def {name}("]
    if document.count(f"class {name}"):
        classes = [f"class {name}(", f"class {name}:"]
        if document.count("library"):
            heads += classes
        elif any(map(document.count, classes)):
            return False
    # One name may be defined in both branches of an `if`.
    starts = [text.find(each) for each in heads if document.count(each)]
    starts += [text.rfind(each) for each in heads if document.count(each) > 1]
    if starts:
        return any(_may_register(text, each) for each in starts)
    for each in sources.remembered(imports_in, path):
        if each.name and each.bound_as in (name, "*"):
            other = find_module(sources, path, each.module)
            inner = name if each.name == "*" else each.name
            if each.module.startswith("torch.library") or _may_offer(sources, other, inner, depth + 1):
                return True
    values = [text.find(f"{before}{name}{after}") for before in "\n " for after in (" =", ": ")]
    return any(
        _SUGGESTIVE.search(text, each, min(_end_of(text, each + 1, 4), each + _MAX_VALUE))
        for each in values
        if each >= 0
    )


def _may_register(text: str, start: int) -> bool:
    """Of the function or class that is defined at an offset."""
    line = max(text.rfind("\n", 0, start), text.rfind("\r", 0, start), 0)
    decorators = re.findall(r"@([\w.]++)", text[max(line - _MAX_VALUE, 0) : line].rpartition("\n\n")[2])
    end = _end_of(text, start, max(start - line - 1, 0))
    return any(map(_SUGGESTIVE.search, decorators)) or any(text.find(each, start, end) >= 0 for each in _REGISTERS)


def _end_of(text: str, start: int, indent: int) -> int:
    """Of a statement, judged by its indentation."""
    outdented = re.compile(rf"\n[ \t]{{0,{indent}}}+[^\s#)\]}}]").search(text, start)
    return outdented.start() if outdented else len(text)


def _imported_names(sources: Sources, path: Path, depth: int) -> Names:
    """`depth` counts the imports that were followed to get here, which ends cycles."""
    document = sources.read(path)
    if document is None or depth >= _MAX_IMPORT_DEPTH:
        return {}
    found: dict[str, bool] = {}
    for each in sources.remembered(imports_in, path):
        is_likely = each.name == "*" or path.stem == "__init__" or _SUGGESTIVE.search(each.name or each.module)
        if not depth or is_likely:
            found |= _brought_by(each, sources, document, depth + 1)
    return found


def _brought_by(import_: Import, sources: Sources, document: Document, depth: int) -> dict[str, bool]:
    def offered_by(module: str, wanted: Iterable[str]) -> Names:
        other = find_module(sources, document.path, module)
        if other and (name == "*" or any(sources.remembered(_may_offer, other, each, depth) for each in wanted)):
            return sources.remembered(_own_names, other, depth)
        return {}

    (module, name, bound_as), text = import_, document.text
    if name == "*":
        return {each: registers for each, registers in offered_by(module, ()).items() if depth > 1 or each in text}
    if name and name in (offered := offered_by(module, [name])):
        return {bound_as: offered[name]}
    used = {re.split(r"\W", each[:_MAX_VALUE], maxsplit=1)[0] for each in text.split(f"{bound_as}.")[1:]} - {""}
    members = offered_by(submodule(module, name) if name else module, sorted(used)) if used else {}
    return {each: registers for each, registers in members.items() if each in used}


def _own_names(sources: Sources, path: Path, depth: int) -> Names:
    imported = sources.remembered(_imported_names, path, depth)
    has_word = sources.remembered(_has_format_word, path)
    if has_word or imported:
        return sources.remembered(_defined_names, path, tuple(imported.items()))
    return {}


def _has_format_word(sources: Sources, path: Path) -> bool:
    document = sources.read(path)
    return bool(document and (recognises(document) or document.count(".define(") or document.count(".impl(")))


def _defined_names(sources: Sources, path: Path, imported: tuple[tuple[str, bool], ...]) -> Names:
    document = sources.read(path)
    names = dict(imported)
    for module, name, bound_as in sources.remembered(imports_in, path):
        if _is_from_torch_library(f"{module}.{name}" if name else module) and "." not in bound_as:
            names[bound_as] = True
    definitions = _definitions(document.text if document else "")
    for _ in range(_MAX_ROUNDS):
        found = {
            each.name: registers
            for each in definitions
            if each.name not in names and (registers := _judge(each, names)) is not None
        }
        if not found:
            break
        names |= found
    return {name: registers for name, registers in names.items() if name != "_"}


def _is_from_torch_library(dotted: str) -> bool:
    module, _, name = dotted.rpartition(".")
    return dotted == "torch.library" or (module.startswith(("torch.library", "torch._")) and name in _FUNCTIONS)


def _judge(definition: _Definition, names: Names) -> bool | None:
    """True if it may register something, False if it may be an operator, and None if neither."""
    for owner, name, bracket in _CHAIN.findall(definition.head):
        if name in _MAKE_OPERATORS and bracket:
            return False
        if (
            names.get(name)
            or (owner and name in ("Library", "library"))
            or (owner.endswith("library.") and not bracket)
        ):
            return not definition.is_decorated
    alias = None if definition.is_decorated else _ALIAS.match(definition.head)
    if alias and (".ops" in alias[1] or alias[1].partition(".")[0] in names):
        return False
    for word in (*(f".{each}" for each in _FUNCTIONS), *(name for name, registers in names.items() if registers)):
        start = 0
        while (start := definition.body.find(f"{word}(", start + 1)) > 0:
            is_whole = word[0] == "." or not definition.body[start - 1].isidentifier()
            if is_whole and not _WRITTEN_OUT.match(definition.body, start + len(word) + 1):
                return True
    return None


def _definitions(text: str) -> list[_Definition]:
    text = "\n" + text.removeprefix("\ufeff").replace("\r", "\n")
    found = []
    decorators: int | None = None
    position = 0
    while match := _DEFINITION.search(text, position):
        position = match.end()
        if match["decorator"]:
            decorators = match.start() if decorators is None else decorators
        elif match["defined"] or decorators is None:
            position = _end_of(text, position, len(match["indent"]))
            rest = text[match.end() : position]
            head = "" if decorators is None else text[decorators : match.start()]
            if match["defined"]:
                found.append(_Definition(match["defined"], head, rest, is_decorated=bool(head)))
            else:
                found.append(_Definition(match["assigned"], rest[:_MAX_VALUE], "", is_decorated=False))
            decorators = None
    return found
