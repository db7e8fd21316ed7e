"""Which names of a module may lead to a registration, judged by its text.

These are its wrappers, libraries, operators, and aliases of PyTorch's functions. A name too many only costs time.
"""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from shape_lsp.formats.python_operators.imports import Import, find_module, imports_in, submodule
from shape_lsp.text import Document
from shape_lsp.workspace.formats import PYTHON_OPERATORS
from shape_lsp.workspace.sources import Sources

#: The methods of a library or an operator that register something.
METHODS = frozenset(
    {"define", "impl", "_register_fake"}
    | {f"register_{each}" for each in ("fake", "kernel", "autograd", "vmap", "autocast", "torch_dispatch")}
)
_FUNCTIONS = METHODS | {"Library", "custom_op", "triton_op", "impl_abstract"}
#: A function or class at the top level or under one `if`, with its decorators, or an assignment there.
_DEFINITION = re.compile(
    r"\n(?P<indent>[ \t]{0,4}+)(?:(?P<decorator>@)|(?:async )?(?:def|class) (?P<defined>\w++)"
    r"|(?P<assigned>\w++)(?:: [^=\n]{1,80}+| *+)=(?!=))"
)
#: After the name of a function: it is called, and not with a name that is written out.
_FORWARDS = r"""\((?!\s*+(?:\w++,\s*+|\w++=)?["'][\w:.]++["'(]\s*+(?![+%.]))"""
#: An imported function is followed into yet another module only if it is called like this.
_SUGGESTIVE = r"(?i)regist|defin|impl|fake|meta|abstract|lib|(?:\b|_)op(?:s|erator)?(?:\b|_)"
_MAX_IMPORT_DEPTH = 4
_MAX_ROUNDS = 4
_MAX_NEIGHBOURS = 64


def imported_names(sources: Sources, path: Path) -> frozenset[str]:
    """The telling names that a module takes from others: as it calls them, or as members of an imported module."""
    return sources.remembered(_imported_names, path, 0)


def own_names(sources: Sources, path: Path) -> frozenset[str]:
    """The telling names that a module offers to others."""
    return sources.remembered(_own_names, path, 1)


def may_serve_neighbour(sources: Sources, document: Document) -> bool:
    """Whether a module beside this one, or one folder up, imports it and registers something."""
    if not document.count("def ") or not (document.count("torch") or document.count(".new_")):
        return False
    path, storage = document.path, sources.files.storage
    stem = path.parent.name if path.stem == "__init__" else path.stem
    imports = re.compile(rf"(?:from|import) [\w., ]*?\b{re.escape(stem)}\b".encode(errors="replace"))
    words = [each.encode() for each in (*PYTHON_OPERATORS.words, "register_") if each != "torch.ops"]
    for folder in (each for each in path.parents[:2] if each.is_relative_to(sources.root)):
        names = [each for each in storage.children(folder) if each.endswith(".py")]
        for name in names if len(names) <= _MAX_NEIGHBOURS else ():
            with suppress(OSError):
                data = storage.read_bytes(folder / name)
                is_near = stem.encode(errors="replace") in data and any(each in data for each in words)
                if is_near and imports.search(data) and _registers_function_of(sources, folder / name, path):
                    return True
    return False


def _registers_function_of(sources: Sources, importer: Path, path: Path) -> bool:
    """Whether it hands something of that module to a function, rather than only calling it."""
    document = sources.read(importer)
    for each in sources.remembered(imports_in, importer) if document else ():
        modules = (each.module, submodule(each.module, each.name))
        if document and any(find_module(sources, importer, module) == path for module in modules):
            passed = rf"(?:regist|impl|_op\b)\w*+\([^;]{{0,300}}?[(,=:]\s*+{re.escape(each.bound_as)}[\w.]*+\s*+[,)}}]"
            if re.search(passed, document.text):
                return True
    return False


def _imported_names(sources: Sources, path: Path, depth: int) -> frozenset[str]:
    """`depth` counts the imports that were followed to get here, which ends cycles."""
    document = sources.read(path)
    if document is None or depth >= _MAX_IMPORT_DEPTH:
        return frozenset()
    found: set[str] = set()
    for each in sources.remembered(imports_in, path):
        if not depth or each.name == "*" or re.search(_SUGGESTIVE, each.name or each.module):
            found |= _brought_by(each, sources, document, depth + 1)
    return frozenset(found)


def _brought_by(import_: Import, sources: Sources, document: Document, depth: int) -> set[str]:
    def offered_by(module: str) -> frozenset[str]:
        other = find_module(sources, document.path, module)
        return sources.remembered(_own_names, other, depth) if other else frozenset()

    module, name, bound_as = import_
    if name == "*":
        return {each for each in offered_by(module) if depth > 1 or each in document.text}
    if name and name in offered_by(module):
        return {bound_as}
    if f"{bound_as}." not in document.text:
        return set()
    members = offered_by(submodule(module, name) if name else module)
    return {each for each in members if f"{bound_as}.{each}" in document.text}


def _own_names(sources: Sources, path: Path, depth: int) -> frozenset[str]:
    document = sources.read(path)
    if document is None:
        return frozenset()
    names = set(sources.remembered(_imported_names, path, depth))
    if names or any(map(document.count, (*PYTHON_OPERATORS.words, "library", ".define(", ".impl("))):
        names |= sources.remembered(_defined_names, path, frozenset(names))
    return frozenset(names)


def _defined_names(sources: Sources, path: Path, imported: frozenset[str]) -> frozenset[str]:
    document = sources.read(path)
    names = set(imported)
    for module, name, bound_as in sources.remembered(imports_in, path):
        if (module == "torch.library" and name in _FUNCTIONS) or (module, name) == ("torch", "library"):
            names.add(bound_as)
    definitions = _definitions(document.text if document else "")
    for _ in range(_MAX_ROUNDS):
        known = "|".join(map(re.escape, sorted(names))) or "(?!)"
        function = rf"(?:\.(?:{'|'.join(sorted(_FUNCTIONS))})|\b(?:{known}))"
        in_body = re.compile(function + _FORWARDS)
        in_head = re.compile(rf"{function}\b|\.ops\b|\.library\b")
        found = {
            name
            for name, head, body in definitions
            if name not in names and (in_head.search(head) or _has(in_body, body, names))
        }
        if not found:
            break
        names |= found
    return frozenset(names - {"_"})


def _has(pattern: re.Pattern[str], body: str, names: set[str]) -> bool:
    # The pattern starts with no fixed text, and is slow on a long body.
    return any(f"{each}(" in body for each in (*_FUNCTIONS, *names)) and pattern.search(body) is not None


def _definitions(text: str) -> list[tuple[str, str, str]]:
    """Each name, with its decorators or its value, and its body."""
    text = "\n" + text.removeprefix("\ufeff").replace("\r", "\n")
    found = []
    decorators: int | None = None
    position = 0
    while match := _DEFINITION.search(text, position):
        position = match.end()
        if match["decorator"]:
            decorators = match.start() if decorators is None else decorators
        elif match["defined"] or decorators is None:
            outdented = re.compile(rf"\n[ \t]{{0,{len(match['indent'])}}}+[^\s#)\]}}]").search(text, position)
            position = outdented.start() if outdented else len(text)
            rest = text[match.end() : position]
            head = "" if decorators is None else text[decorators : match.start()]
            found.append((match["defined"], head, rest) if match["defined"] else (match["assigned"], rest, ""))
            decorators = None
    return found
