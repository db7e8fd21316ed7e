"""The names that a C++ expression uses, its calls and its brackets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.syntax.cpp.tokens import COMMENT, COMMENT_STARTS, LITERAL
from shape_lsp.text import Span

# All but the last alternative are matched only so that the words in them are passed over.
_WORD = (
    rf"{COMMENT}|{LITERAL}"
    r"|(?:\.|->|::)\s*\w+|\w++(?=\s*::)"  # Members and qualified names.
    r"|\d[\w.]*"
    r"|(?P<word>\w+)(?P<call>\s*\()?"
)
#: A name takes its namespaces and its template arguments with it, since the commas in those separate nothing.
_TOKEN = (
    rf"{COMMENT}|R?(?:{LITERAL})|\.?\d(?:[\w.]|'(?=\w))*+"
    r"|(?P<scope>(?:(?:\w++\s*+)?::\s*+){0,9})(?P<name>\w++)(?P<template>\s*<[\w\s:,<>*&]{1,200}>(?=\s*[({]|::))?"
    r"|->|\S"
)
CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Word(NamedTuple):
    text: str
    span: Span
    is_called: bool


def free_words(expression: str) -> Iterator[Word]:
    """The variables in an expression, and the functions that it calls without a namespace."""
    for match in re.finditer(_WORD, expression):
        if match["word"]:
            yield Word(match["word"], Span(*match.span("word")), bool(match["call"]))


class Name:
    """A name in an expression, with what stands around it."""

    __slots__ = ("arguments", "is_called", "is_member", "is_template", "receiver", "scope", "span", "text")

    def __init__(self, token: re.Match[str], is_member: bool, receiver: Name | None) -> None:
        self.text: str = token["name"]
        self.span = Span(*token.span("name"))
        #: `at::`
        self.scope = "".join(token["scope"].split())
        self.is_template = bool(token["template"])
        #: It follows `.` or `->`.
        self.is_member = is_member
        #: For a member, the variable or the call just before it.
        self.receiver = receiver
        self.is_called = False
        #: How many arguments a call has. None if it is not closed.
        self.arguments: int | None = None


class Bracket(NamedTuple):
    text: str
    span: Span


class Expression(NamedTuple):
    names: list[Name]
    #: The first bracket that is never closed, and the first that closes nothing or the wrong one.
    unclosed: Bracket | None
    stray: Bracket | None
    #: It has statements or a lambda, and so may declare names of its own.
    may_declare: bool


class _Open(NamedTuple):
    bracket: Bracket
    call: Name | None
    commas: list[int]


def read_expression(text: str) -> Expression:
    names: list[Name] = []
    opened: list[_Open] = []
    stray, may_declare, previous = None, False, ""
    # The name or the call that ends at the previous token, and the one before a `.`.
    last: Name | None = None
    receiver: Name | None = None
    for token in re.finditer(_TOKEN, text):
        mark, ended = token[0], None
        if token["name"]:
            is_member = previous in (".", "->")
            names.append(ended := Name(token, is_member, receiver if is_member else None))
        elif mark.startswith(COMMENT_STARTS):
            continue
        elif mark in CLOSERS:
            call = last if mark == "(" and previous != ")" else None
            if call:
                call.is_called = True
            may_declare |= mark == "[" and not (last or previous in (")", "]"))
            opened.append(_Open(Bracket(mark, Span(*token.span())), call, []))
        elif mark in ")]}":
            if stray or not opened or CLOSERS[opened[-1].bracket.text] != mark:
                stray = stray or Bracket(mark, Span(*token.span()))
            elif ended := (closed := opened.pop()).call:
                ended.arguments = 0 if previous == "(" else len(closed.commas) + 1
        elif mark == "," and opened:
            opened[-1].commas.append(token.start())
        may_declare |= previous == ";"
        receiver, last, previous = last, ended, mark
    return Expression(names, opened[-1].bracket if opened and not stray else None, stray, may_declare)
