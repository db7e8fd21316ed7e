"""Prints one function in the dialect that the C++ loader reads."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.generate.registry.annotations import print_type
from shape_lsp.generate.registry.expressions import OPERATORS, ExpressionPrinter, Precedence
from shape_lsp.generate.registry.names import Names, Unprintable
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import shown

_INDENT = "  "


class FunctionPrinter:
    def __init__(self, names: Names, function: ShapeFunction) -> None:
        self._names = names
        self._function = function
        self._locals = names.locals[function]
        self._expressions = ExpressionPrinter(names, function)
        self._text = self._expressions.text

    def definition(self, name: str) -> str:
        """The text of the function under this name. Raises `Unprintable`."""
        return "\n".join([self._head(name), *self._block(self._function.node.body)]) + "\n"

    def wrapper(self, name: str, callee: str) -> str:
        """A function with the same parameters that only calls another."""
        parameters = self._function.node.args
        arguments = [self._locals[each.arg] for each in parameters.args]
        arguments += [f"{self._locals[each.arg]}={self._locals[each.arg]}" for each in parameters.kwonlyargs]
        return f"{self._head(name)}\n{_INDENT}return {callee}({', '.join(arguments)})\n"

    def _head(self, name: str) -> str:
        node = self._function.node
        for decorator in node.decorator_list:
            if self._names.module.dotted(decorator) not in ("torch.jit.script", "torch.jit.script_if_tracing"):
                raise Unprintable(decorator, "The C++ loader has no decorators. Remove it.")
        special = [each for each in (*node.args.posonlyargs, node.args.vararg, node.args.kwarg) if each]
        if special:
            raise Unprintable(special[0], "The C++ loader has no `/`, `*args` or `**kwargs`. Use plain parameters.")
        defaults = [None] * (len(node.args.args) - len(node.args.defaults)) + node.args.defaults
        parameters = list(map(self._parameter, node.args.args, defaults))
        if node.args.kwonlyargs:
            parameters += ["*", *map(self._parameter, node.args.kwonlyargs, node.args.kw_defaults)]
        result = f" -> {print_type(node.returns, self._names.module)}" if node.returns else ""
        return f"def {name}({', '.join(parameters)}){result}:"

    def _parameter(self, parameter: ast.arg, default: ast.expr | None) -> str:
        if parameter.annotation is None:
            message = f"The C++ loader would take {quote(parameter.arg)} for a tensor. Annotate its type."
            raise Unprintable(parameter, message)
        type_ = print_type(parameter.annotation, self._names.module)
        text = f"{self._locals[parameter.arg]}: {type_}"
        if default is None:
            return text
        # Python computes a default in the module, and converts it. The loader does neither.
        value = self._names.module.unaliased(default)
        if any(isinstance(each, ast.Name) and each.id != "math" for each in ast.walk(value)):
            raise Unprintable(default, "The C++ loader cannot compute this default. Write its value.")
        is_float = type_ in ("float", "Optional[float]") and self._text(value) != "None"
        return f"{text} = float({self._text(value)})" if is_float else f"{text} = {self._text(value)}"

    def _block(self, statements: list[ast.stmt]) -> list[str]:
        lines = [line for statement in statements for line in self._statement(statement)]
        return [_INDENT + line for line in lines or ["pass"]]

    def _statement(self, node: ast.stmt) -> Iterator[str]:
        text = self._text
        match node:
            case ast.Expr(value=ast.Constant()) | ast.Pass():
                pass
            case ast.Expr(value=value):
                yield text(value)
            case ast.Assign(targets=targets, value=value):
                yield " = ".join([*map(self._target, targets), text(value)])
            case ast.AnnAssign(target=target, annotation=annotation, value=ast.expr() as value):
                yield f"{text(target)}: {print_type(annotation, self._names.module)} = {text(value)}"
            case ast.AugAssign(target=target, op=op, value=value) if not isinstance(op, ast.FloorDiv | ast.MatMult):
                yield f"{text(target)} {OPERATORS[type(op)][0]}= {text(value)}"
            case ast.AugAssign(target=ast.Name() as target, op=op, value=value):  # The loader has no `//=`.
                yield f"{text(target)} = {text(ast.BinOp(target, op, value))}"
            case ast.Delete(targets=targets):
                yield from (f"del {text(target)}" for target in targets)
            case ast.Return(value=value):
                yield f"return {text(value) if value else 'None'}"
            case ast.Raise(exc=ast.expr() as exception):
                yield f"raise {self._expressions.exception(exception)}"
            case ast.Assert(test=test, msg=message):
                yield f"assert {text(test)}" + (f", {text(message)}" if message else "")
            case ast.Break():
                yield "break"
            case ast.Continue():
                yield "continue"
            case ast.If():
                yield from self._branches(node)
            case ast.While(test=test, body=body, orelse=[]):
                yield f"while {text(test)}:"
                yield from self._block(body)
            case ast.For(target=target, iter=items, body=body, orelse=[]):
                yield f"for {self._target(target)} in {text(items, Precedence.BOOLEAN)}:"
                yield from self._block(body)
            case _:
                raise Unprintable(node, f"The C++ loader cannot read this form of {shown(node)}. Rewrite it.")

    def _target(self, node: ast.expr) -> str:
        return self._text(ast.Tuple(node.elts) if isinstance(node, ast.List) else node)

    def _branches(self, node: ast.If) -> Iterator[str]:
        yield f"if {self._text(node.test)}:"
        yield from self._block(node.body)
        while len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
            node = node.orelse[0]
            yield f"elif {self._text(node.test)}:"
            yield from self._block(node.body)
        if node.orelse:
            yield "else:"
            yield from self._block(node.orelse)
