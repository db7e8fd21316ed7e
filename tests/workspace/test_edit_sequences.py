"""Whichever file of a project is edited, the findings of all of them equal those of a fresh check."""

import random

import pytest

from shape_lsp.rules.checker import Checker
from shape_lsp.text import Span
from tests.ide.test_every_position import FILES
from tests.support.checking import FOLDER, workspace_of


def described(workspace, checker):
    return [
        (name, each.location.span, each.rule, each.message, [place.span for place, _ in each.related])
        for name in FILES
        for each in checker.findings(workspace.snapshot(FOLDER / name))
    ]


@pytest.mark.parametrize("name", FILES)
def test_the_findings_of_every_file_equal_fresh_ones(name):
    chance, original = random.Random(name), FILES[name]
    workspace, checker = workspace_of(FILES), Checker()
    for step in range(80):
        document = workspace.files.open[FOLDER / name]
        start = chance.randint(0, len(document.text))
        span = Span(start, min(start + chance.choice([0, 1, 5, 40]), len(document.text)))
        typed = chance.choice([*'\n "-:,()_x', "", "", "\n<<<<<<< a\n", original[start : start + 60]])
        if step % 4 == 0:
            span, typed = Span(0, len(document.text)), original
        workspace.files.open[FOLDER / name] = edited = document.replaced(span, typed)
        fresh = workspace_of({**FILES, name: edited.text})
        assert described(workspace, checker) == described(fresh, Checker()), edited.text
