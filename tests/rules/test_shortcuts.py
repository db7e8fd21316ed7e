"""The checks that are skipped to save time have nothing to say."""

from random import Random

import pytest

from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.rules.documentation import documentation_of
from shape_lsp.syntax.schema import arguments, parser, torchgen
from shape_lsp.syntax.yaml import chunks
from shape_lsp.text import Document
from tests.support.checking import FOLDER, YAML, brief, described, findings_in, workspace_of
from tests.support.mutations import mutated_files
from tests.support.torch_sources import OPERATORS


@pytest.mark.parametrize(
    ("passing", "failing", "rest", "rule"),
    [
        ("f", "g_", "(Tensor self) -> Tensor", "inplace-self-not-mutable"),
        ("f_", "g", "(Tensor(a!) self) -> Tensor(a!)", "inplace-name-missing"),
        ("f", "g.out", "(Tensor self, *, Tensor out) -> Tensor", "out-not-mutable"),
        ("uniform_", "g_", "(Tensor(a!) self, float from=0) -> Tensor(a!)", "reserved-argument-name"),
    ],
)
def test_an_argument_list_that_passes_under_one_name_can_fail_under_another(passing, failing, rest, rule):
    assert findings_in(f"- func: {passing}{rest}\n") == []
    findings = findings_in(f"- func: {passing}{rest}\n- func: {failing}{rest}\n")
    assert [each.rule for each in findings] == [rule]


def test_a_repeated_mistake_is_reported_each_time():
    findings = findings_in("".join(f"- func: {name}(Tensor x, int x) -> Tensor\n" for name in "fg"))
    assert brief(findings) == [("warning", "duplicate-argument", "x")] * 2


def forget_parsed_arguments():
    for module in (arguments, torchgen):
        for function in vars(module).values():
            if hasattr(function, "cache_clear"):
                function.cache_clear()


@pytest.mark.parametrize("release", ["2.13", "1.13", "legacy"])
def test_the_findings_are_the_same_with_every_shortcut_turned_off(torch_213, monkeypatch, release):
    real = (torch_213 / OPERATORS).read_text("utf-8")
    texts = [real] if release == "2.13" else []
    texts += [text for rule in RULES.values() for text in documentation_of(rule).examples.values() if "func:" in text]
    texts += mutated_files(real, Random(release), 500)

    def findings(checker):
        # One workspace and one checker see the texts as edits of one file, and so take over what they can.
        workspace = workspace_of({}, release)
        for text in texts:
            workspace = workspace if checker else workspace_of({}, release)
            workspace.open[FOLDER / YAML] = Document(FOLDER / YAML, text)
            yield described((checker or Checker(shortcuts=False)).findings(workspace.snapshot(FOLDER / YAML)))

    with_shortcuts = list(findings(Checker()))
    assert sum(map(bool, with_shortcuts)) > 300
    monkeypatch.setattr(chunks, "_read_at_once", lambda text, bounds: None)
    monkeypatch.setattr(parser, "parse_valid_schema", lambda text: None)
    monkeypatch.setattr(arguments, "_usual_type", lambda text: None)
    forget_parsed_arguments()
    for text, quick, slow in zip(texts, with_shortcuts, findings(None), strict=True):
        assert quick == slow, text
