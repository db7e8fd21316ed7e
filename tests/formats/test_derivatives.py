"""derivatives.yaml. Each verdict is also held against the real autograd generator."""

import pytest

from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.ide.refactoring.editing import applied
from shape_lsp.model.generator_tables import builtin_tables
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.text import Document
from shape_lsp.workspace.generators import find_tables
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.formats.mutations import derivative_mutations, invented_derivatives
from tests.formats.support import COMPILER_RULES, DERIVATIVES, DERIVATIVES_IN_WHEEL, findings_of, verdicts
from tests.support.checking import FOLDER, YAML, brief, dedent, workspace_of
from tests.support.torch_sources import OPERATORS as OPERATORS_IN_WHEEL
from tests.support.torch_sources import torch_tree

OPERATORS = dedent("""
    - func: gain.Tensor(Tensor self, Tensor other, float alpha=1) -> Tensor
      dispatch:
        CPU: gain
    - func: gain_.Tensor(Tensor(a!) self, Tensor other, float alpha=1) -> Tensor(a!)
      dispatch:
        CPU: gain_
    - func: gain.out(Tensor self, Tensor other, float alpha=1, *, Tensor(a!) out) -> Tensor(a!)
      dispatch:
        CPU: gain_out
    - func: peaks(Tensor self, str mode="max") -> (Tensor values, Tensor positions)
      dispatch:
        CPU: peaks
      autogen: peaks.out
    - func: twice(Tensor self) -> Tensor
""")
GAIN = "- name: gain.Tensor(Tensor self, Tensor other, float alpha=1) -> Tensor\n"
INPLACE = "- name: gain_.Tensor(Tensor(a!) self, Tensor other, float alpha=1) -> Tensor(a!)\n"
OUT = "- name: gain.out(Tensor self, Tensor other, float alpha=1, *, Tensor(a!) out) -> Tensor(a!)\n"
PEAKS = '- name: peaks(Tensor self, str mode="max") -> (Tensor values, Tensor positions)\n'
FLAGS = "  output_differentiability: "

