"""Prints expressions so that the C++ loader reads them as Python does.

Its parser silently reads some Python differently, so this prints by the loader's precedence, not with `ast.unparse`.
"""

from __future__ import annotations

import ast
import builtins
import re
from enum import IntEnum, auto
from typing import NamedTuple

from shape_lsp.formats.shape_functions.intrinsics import MATH_CONSTANTS, MATH_FUNCTIONS, SCRIPT_BUILTINS
from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.generate.registry.annotations import print_type
from shape_lsp.generate.registry.names import Names, Unprintable, fresh_name
from shape_lsp.syntax.python import root_name, shown


class Precedence(IntEnum):
    """How tightly an expression binds."""

    CONDITIONAL = auto()
    #: The loader gives `and` and `or` one level: it reads `a or b and c` as `(a or b) and c`.
    BOOLEAN = auto()
    #: `~` is here too: the loader reads `~a + b` as `~(a + b)`.
    NOT = auto()
    COMPARISON = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    BIT_AND = auto()
    SHIFT = auto()
    SUM = auto()
    PRODUCT = auto()
    NEGATION = auto()
    POWER = auto()
    ATOM = auto()


OPERATORS: dict[type[ast.operator], tuple[str, Precedence]] = {
    ast.BitOr: ("|", Precedence.BIT_OR),
    ast.BitXor: ("^", Precedence.BIT_XOR),
    ast.BitAnd: ("&", Precedence.BIT_AND),
    ast.LShift: ("<<", Precedence.SHIFT),
    ast.RShift: (">>", Precedence.SHIFT),
    ast.Add: ("+", Precedence.SUM),
    ast.Sub: ("-", Precedence.SUM),
    ast.Mult: ("*", Precedence.PRODUCT),
    ast.Div: ("/", Precedence.PRODUCT),
    ast.FloorDiv: ("//", Precedence.PRODUCT),
    ast.Mod: ("%", Precedence.PRODUCT),
    ast.MatMult: ("@", Precedence.PRODUCT),
    ast.Pow: ("**", Precedence.POWER),
}
_COMPARISONS: dict[type[ast.cmpop], str] = {
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"},
}
_RENAMED_FUNCTIONS = {
    **{f"{module}.{name}": f"torch.{name}" for module in ("math", "torch") for name in MATH_FUNCTIONS},
    "math.remainder": "torch.mathremainder",
    "torch.jit.annotate": "annotate",
    "torch.jit.isinstance": "isinstance",
}
_ESCAPES = {ord("\\"): "\\\\", ord('"'): '\\"', ord("\n"): "\\n"}


class Printed(NamedTuple):
    text: str
    precedence: Precedence = Precedence.ATOM

    def within(self, precedence: int) -> str:
        """The text for a place that needs this precedence."""
        return self.text if self.precedence >= precedence else f"({self.text})"


def string_literal(text: str) -> str:
    """A string literal in printable ASCII, with only the escapes that the loader and C++ share."""
    data = text.encode("utf-8", "backslashreplace")
    body = "".join(map(_escaped, data))
    # `)=` could begin the end of the raw string around the script, and `??` a trigraph.
    return '"' + body.replace(")=", ")\\075").replace("??", "?\\077") + '"'


def _escaped(byte: int) -> str:
    if byte in _ESCAPES:
        return _ESCAPES[byte]
    return chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}"


def _is_exception(name: str) -> bool:
    found = getattr(builtins, name, None)
    return isinstance(found, type) and issubclass(found, BaseException)


def _may_have_effect(node: ast.expr) -> bool:
    return any(
        isinstance(each, ast.Call) and not (isinstance(each.func, ast.Name) and each.func.id == "len")
        for each in ast.walk(node)
    )


def _has_chain(node: ast.expr) -> bool:
    return any(isinstance(each, ast.Compare) and len(each.ops) > 1 for each in ast.walk(node))


