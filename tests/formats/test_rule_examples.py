"""The documented examples of the rules for derivatives, backends and ExecuTorch, against our checker and against the real generators."""

import pytest

from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.documentation import documentation_of
from tests.formats.support import (
    BACKEND,
    COMPILER_RULES,
    DERIVATIVES,
    EXECUTORCH,
    WITH_EXECUTORCH,
    findings_of,
    verdicts,
)
from tests.support.checking import brief
from tests.support.torch_sources import torch_tree

OWN_RULES = sorted(
    name
    for name, check in RULES.items()
    if check.function.__module__.split(".")[2] in ("backends", "derivatives", "executorch", "name_rules")
    and name not in ("lazy-codegen", "executorch-schema")  # Later steps refuse these: see test_later_steps.py.
)


def example(rule, title):
    examples = documentation_of(RULES[rule]).examples
    text = examples[title]
    name = BACKEND if text.startswith("backend:") else DERIVATIVES if text.startswith("- name:") else EXECUTORCH
    return name, text, examples.get("Given")


@pytest.mark.parametrize("rule", OWN_RULES)
def test_the_bad_example_gives_one_finding_and_the_good_one_none(rule):
    assert [found for _, found, _ in brief(findings_of(*example(rule, "Bad")))] == [rule]
    assert brief(findings_of(*example(rule, "Good"))) == []


@pytest.mark.parametrize(
    ("name", "generator", "release"),
    [(DERIVATIVES, "autograd", "2.13.0"), (BACKEND, "backend", "2.13.0"), (EXECUTORCH, "executorch", WITH_EXECUTORCH)],
)
def test_the_generator_refuses_exactly_the_examples_with_errors(name, generator, release):
    examples = [example(rule, title) for rule in OWN_RULES if rule not in COMPILER_RULES for title in ("Bad", "Good")]
    examples = [each for each in examples if each[0] == name and each[2]]
    refusals = verdicts(torch_tree(release), generator, [(given, text) for _, text, given in examples])
    errors = [any(finding.severity == "error" for finding in findings_of(*each)) for each in examples]
    assert any(errors)
    assert [bool(each) for each in refusals] == errors, refusals