CASES = [
    (GAIN + "  self, other: f(grad)\n  result: self_t + other_t", None),
    (GAIN + "  dispatch:\n    Default:\n      self: grad\n    AutogradCUDA:\n      self: grad", None),
    (GAIN + FLAGS + "[False]\n" + INPLACE + "  self: zeros_like(self)", None),
    (GAIN + FLAGS + '["alpha > 0"]\n  self: grad', None),
    (PEAKS + "  self: f(grad_values, grad_positions)", None),
    ("- name: twice(Tensor self) -> Tensor\n  self: non_differentiable", None),
    (GAIN.replace("=1", "=2") + "  self: grad", ("error", "derivative-mismatch", "2")),
    (GAIN.replace(", float alpha=1", "") + "  self: grad", ("error", "derivative-mismatch", "Tensor other")),
    (GAIN.replace("other", "that") + "  that: grad", ("error", "derivative-mismatch", "that")),
    (GAIN.replace("gain", "aten::gain") + "  self: grad", ("error", "derivative-mismatch", "aten::")),
    (GAIN.replace("-> Tensor", "-> Tensor out"), ("error", "derivative-mismatch", "Tensor out")),
    (GAIN.replace(" -> ", "->"), ("error", "derivative-mismatch", "->")),
    (GAIN.replace(".Tensor", ""), ("error", "unknown-operator", "gain")),
    (GAIN.replace("gain", "gian"), ("error", "unknown-operator", "gian.Tensor")),
    (GAIN + "  self: grad\n" + GAIN + "  self: grad", ("warning", "duplicate-derivative", "gain.Tensor")),
    (GAIN + "  self: grad\n" + OUT + "  self: grad", ("warning", "duplicate-derivative", "gain.out")),
    (GAIN.replace("name", "func") + "  self: grad", ("error", "missing-key", "func")),
    (GAIN + "  self: grad\n  self: grad", ("error", "duplicate-key", "self")),
    (GAIN + "  self: a ? b : c", ("error", "yaml-syntax", ":")),
    (GAIN + "  self:", ("error", "wrong-value-type", "self")),
    (GAIN + "  output_differentiabilty: [True]", ("error", "wrong-value-type", "output_differentiabilty")),
    (GAIN + "  dispatch:\n    CUDA:\n      self: grad", ("error", "unknown-dispatch-key", "CUDA")),
    (GAIN + "  self: grad\n  dispatch:\n    Default:\n      other: grad", ("warning", "derivative-key", "self")),
    (GAIN + "  self, othre: f(grad)", ("error", "derivative-key", "othre")),
    (GAIN + "  self: grad\n  other, nothing: non_differentiable", ("warning", "derivative-key", "nothing")),
    (GAIN + "  alpha: grad", ("error", "derivative-key", "alpha")),
    (GAIN + "  self, other: grad\n  other: non_differentiable", ("error", "derivative-key", "other")),
    (PEAKS + "  self: grad\n  result: self_t", ("error", "derivative-key", "result")),
    (PEAKS + "  self: grad\n  result0: self_t", ("warning", "derivative-key", "result0")),
    (GAIN + FLAGS + "[False]", ("error", "output-differentiability", "[False]")),
    (GAIN + FLAGS + "True\n  self: grad", ("error", "output-differentiability", "True")),
    (PEAKS + FLAGS + "[True]\n  self: grad", ("error", "output-differentiability", "[True]")),
    (PEAKS + FLAGS + "[a, False]\n  self: grad", ("error", "output-differentiability", "a")),
    (PEAKS + FLAGS + "[False, False]\n  self: grad", ("error", "derivative-formula", "self")),
    (PEAKS + "  self: f(grads[0], grads[2])", ("error", "derivative-formula", "grads[2]")),
    (PEAKS + "  self: f(grads[0])", ("error", "derivative-formula", "grads[0]")),
    (PEAKS + "  self: f(grads[0], grads[1])\n  values: self_t", ("error", "derivative-formula", "values")),
    (GAIN + "  self, other: grad\n  result: auto_element_wise", ("error", "derivative-formula", "auto_element_wise")),
    (INPLACE + "  self: grad\n  result: self_t * self_p", ("error", "derivative-formula", "self_p")),
    ("- name: twice(Tensor self) -> Tensor\n  self: grad", ("error", "derivative-of-composite", "twice")),
    (GAIN + "  self: grad.size(self.dim())\n  result: self_t / self_p.size(0)", None),
    (GAIN + "  self: grad / grad.size(-1)", ("error", "derivative-formula", "size")),
    (GAIN + "  other: f(grad, other.sym_strides())", None),
    (GAIN + "  other: f(grad, self.sym_strides())", ("error", "derivative-formula", "self.sym_strides()")),
    (GAIN + "  self: f(grad, self.sym_strides())", ("error", "derivative-formula", "self.sym_strides()")),
    (GAIN + "  self: grad\n  result: auto_elementwise", ("error", "formula-syntax", "auto_elementwise")),
    (GAIN + "  alpha: non_differentable", ("error", "formula-syntax", "non_differentable")),
    ("", ("error", "not-a-list", "")),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_one_mistake_gives_one_finding(text, expected):
    assert brief(findings_of(DERIVATIVES, text, OPERATORS)) == ([expected] if expected else [])


def test_the_generator_refuses_exactly_the_cases_with_errors(torch_213):
    refusals = verdicts(torch_213, "autograd", [(OPERATORS, text) for text, _ in CASES])
    refused = {text for (text, _), refusal in zip(CASES, refusals, strict=True) if refusal}
    assert refused == {text for text, expected in CASES if expected and expected[0] == "error"}


def test_the_generator_agrees_on_mutations_of_real_derivatives(torch_213):
    compare_with_generator(torch_213, list(derivative_mutations(torch_213, count=250, seed=7)), "2.13")


def test_the_generator_agrees_on_what_can_be_saved_and_shared(version):
    tree = torch_tree(version)
    if not (tree / DERIVATIVES_IN_WHEEL).exists():
        pytest.skip("wheels before 2.1 do not ship the autograd generator")
    compare_with_generator(tree, list(invented_derivatives(count=200, seed=3)), version.rpartition(".")[0])


def compare_with_generator(tree, pairs, release):
    refusals = verdicts(tree, "autograd", pairs)
    assert len(pairs) / 5 < sum(map(bool, refusals)) < len(pairs) * 0.9
    for (operators, text), refusal in zip(pairs, refusals, strict=True):
        errors = [each for each in findings_of(DERIVATIVES, text, operators, release) if each.severity == "error"]
        if refusal:
            assert errors, (operators, text, refusal)
        else:
            assert [each.message for each in errors if each.rule not in COMPILER_RULES] == [], (operators, text)


def test_the_built_in_tables_are_those_of_the_generator(version):
    project = Workspace(Settings(), RULES).snapshot(torch_tree(version) / OPERATORS_IN_WHEEL).project
    assert find_tables(project) == builtin_tables(project.release)


def test_the_shipped_file_has_no_finding(version):
    path = torch_tree(version) / DERIVATIVES_IN_WHEEL
    if not path.exists():
        pytest.skip("wheels before 2.1 do not ship derivatives.yaml")
    snapshot = Workspace(Settings(), RULES).snapshot(path)
    assert len(snapshot.file(DerivativeFile).derivatives) > 600
    assert snapshot.operators
    assert brief(Checker().findings(snapshot)) == []


@pytest.mark.parametrize(
    "written",
    [
        "peaks(Tensor self) -> (Tensor values, Tensor positions)",
        '"peaks(Tensor self) -> (Tensor values, Tensor positions)"',
        "'peaks(Tensor self) -> (Tensor values, Tensor positions)'  # kept",
        ">-\n    peaks(Tensor self)\n    -> (Tensor, Tensor)",
    ],
)
def test_the_fix_copies_the_native_schema_whatever_the_quoting(written):
    text = f"- name: {written}\n  self: grad\n"
    [finding] = findings_of(DERIVATIVES, text, OPERATORS)
    assert 'str mode="max"' in finding.message
    assert finding.fix.is_safe
    fixed = applied(text, finding.fix.edits)
    assert findings_of(DERIVATIVES, fixed, OPERATORS) == []
    assert ("# kept" in fixed) == ("# kept" in text)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (GAIN + "  self: a ? b : c", "put the value in double quotes"),
        (GAIN + "  self: f(grad,\n    a ? b : c)", "put the value in double quotes"),
        (GAIN.replace("float alpha", "alpha: float"), "Write `type name`"),
        (GAIN + PEAKS[2:], "Put `- ` before"),
        (GAIN + "  self: grad\n   other: grad", "Align it"),
        (GAIN[2:], "Start each with `- name:`"),
    ],
)
def test_the_advice_on_broken_yaml_suits_a_derivative(text, advice):
    [finding] = findings_of(DERIVATIVES, text, OPERATORS)
    assert advice in finding.message


