"""The errors that TorchScript would raise, with their places and fixes."""

from __future__ import annotations

import ast
from enum import Enum, auto
from typing import NamedTuple

from shape_lsp.syntax.problem import quote

Node = ast.stmt | ast.expr | ast.arg | ast.keyword


class Region(NamedTuple):
    """A place as `ast` counts it: lines from 1, columns in bytes."""

    line: int
    column: int
    end_line: int
    end_column: int

    @staticmethod
    def of(node: Node) -> Region:
        return Region(node.lineno, node.col_offset, node.end_lineno or node.lineno, node.end_col_offset or 0)

    @staticmethod
    def of_keyword(node: Node, keyword: str) -> Region:
        """The region of the keyword that a statement starts with."""
        return Region(node.lineno, node.col_offset, node.lineno, node.col_offset + len(keyword.encode()))

    @staticmethod
    def after(node: Node) -> Region:
        _, _, line, column = Region.of(node)
        return Region(line, column, line, column)


class Reason(Enum):
    UNSUPPORTED = auto()
    NAME = auto()
    TYPE = auto()
    CALL = auto()
    NO_RETURN = auto()


class Rewrite(NamedTuple):
    title: str
    region: Region
    text: str
    is_safe: bool = False

    @staticmethod
    def of(node: Node, text: str, is_safe: bool = False) -> Rewrite:
        return Rewrite(f"Write {quote(text)}", Region.of(node), text, is_safe)


class Refusal(NamedTuple):
    reason: Reason
    #: None stands for the function's name.
    region: Region | None
    message: str
    related: tuple[tuple[Region, str], ...] = ()
    rewrite: Rewrite | None = None
    #: It compiles after all, but does not do what it says.
    is_accepted: bool = False


class Refused(Exception):
    """Ends the check of a function. As in PyTorch, what follows a first type error is not looked at."""

    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


class Unsure(Exception):
    """Ends the check of a function with no finding, where we cannot tell which code TorchScript goes on to compile."""


def refuse(reason: Reason, node: Node, message: str, rewrite: Rewrite | None = None) -> Refused:
    return Refused(Refusal(reason, Region.of(node), message, rewrite=rewrite))


def code_of(node: ast.AST) -> str:
    """The text of a node, for a rewrite."""
    try:
        return ast.unparse(node)
    except ValueError:  # Python does not print every tree: not an integer of 5,000 digits, for one.
        raise Unsure from None
