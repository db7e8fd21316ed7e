"""Whichever file of a project is edited, the findings of all of them equal those of a fresh check."""

import random
import re

import pytest

from shape_lsp.rules.checker import Checker
from shape_lsp.text import Span, changed_spans
from tests.ide.test_every_position import FILES
from tests.support import checking
from tests.support.checking import FOLDER, YAML, findings_in, workspace_of
from tests.support.mutations import mutate
from tests.support.torch_sources import OPERATORS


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
        document = workspace.open[FOLDER / name]
        start = chance.randint(0, len(document.text))
        span = Span(start, min(start + chance.choice([0, 1, 5, 40]), len(document.text)))
        typed = chance.choice([*'\n "-:,()_x', "", "", "\n<<<<<<< a\n", original[start : start + 60]])
        if step % 4 == 0:
            span, typed = Span(0, len(document.text)), original
        workspace.open[FOLDER / name] = edited = document.replaced(span, typed)
        fresh = workspace_of({**FILES, name: edited.text})
        assert described(workspace, checker) == described(fresh, Checker()), edited.text


def test_edits_of_a_long_file_give_the_findings_of_a_fresh_check(torch_213):
    """The file is long enough for an edit to re-read only a part of it, and its entries refer to each other."""
    chance, path = random.Random(3), FOLDER / YAML
    entries = re.findall(r"^- func:.*\n(?: .*\n)*", (torch_213 / OPERATORS).read_text("utf-8"), re.MULTILINE)[40:170]
    original = "\n".join(entries)
    workspace, checker = workspace_of({YAML: original}, "2.13"), Checker()
    for step in range(250):
        document = workspace.open[path]
        text, start = document.text, chance.randint(0, len(document.text))
        if step % 10 == 0:
            edited = original
        elif step % 3 == 0:
            edited = mutate(text, chance)
        elif step % 3 == 1:
            names = [*re.finditer(r"(?:func|structured_delegate): ([\w.]+)", text)]
            old, new = chance.choice(names), chance.choice(names)[1] + chance.choice(["", "", "x", "_ops"])
            edited = text[: old.start(1)] + new + text[old.end(1) :]
        else:
            typed = chance.choice(
                [*"\"'[]-\n", "\n- ", "", "\n...\n", " &a ", "\n  x: '", "\n" + chance.choice(entries)]
            )
            edited = text[:start] + typed + text[start + chance.choice([0, 0, 1, 300]) :]
        old, new = changed_spans(text, edited)
        workspace.open[path] = document.replaced(old, new.of(edited))
        snapshot = workspace.snapshot(path)
        # The editor does not check every version that it parses.
        if step % 7:
            assert checking.described(checker.findings(snapshot)) == checking.described(findings_in(edited)), step