def test_a_fix_that_leaves_stale_keys_is_unsafe():
    [finding] = findings_of(DERIVATIVES, GAIN.replace("other", "that") + "  that: grad", OPERATORS)
    assert not finding.fix.is_safe


def test_without_operators_keys_are_held_to_the_written_schema():
    text = GAIN + "  selv: grad\n" + PEAKS + FLAGS + "[True]\n"
    assert brief(findings_of(DERIVATIVES, text, None)) == [
        ("hint", "operators-not-found", "gain.Tensor"),
        ("error", "derivative-key", "selv"),
        ("error", "output-differentiability", "[True]"),
    ]


def test_a_broken_native_entry_is_not_blamed_on_its_derivative():
    for broken in (OPERATORS.replace("mode=", "mode: "), OPERATORS.replace("str mode", "strr mode")):
        assert findings_of(DERIVATIVES, PEAKS + "  self: grad", broken) == []


def test_findings_follow_edits_of_either_file():
    workspace, checker = workspace_of({}, "2.13"), Checker()
    flags = GAIN + FLAGS + "[False]\n"
    steps = [
        (OPERATORS, flags + INPLACE, []),
        (OPERATORS, flags, ["output-differentiability"]),
        (OPERATORS.replace("gain_.", "other_."), flags, []),
        (OPERATORS.replace("alpha", "beta"), flags, ["derivative-mismatch"]),
        (OPERATORS.replace("gain.Tensor(", "gain.Tensor(: "), GAIN.replace("=1", "=2"), []),
        (OPERATORS.replace("gain", "loss"), flags, ["unknown-operator"]),
    ]
    for operators, text, expected in steps:
        for name, content in ((YAML, operators), (DERIVATIVES, text)):
            workspace.open[FOLDER / name] = Document(FOLDER / name, content)
        assert [each.rule for each in checker.findings(workspace.snapshot(FOLDER / DERIVATIVES))] == expected
