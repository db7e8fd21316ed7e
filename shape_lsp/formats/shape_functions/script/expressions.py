"""The types of expressions."""

from __future__ import annotations

import ast

from shape_lsp.formats.shape_functions.script import calls, conditions, containers
from shape_lsp.formats.shape_functions.script.advice import mismatch
from shape_lsp.formats.shape_functions.script.evaluator import Evaluator
from shape_lsp.formats.shape_functions.script.overloads import OPERATORS, result_of
from shape_lsp.formats.shape_functions.script.refusal import Reason, Refused, Unsure, refuse
from shape_lsp.formats.shape_functions.script.types import BOOL, FLOAT, INT, NONE, STR, UNKNOWN, Type, unify
from shape_lsp.formats.shape_functions.script.values import UNKNOWN_VALUE, Meaning, Value, either, tuple_value
from shape_lsp.syntax.python import shown

_LITERALS = {int: INT, float: FLOAT, bool: BOOL, str: STR, type(None): NONE}
# The middle of `a < b < c` is evaluated twice, so nesting can double the work at each level.
_MAX_STEPS = 20_000


class Expressions(Evaluator):
    """Evaluates the expressions of one function to types. It raises `Refused` at the first that has none."""

    _steps = 0

    def value(self, node: ast.expr, wanted: Type | None = None) -> Value:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise Unsure
        match node:
            case ast.Name():
                return self.scopes.get(node.id) or self._global_value(node)
            case ast.Constant():
                if node.value is ...:
                    raise refuse(Reason.UNSUPPORTED, node, "TorchScript has no `...`. Write a value, or `pass`.")
                return Value(_LITERALS.get(type(node.value), UNKNOWN))
            case ast.Call():
                return calls.call(self, node, wanted)
            case ast.Subscript():
                return containers.item(self, node)
            case ast.BinOp():
                return self.operate(node, node.op, self.value(node.left), self.value(node.right))
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
                return Value(conditions.condition(self, node).type)
            case ast.UnaryOp():
                return self._unary(node)
            case ast.IfExp():
                return self._choice(node, wanted)
            case ast.List():
                return containers.list_literal(self, node, wanted)
            case ast.Tuple():
                parts = self.values(node.elts)
                return UNKNOWN_VALUE if parts is None else tuple_value(parts)
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                return containers.comprehension(self, node, wanted)
            case ast.Dict():
                return containers.dict_literal(self, node, wanted)
            case ast.JoinedStr():
                return self._f_string(node)
            case ast.Attribute():
                return calls.attribute(self, node)
        return UNKNOWN_VALUE

    def stored(self, node: ast.expr, wanted: Type | None = None) -> Value:
        if isinstance(node, ast.Name) and not self.scopes.get(node.id):
            self.resolve(node)
            return UNKNOWN_VALUE
        if containers.is_iterator(node, self):
            containers.iteration(self, node)
            return UNKNOWN_VALUE
        return self.value(node, wanted)

    def _global_value(self, node: ast.Name) -> Value:
        meaning = self.resolve(node).meaning
        if meaning in (Meaning.OTHER, Meaning.IMPORT):
            return UNKNOWN_VALUE
        if refusal := self.scopes.why_undefined(node):
            raise Refused(refusal)
        if meaning is Meaning.CONSTANT:
            message = f"TorchScript cannot read the top-level {shown(node)}. Write a function that returns the value."
            raise refuse(Reason.UNSUPPORTED, node, message)
        raise refuse(Reason.NAME, node, f"{shown(node)} is not a variable, so TorchScript cannot use it as a value.")

    def _unary(self, node: ast.UnaryOp) -> Value:
        operand = self.value(node.operand)
        is_minus = isinstance(node.op, ast.USub)
        type_ = result_of(OPERATORS["negative" if is_minus else "~"], [operand])
        if type_ is None:
            raise mismatch(node, f"TorchScript has no `{'-' if is_minus else '~'}` for `{operand.type}`.", operand)
        return Value(type_, origin=operand.origin)

    def _choice(self, node: ast.IfExp, wanted: Type | None) -> Value:
        test = conditions.branching(self, node.test)
        if test.known is not None:
            return self.value(node.body if test.known else node.orelse, wanted)
        values = []
        for branch, narrowing in ((node.body, test.if_true), (node.orelse, test.if_false)):
            self.scopes.enter(narrowing)
            values.append(self.value(branch, wanted))
            self.scopes.leave()
        first, second = values
        type_ = unify(first.type, second.type)
        if type_ is None:
            message = f"One side of this is `{first.type}` and the other `{second.type}`."
            raise mismatch(node, message, first, second, otherwise="Give both one type.")
        return either(first, second, type_)

    def _f_string(self, node: ast.JoinedStr) -> Value:
        try:
            for part in node.values:
                if isinstance(part, ast.FormattedValue):
                    self.value(part.value)
        except Refused as refused:
            # Python 3.11 can misplace what is inside an f-string, and a rewrite could bring in a clashing quote.
            raise Refused(refused.refusal._replace(rewrite=None)) from None
        return Value(STR)
