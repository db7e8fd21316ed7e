"""Reads word lists from a tree's own torchgen and tags.yaml. Nothing is executed."""

from __future__ import annotations

import ast
import re
from functools import lru_cache
from typing import NamedTuple

from shape_lsp.syntax.python import parse_python
from shape_lsp.syntax.yaml.nodes import items_of, string_of, values_of
from shape_lsp.syntax.yaml.reader import parse_yaml
from shape_lsp.text import Span

#: For each file of torchgen: the enums and lists that it defines, and the field of `Release` that each fills.
DEFINITIONS = {
    "model.py": {
        "BaseTy": "types",
        "dispatch_keys": "dispatch_keys",
        "DispatchKey": "dispatch_key_names",
        "STRUCTURED_DISPATCH_KEYS": "structured_keys",
        "ScalarType": "dtypes",
        "UfuncKey": "ufunc_keys",
        "DeviceCheckType": "device_checks",
    },
    "native_function_generation.py": {
        "OUT_OPS_THAT_DONT_GET_GROUPED_PROPERLY": "lone_outs",
        "MUTABLE_OPS_THAT_CANNOT_GET_AN_OUT_VARIANT": "mutables_without_out",
        "FUNCTIONAL_OPS_THAT_CANNOT_GET_AN_OUT_VARIANT": "functionals_without_out",
        "INPLACE_OPS_THAT_DONT_GET_GROUPED_PROPERLY": "lone_inplaces",
    },
    "gen_functionalization_type.py": {"MUTABLE_OPS_NOT_USING_FUNCTIONALIZATION": "not_functionalized"},
    "gen.py": {"EXCLUSION_LIST": "keyword_exceptions"},
}
# The `\b` looks behind, because a pattern that starts with plain text is searched for faster.
_KEY_READ = re.compile(r"""e\.pop(?<=\be\.pop)\(\s*["'](\w+)["']""")
#: What follows a name that is being defined or extended.
_DEFINING = re.compile(r"\(\w*Enum\):|(?::[^=\n]+)? [+|]?= |\.(?:append|extend|add|update)\(")


@lru_cache(maxsize=16)
def read_torchgen(file_name: str, source: str) -> dict[str, frozenset[str]]:
    """The word lists that one file defines. One that cannot be found is left out, so the built-in list applies."""
    words = {field: read_definition(source, name) for name, field in DEFINITIONS[file_name].items()}
    if file_name == "model.py":
        words["entry_keys"] = frozenset(_KEY_READ.findall(source)) - {"__line__"}
    return {field: found for field, found in words.items() if found}


class Tag(NamedTuple):
    span: Span
    description: str


@lru_cache(maxsize=16)
def read_tags(text: str) -> dict[str, Tag] | None:
    """The tags that a tags.yaml declares, or None if it cannot be read as one."""
    root = parse_yaml(text, {}).root
    if root is None or root.type != "list":
        return None
    tags = {}
    for item in items_of(root):
        values = values_of(item)
        if name := string_of(values.get("tag")):
            tags[name] = Tag(values["tag"].span, string_of(values.get("desc")) or "")
    return tags


def read_definition(source: str, name: str) -> frozenset[str]:
    """Parses only the statements that define or extend a name: whole files would cost a fifth of a check."""
    words: set[str] = set()
    start = -1
    while (start := source.find(name, start + 1)) >= 0:
        line_start = source.rfind("\n", 0, start) + 1
        indent = source[line_start:start].removesuffix("class ")
        match = None if indent.strip() else _DEFINING.match(source, start + len(name))
        if match is None:
            continue
        following = re.compile(rf"\n[ \t]{{0,{len(indent)}}}[^\s#)\]}}]").search(source, match.end())
        module = parse_python(source[line_start + len(indent) : following.start() if following else None])
        if isinstance(module, ast.Module):
            words.update(_words_in(module.body[0]))
    return frozenset(words)


def _words_in(node: ast.AST) -> list[str]:
    match node:
        case ast.ClassDef(body=body):
            targets = [statement.targets[0] for statement in body if isinstance(statement, ast.Assign)]
            return [target.id for target in targets if isinstance(target, ast.Name)]
        case ast.Call(func=ast.Name(id="Enum"), args=[_, ast.Tuple(elts=parts) | ast.List(elts=parts)]):
            return [word for part in parts for word in _words_in(part)]
        case ast.Tuple(elts=[ast.Constant(value=str(operator)), ast.Constant(value=str(argument))]):
            return [f"{operator} {argument}"]
        case ast.Constant(value=str(word)) | ast.Attribute(value=ast.Name(id="DispatchKey"), attr=word):
            return [word]
    return [word for child in ast.iter_child_nodes(node) for word in _words_in(child)]
