"""A registered function by itself: its parameters, and the names in its body."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from shape_lsp.syntax.python import span_of
from shape_lsp.text import Location, Span


class Parameter(NamedTuple):
    node: ast.arg
    default: ast.expr | None

    @property
    def name(self) -> str:
        return self.node.arg


class Implementation:
    def __init__(
        self,
        node: ast.FunctionDef | ast.Lambda,
        head: Location,
        qualified_name: Callable[[ast.expr], str | None],
        supplied: int = 0,
    ) -> None:
        """`supplied` counts the first parameters that are not the operator's: a method's `self`, or a key set."""
        self.node = node
        #: Its name, or the word `lambda`.
        self.head = head
        self.document = head.document
        #: What a name outside the function stands for: `torch.empty`.
        self.qualified_name = qualified_name
        #: The truth of the variables that it takes from a function around it, where that is known.
        self.flags: dict[str, bool] = {}
        arguments = node.args
        nodes = arguments.posonlyargs + arguments.args
        defaults = [None] * (len(nodes) - len(arguments.defaults)) + arguments.defaults
        self.supplied = supplied
        self.positional = [*map(Parameter, nodes, defaults)][supplied:]
        self.keyword_only = [*map(Parameter, arguments.kwonlyargs, arguments.kw_defaults)]

    @property
    def statements(self) -> list[ast.stmt]:
        node = self.node
        return [ast.copy_location(ast.Return(node.body), node.body)] if isinstance(node, ast.Lambda) else node.body

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """All that is in its body."""
        return [node for statement in self.statements for node in ast.walk(statement)]

    @cached_property
    def names(self) -> dict[str, list[ast.Name]]:
        found: dict[str, list[ast.Name]] = {}
        for node in self.nodes:
            if isinstance(node, ast.Name):
                found.setdefault(node.id, []).append(node)
        return found

    def reads(self, name: str) -> bool:
        return any(isinstance(each.ctx, ast.Load) for each in self.names.get(name, ()))

    def assigns(self, name: str) -> bool:
        return any(isinstance(each.ctx, ast.Store) for each in self.names.get(name, ()))

    def by_keyword(self, after: int) -> dict[str, Parameter]:
        """The parameters that a keyword can reach, once so many arguments are given by position."""
        first = max(after, len(self.node.args.posonlyargs) - self.supplied)
        return {each.name: each for each in self.positional[first:] + self.keyword_only}

    def locate(self, node: ast.stmt | ast.expr | ast.arg) -> Location:
        span = span_of(self.document, node)
        return Location(
            self.document, Span(span.start, span.start + len(node.arg)) if isinstance(node, ast.arg) else span
        )
