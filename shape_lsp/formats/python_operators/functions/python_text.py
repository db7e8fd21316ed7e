"""A schema's types and defaults, as a Python file would write them."""

from __future__ import annotations

import ast
import keyword
import re

from shape_lsp.syntax.python import parse_python
from shape_lsp.syntax.schema.nodes import Argument, Type

_BUILT_IN = {"int": "int", "SymInt": "int", "float": "float", "bool": "bool", "SymBool": "bool", "str": "str"}
_IN_TORCH = {
    "Tensor": "Tensor",
    "ScalarType": "dtype",
    "Device": "device",
    "Layout": "layout",
    "MemoryFormat": "memory_format",
    "Generator": "Generator",
    "Scalar": "types.Number",
}
_NAMED_CONSTANTS = ("ScalarType", "Layout", "MemoryFormat")
#: What `literal` gives for all else.
NOT_LITERAL = object()


def literal(node: ast.expr) -> object:
    """A tuple becomes a list, as it does on its way through the dispatcher."""
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return NOT_LITERAL
    return list(value) if isinstance(value, tuple) else value


def default_of(argument: Argument) -> object:
    """The value that a kernel would get, or `NOT_LITERAL`."""
    text = argument.default or ""
    tree = parse_python({"Mean": "1", "true": "True", "false": "False"}.get(text, text))
    if not (isinstance(tree, ast.Module) and len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr)):
        return NOT_LITERAL
    value = literal(tree.body[0].value)
    if value is not None and argument.type.base in _NAMED_CONSTANTS:
        return NOT_LITERAL
    size = re.search(r"\[(\d{1,2})\]", argument.type.text)
    return [value] * int(size[1]) if size and isinstance(value, int) else value


def parameter_name(argument: Argument) -> str:
    name = argument.name or "_"
    return name + "_" * keyword.iskeyword(name)


class FileStyle:
    """Writes types and defaults with the imports and the quotes that a file has."""

    def __init__(self, text: str) -> None:
        self._text = text
        imported = re.search(r"(?m)^\ufeff?import torch(?: as (\w+)|[.\w]*\s*(?:#.*)?$)", text)
        #: The name under which the file has torch. None if it has not.
        self.torch = imported and (imported[1] or "torch")
        self.quote = "'" if text.count("'") > text.count('"') else '"'

    def imports(self, module: str, name: str) -> bool:
        lists = re.findall(rf"(?m)^\ufeff?from {re.escape(module)} import (\([^)]*|.*)", self._text)
        return any(re.search(rf"\b{name}\b(?! as )", each) for each in lists)

    def generic(self, name: str) -> str:
        """`List` or `list`"""
        return name if self.imports("typing", name) else name.lower()

    def annotation(self, type_: Type) -> str | None:
        if type_.suffixes:
            inner = self.annotation(type_.element) if len(type_.suffixes) < 4 else None
            if inner and type_.suffixes[-1] == "?":
                return f"Optional[{inner}]" if self.imports("typing", "Optional") else f"{inner} | None"
            return inner and f"{self.generic('List')}[{inner}]"
        if type_.base == "Tensor" and self.imports("torch", "Tensor"):
            return "Tensor"
        if type_.base in _IN_TORCH and self.torch:
            return f"{self.torch}.{_IN_TORCH[type_.base]}"
        return _BUILT_IN.get(type_.base)

    def default(self, argument: Argument) -> str | None:
        value, text = default_of(argument), argument.default or ""
        if value is NOT_LITERAL:
            is_named = argument.type.base in _NAMED_CONSTANTS and text.isidentifier()
            return f"{self.torch}.{text}" if is_named and self.torch else None
        if isinstance(value, str):
            written = self.quote + value + self.quote if re.fullmatch(r"[\w :.-]*", value) else repr(value)
            return f"{self.torch}.device({written})" if argument.type.base == "Device" and self.torch else written
        if isinstance(value, list):
            return repr(tuple(value))
        return text if isinstance(value, float) else repr(value)

    def parameter(self, argument: Argument, name: str, *, is_annotated: bool, has_default: bool) -> str | None:
        """None if its default cannot be written."""
        annotation = self.annotation(argument.type) if is_annotated else None
        text = f"{name}: {annotation}" if annotation else name
        if not has_default:
            return text
        default = self.default(argument)
        return default and text + (" = " if annotation else "=") + default
