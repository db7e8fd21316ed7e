"""The checks that are skipped to save time have nothing to say."""

import ast
from pathlib import Path

import pytest

from shape_lsp.formats.native_functions.rules import traits
from shape_lsp.model.release import builtin_release
from shape_lsp.rules.rule import SCOPES
from tests.support.checking import brief, findings_in


@pytest.mark.parametrize(
    ("passing", "failing", "prototype", "rule"),
    [
        ("f", "g_", "(Tensor self) -> Tensor", "inplace-self-not-mutable"),
        ("f_", "g", "(Tensor(a!) self) -> Tensor(a!)", "inplace-name-missing"),
        ("f", "g.out", "(Tensor self, *, Tensor out) -> Tensor", "out-not-mutable"),
        ("uniform_", "g_", "(Tensor(a!) self, float from=0) -> Tensor(a!)", "reserved-argument-name"),
    ],
)
def test_a_prototype_that_passes_under_one_name_can_fail_under_another(passing, failing, prototype, rule):
    assert findings_in(f"- func: {passing}{prototype}\n") == []
    findings = findings_in(f"- func: {passing}{prototype}\n- func: {failing}{prototype}\n")
    assert [each.rule for each in findings] == [rule]


def test_a_repeated_mistake_is_reported_each_time():
    findings = findings_in("".join(f"- func: {name}(Tensor x, int x) -> Tensor\n" for name in "fg"))
    assert brief(findings) == [("warning", "duplicate-argument", "x")] * 2


@pytest.mark.parametrize("key", ["options", "unusual table", "unreadable"])
def test_a_key_that_is_spelt_like_a_trait_is_only_an_unknown_key(key):
    findings = findings_in(f"- func: f_(Tensor(a!) self) -> Tensor(a!)\n  {key}: x\n")
    assert brief(findings) == [("error", "unknown-key", key)]


def test_every_check_needs_a_trait_that_exists():
    """A check that needs a misspelt trait would never run."""
    tree = ast.parse(Path(traits.__file__).read_text("utf-8"))
    known = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    known |= builtin_release("2.13").entry_keys | builtin_release("legacy").entry_keys
    assert {check.needs for scope in SCOPES for check in scope.checks if check.needs} <= known
