"""Prints types. The loader sees no imports or aliases, and older ones know only the spellings of `typing`."""

from __future__ import annotations

import ast

from shape_lsp.formats.shape_functions.module import Module
from shape_lsp.generate.registry.names import Unprintable
from shape_lsp.syntax.python import parse_python, shown

_PLAIN = {
    **{name: name for name in ("int", "float", "bool", "complex", "str", "Any", "Tensor")},
    "torch.Tensor": "Tensor",
    "torch.device": "Device",
    "torch.Generator": "Generator",
    "torch.Size": "List[int]",
    **dict.fromkeys(("torch.dtype", "torch.layout", "torch.memory_format"), "int"),
}
_GENERIC = {
    **{name: name for name in ("List", "Tuple", "Dict", "Optional", "Union")},
    **{"list": "List", "tuple": "Tuple", "dict": "Dict"},
}


def print_type(written: ast.expr, module: Module) -> str:
    def text(node: ast.expr) -> str:
        match node := module.unaliased(node):
            case ast.Constant(value=None):
                return "None"
            case ast.Constant(value=str(quoted)):
                match parse_python(quoted.strip()):
                    case ast.Module(body=[ast.Expr(value=inner)]):
                        return text(inner)
            case ast.BinOp(op=ast.BitOr()):
                return _union([text(each) for each in choices(node)])
            case ast.Subscript(value=outer, slice=inner) if name_of(outer) in _GENERIC:
                generic = _GENERIC[name_of(outer)]
                items = [text(each) for each in (inner.elts if isinstance(inner, ast.Tuple) else [inner])]
                return _union(items) if generic == "Union" else f"{generic}[{', '.join(items) or '()'}]"
            case ast.Name() | ast.Attribute() if name_of(node) in _PLAIN:
                return _PLAIN[name_of(node)]
        advice = "Use int, float, bool, str, Any, or lists, tuples and unions of them."
        raise Unprintable(written, f"The C++ loader has no type {shown(node)}. {advice}")

    def name_of(node: ast.expr) -> str:
        return module.dotted(node).removeprefix("typing.")

    def choices(node: ast.expr) -> list[ast.expr]:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            return [*choices(node.left), node.right]
        return [node]

    return text(written)


def _union(types: list[str]) -> str:
    others = [each for each in dict.fromkeys(types) if each != "None"]
    if not others:
        return "None"
    union = others[0] if len(others) == 1 else f"Union[{', '.join(others)}]"
    return f"Optional[{union}]" if "None" in types else union