class ExpressionPrinter:
    def __init__(self, names: Names, function: ShapeFunction) -> None:
        self._names = names
        self._locals = names.locals[function]

    def text(self, node: ast.expr, precedence: int = Precedence.CONDITIONAL) -> str:
        return self._print(node).within(precedence)

    def exception(self, node: ast.expr) -> str:
        """The text after `raise`. The loader has only `AssertionError`."""
        kind, arguments = (node.func, node.args) if isinstance(node, ast.Call) else (node, [])
        if root_name(kind) in (None, *self._locals):
            return self.text(node)
        return f"AssertionError({self._list(arguments)})"

    def _list(self, nodes: list[ast.expr]) -> str:
        return ", ".join(map(self.text, nodes))

    def _print(self, node: ast.expr) -> Printed:
        match node:
            case ast.Constant(value=value):
                return self._constant(node, value)
            case ast.Name(id=name) if name in self._locals:
                return Printed(self._locals[name])
            case ast.Attribute(value=owner, attr=name) if root_name(node) in (None, *self._locals) and name.isascii():
                return Printed(f"{self.text(owner, Precedence.ATOM)}.{name}")
            case ast.Name() | ast.Attribute():
                return Printed(self._global(node))
            case ast.List(elts=items):
                return Printed(f"[{self._list(items)}]")
            case ast.Tuple(elts=items):
                return Printed(f"({self._list(items)},)" if len(items) == 1 else f"({self._list(items)})")
            case ast.Dict(keys=keys, values=values) if None not in keys:
                pairs = (f"{self.text(key)}: {self.text(item)}" for key, item in zip(keys, values, strict=True) if key)
                return Printed(f"{{{', '.join(pairs)}}}")
            case ast.Starred(value=value):
                return Printed(f"*{self.text(value, Precedence.ATOM)}")
            case ast.Subscript(value=owner, slice=index):
                return Printed(f"{self.text(owner, Precedence.ATOM)}[{self.text(index)}]")
            case ast.Slice(lower=lower, upper=upper, step=step):
                parts = [lower, upper, step] if step else [lower, upper]
                return Printed(":".join(self.text(each, Precedence.BOOLEAN) if each else "" for each in parts))
            case ast.ListComp(elt=item) | ast.GeneratorExp(elt=item):
                return Printed(f"[{self.text(item, Precedence.BOOLEAN)} {self._clause(node)}]")
            case ast.DictComp(key=key, value=item):
                return Printed(f"{{{self.text(key)}: {self.text(item, Precedence.BOOLEAN)} {self._clause(node)}}}")
            case ast.IfExp(body=body, test=test, orelse=other):
                first, condition, second = (self.text(each, Precedence.BOOLEAN) for each in (body, test, other))
                return Printed(f"{first} if {condition} else {second}", Precedence.CONDITIONAL)
            case ast.BoolOp(op=operator, values=operands):
                word = " and " if isinstance(operator, ast.And) else " or "
                return Printed(word.join(self.text(each, Precedence.NOT) for each in operands), Precedence.BOOLEAN)
            case ast.UnaryOp():
                return self._unary(node)
            case ast.BinOp():
                return self._binary(node)
            case ast.Compare():
                return self._chain(node.left, self._print(node.left), node.ops, node.comparators)
            case ast.JoinedStr():
                return Printed(self._formatted(node))
            case ast.Call():
                return Printed(self._call(node))
        raise Unprintable(node, f"The C++ loader cannot read {shown(node)}. Write it with plain statements.")

    def _constant(self, node: ast.expr, value: object) -> Printed:
        if isinstance(value, str):
            return Printed(string_literal(value))
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            raise Unprintable(node, "The C++ loader's integers have 64 bits. Write a smaller number.")
        if not (value is None or isinstance(value, int | float | complex)):
            raise Unprintable(node, f"The C++ loader has no constant {shown(node)}.")
        return Printed(repr(value), Precedence.NEGATION if repr(value).startswith("-") else Precedence.ATOM)

    def _global(self, node: ast.expr) -> str:
        name = self._names.module.dotted(node)
        if name in SCRIPT_BUILTINS:
            return name
        if name in self._names.functions:
            return self._names.called[name]
        if name in MATH_CONSTANTS:
            return repr(MATH_CONSTANTS[name])
        if name in _RENAMED_FUNCTIONS:
            return _RENAMED_FUNCTIONS[name]
        if _is_exception(name):
            return "AssertionError"
        advice = "Use a function of this file, a built-in or `math`."
        raise Unprintable(node, f"The C++ loader will not know {shown(node)}. {advice}")

    def _clause(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> str:
        match node.generators:
            case [ast.comprehension(target=target, iter=items, ifs=[], is_async=0)]:
                return f"for {self.text(target)} in {self.text(items, Precedence.BOOLEAN)}"
        raise Unprintable(node, "The C++ loader's comprehensions have one `for` and no `if`. Write a loop.")

    def _unary(self, node: ast.UnaryOp) -> Printed:
        match node.op, node.operand:
            case ast.UAdd(), operand:
                return self._print(operand)
            case ast.USub(), ast.Constant(value=int(number)) if not isinstance(number, bool):
                return self._constant(node, -number)
            # The loader would read both signs as part of a number.
            case ast.USub(), ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._print(operand)
            case ast.USub(), operand:
                return Printed(f"-{self.text(operand, Precedence.ATOM)}", Precedence.NEGATION)
            case ast.Invert(), operand:
                return Printed(f"~{self.text(operand, Precedence.ATOM)}", Precedence.NOT)
        return Printed(f"not {_disambiguated('in', self.text(node.operand, Precedence.ATOM))}", Precedence.NOT)

    def _binary(self, node: ast.BinOp) -> Printed:
        symbol, precedence = OPERATORS[type(node.op)]
        left = self.text(node.left, Precedence.ATOM if precedence is Precedence.POWER else precedence)
        return Printed(f"{left} {symbol} {self.text(node.right, precedence + 1)}", precedence)

    def _chain(self, first: ast.expr | None, left: Printed, ops: list[ast.cmpop], operands: list[ast.expr]) -> Printed:
        """`a < b < c` becomes `a < b and b < c`. `first` is what `left` was printed from, or None for a temporary."""
        middle = operands[0]
        right = self._print(middle)
        if len(ops) == 1:
            return _comparison(left, ops[0], right)
        if not (_may_have_effect(middle) or _has_chain(middle)):
            rest = self._chain(middle, right, ops[1:], operands[1:])
            return Printed(f"{_comparison(left, ops[0], right).text} and {rest.text}", Precedence.BOOLEAN)

        # The operand is needed twice and may run only once. A comprehension over one item gives it a name without
        # a statement, so it stays in its place in a loop's condition or behind an `or`.
        temporary = Printed(fresh_name("operand", self._names.taken))
        target, value = temporary.text, right.text
        if not isinstance(first, ast.Name | ast.Constant | None):  # The left side has to run first.
            earlier = Printed(fresh_name("operand", self._names.taken))
            target, value, left = f"({earlier.text}, {target})", f"({left.text}, {value})", earlier
        rest = self._chain(None, temporary, ops[1:], operands[1:])
        return Printed(f"[{_comparison(left, ops[0], temporary).text} and {rest.text} for {target} in [{value}]][0]")

    def _formatted(self, node: ast.JoinedStr) -> str:
        """An f-string as a call of `format`. That has no escape for braces, so text with one is passed as a value."""
        template, values = "", []
        for part in node.values:
            match part:
                case ast.Constant(value=str(text)) if not re.search("[{}]", text):
                    template += text
                    continue
                case ast.FormattedValue(value=value, conversion=-1, format_spec=None):
                    values.append(self.text(value))
                case ast.Constant():
                    values.append(self.text(part))
                case _:
                    raise Unprintable(node, "The C++ loader has no formats or conversions. Write the bare `{value}`.")
            template += "{}"
        return string_literal(template) + (f".format({', '.join(values)})" if values else "")

    def _call(self, node: ast.Call) -> str:
        module = self._names.module
        name = module.dotted(node.func)
        # A local is never called. TorchScript allows `ceil = ceil(x)`, where the name is not yet assigned.
        callee = self._global(node.func) if isinstance(node.func, ast.Name) else self.text(node.func, Precedence.ATOM)
        if callee == "annotate" and len(node.args) == 2:
            return f"annotate({print_type(node.args[0], module)}, {self.text(node.args[1])})"
        if callee == "isinstance" and len(node.args) == 2:
            return f"isinstance({self.text(node.args[0])}, {self._classes(node.args[1])})"
        function = self._names.functions.get(name)
        parameters = self._names.locals[function] if function else {}
        arguments = [self.text(each) for each in node.args]
        for keyword in node.keywords:
            parameter = parameters.get(keyword.arg or "", keyword.arg)
            if not (parameter and parameter.isascii()):
                raise Unprintable(keyword.value, "The C++ loader cannot read this argument. Pass it by position.")
            arguments.append(f"{parameter}={self.text(keyword.value)}")
        return f"{callee}({', '.join(arguments)})"

    def _classes(self, node: ast.expr) -> str:
        match node:
            case ast.Tuple(elts=choices):
                return f"({', '.join(map(self._classes, choices))},)"
            case ast.Name(id="list" | "tuple" as name):
                return name
        return print_type(node, self._names.module)


def _comparison(left: Printed, operator: ast.cmpop, right: Printed) -> Printed:
    second = right.within(Precedence.BIT_OR)
    if isinstance(operator, ast.Is):
        second = _disambiguated("not", second)
    return Printed(f"{left.within(Precedence.BIT_OR)} {_COMPARISONS[type(operator)]} {second}", Precedence.COMPARISON)


def _disambiguated(keyword: str, operand: str) -> str:
    """The operand, in parentheses if it starts with the keyword: the loader finds `not in` in `not input`."""
    return f"({operand})" if operand.startswith(keyword) else operand
