"""`check` and `eval` agree on the syntax of whichever Python runs them."""

import ast
import sys

import pytest

from shape_lsp.formats.shape_functions.interpreter.machine import Frame
from shape_lsp.formats.shape_functions.script.survey import SUPPORTED_KINDS
from tests.support.checking import PYTHON, brief, findings_in

MAPPING = 'add_shape_compute_mapping("prim::F(Tensor self) -> Tensor", f)\n'
FUNCTION = "def f(self: Shape):\n    return [1]\n"


def errors(text):
    return [each[1:] for each in brief(findings_in(text, name=PYTHON)) if each[0] == "error"]


def with_statement(statement):
    return f"def f(self: list[int]):\n    {statement}\n    return [1]\n{MAPPING}"


def test_eval_runs_the_kinds_of_syntax_that_check_accepts():
    # Context managers come from torch, and a star or a field is a part of the list, call or string around it.
    assert {kind.__name__ for kind in Frame.methods} == SUPPORTED_KINDS - {"With", "Starred", "FormattedValue"}
    assert all(hasattr(ast, kind) for kind in SUPPORTED_KINDS)


@pytest.mark.parametrize(
    ("text", "since", "place"),
    [
        (with_statement("type X = int"), (3, 12), "type"),
        (with_statement("x = t'{self}'"), (3, 14), "t'{self}'"),
        ("type Shape = list[int]\n" + FUNCTION + MAPPING, (3, 12), "Shape"),
        (with_statement("await self"), (3, 11), "await"),
        (with_statement("async for x in self: pass"), (3, 11), "async"),
        (with_statement("async with self: pass"), (3, 11), "async"),
        (with_statement("break"), (3, 11), "break"),
        (with_statement("continue"), (3, 11), "continue"),
        ("def f(a: list[int], a: int):\n    return [1]\n" + MAPPING.replace("self", "a, int b"), (3, 11), "a: int"),
    ],
)
def test_syntax_that_torchscript_lacks_is_an_error_on_every_python(text, since, place):
    found = errors(text)
    assert found == [("script-unsupported", place)] if sys.version_info >= since else len(found) == 1


ALIAS = "Shape = list[int]\n"
LAZY = "from __future__ import annotations\n"


@pytest.mark.parametrize(
    "text",
    [
        FUNCTION + ALIAS + MAPPING,
        FUNCTION + MAPPING + ALIAS,
        LAZY + FUNCTION + MAPPING + ALIAS,
        "Shapes = list[Shape]\n" + ALIAS + FUNCTION + MAPPING,
        "Shapes = list[Shape]\n" + with_statement("pass"),
        "def unmapped(x: Shape):\n    pass\n" + ALIAS + FUNCTION + MAPPING,
        with_statement("x: Shape = []") + ALIAS,
    ],
)
def test_an_alias_used_before_it_is_defined(text):
    assert errors(text) == [("script-undefined-name", "Shape")]


@pytest.mark.parametrize(
    "text",
    [
        ALIAS + FUNCTION + MAPPING,
        LAZY + FUNCTION + ALIAS + MAPPING,
        "Shape = list[int]; Shapes = list[Shape]\n" + FUNCTION + MAPPING,
        with_statement("for x in (1, 2):\n        continue"),
    ],
)
def test_what_is_defined_in_time_passes(text):
    assert errors(text) == []
