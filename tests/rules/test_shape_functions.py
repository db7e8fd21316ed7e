"""A function against the schema that it is mapped to, and PyTorch's conventions."""

import pytest

from tests.support.checking import PYTHON, YAML, brief, dedent, findings_in
from tests.support.torch_sources import OPERATORS, SHAPES, torch_tree

IMPORTS = "from typing import Any, Optional, Union\n"
ONE, TWO = "(Tensor self) -> Tensor", "(Tensor self) -> (Tensor, Tensor)"


def file_of(function, *signatures):
    mappings = [f'add_shape_compute_mapping("test::op{n}{each}", rule)\n' for n, each in enumerate(signatures)]
    return IMPORTS + dedent(function.replace(";;", "\n")) + "\n" + "".join(mappings)


def findings_of(function, *signatures):
    findings = findings_in(file_of(function, *signatures), name=PYTHON)
    return [each for each in findings if not each.rule.startswith("mapping-")]


@pytest.mark.parametrize(
    ("argument", "annotation", "fits"),
    [
        ("Tensor", "list[int]", True),
        ("Tensor", "Optional[list[int]]", True),
        ("Tensor?", "list[int]", False),
        ("Tensor[]", "list[list[int]]", True),
        ("Tensor[]", "list[int]", False),
        ("Tensor?[]", "list[Optional[list[int]]]", True),
        ("Tensor?[]", "list[list[int]]", False),
        ("SymInt[2]?", "list[int] | None", True),
        ("int[2]", "int", False),
        ("int[]", "list[Any]", False),
        ("ScalarType?", "Optional[int]", True),
        ("bool", "int", False),
        ("int", "float", False),
        ("Scalar", "Union[int, float]", False),
        ("Scalar", "Union[complex, int, float]", True),
        ("Device", "int", False),
        ("Generator?", "Any", True),
    ],
)
def test_a_parameter_takes_the_argument_in_its_place(argument, annotation, fits):
    findings = findings_of(f"def rule(x: {annotation}):;;  return [1]", f"({argument} other) -> Tensor")
    assert brief(findings) == ([] if fits else [("warning", "shape-parameter-type", annotation)])


@pytest.mark.parametrize(
    ("body", "signature", "expected"),
    [
        ("return [1], [1]", TWO, None),
        ("return [[1]]", "(Tensor self) -> Tensor[]", None),
        ("return len(self)", "(Tensor self) -> SymInt", None),
        ("return [1]", TWO, ("error", "shape-result-count", "[1]")),
        ("if self:;;    return [1], [2]", TWO, ("error", "shape-result-count", "[1], [2]")),
        ("return [1], [2], [3]", TWO, ("warning", "shape-result-count", "[1], [2], [3]")),
        ("return [1], [2]", ONE, ("warning", "shape-result-count", "[1], [2]")),
        ("return [1], 2", TWO, ("warning", "shape-result-type", "[1], 2")),
        ("return [self[0] / 2]", ONE, ("warning", "shape-result-type", "[self[0] / 2]")),
        ("return []", ONE, ("warning", "shape-result-type", "[]")),
        ("if self:;;    return [1]", ONE, ("warning", "shape-missing-return", "rule")),
        ("out = [1]", ONE, ("warning", "shape-missing-return", "rule")),
        ("if self:;;    return [1];;  assert 0", ONE, None),
        ("out = self;;  assert out;;  return out", ONE, ("warning", "shape-returns-input", "out")),
        ("return same(self)", ONE, ("warning", "shape-returns-input", "same(self)")),
        ("return [1], self", TWO, ("warning", "shape-returns-input", "self")),
        ("return self if self else [1]", ONE, ("hint", "shape-may-return-input", "self if self else [1]")),
        ("self = self[:];;  self.append(1);;  return same(self)", ONE, None),
        ("out = self;;  out += [1];;  out.pop();;  return list(out)", ONE, ("warning", "shape-changes-input", "out")),
        ("del same(self)[0];;  return [1]", ONE, ("warning", "shape-changes-input", "same(self)[0]")),
        ("grow(self);;  return [1]", ONE, ("warning", "shape-changes-input", "self")),
        ("out = [1];;  grow(out);;  return out", ONE, None),
        ("for s in self:;;    if s:;;      continue;;    assert s;;  return [1]", ONE, None),
        ("for s in self:;;    break;;  return [1]", ONE, ("warning", "shape-irregular-loop", "break")),
        ("while self:;;    break;;  return [1]", ONE, ("warning", "shape-irregular-loop", "while")),
        ("return [first(self)]", ONE, ("warning", "shape-irregular-loop", "return")),
    ],
)
def test_results_and_conventions(body, signature, expected):
    helpers = (
        "def same(x: list[int]):;;  return x;;def grow(x: list[int]):;;  x.append(1);;"
        "def first(x: list[int]):;;  for s in x:;;    return s;;  return 0;;"
    )
    findings = brief(findings_of(f"{helpers}def rule(self: list[int]):;;  {body}", signature))
    assert [each for each in findings if each[1] != "shape-unused-function"] == ([expected] if expected else [])


@pytest.mark.parametrize(
    "function",
    ["def rule(self):;;  return [1]", "def rule(x: list[int]):;;  return []", "def rule(x: list[int]):;;  return x"],
)
def test_a_fix_leaves_a_clean_file(function):
    text = file_of(function, ONE)
    (finding,) = findings_of(function, ONE)
    ((span, replacement),) = finding.fix.edits
    fixed = findings_in(text[: span.start] + replacement + text[span.end :], name=PYTHON)
    assert [each for each in brief(fixed) if not each[1].startswith("mapping-")] == []


def test_a_skipped_parameter_is_one_finding():
    function = "def rule(self: list[int], keep: bool, scale: float):;;  return [int(scale) if keep else 1]"
    (finding,) = findings_of(function, "(Tensor self, int dim, bool keep, float scale) -> Tensor")
    assert "go by position" in finding.message


def test_the_blame_goes_to_the_function_only_if_it_fits_no_mapping():
    function = "def rule(self: list[int], dim: int):;;  return [dim]"
    assert brief(findings_of(function, ONE, ONE)) == [("error", "shape-parameter-count", "dim: int")]
    fitting = "(Tensor self, int dim) -> Tensor"
    assert brief(findings_of(function, fitting, ONE)) == [("error", "shape-parameter-count", "rule")]


def test_a_mapping_that_misses_its_operator_is_no_measure():
    text = 'def rule(self: list[int], dim: int):\n  return [dim]\nadd_shape_compute_mapping("aten::f(Tensor self) -> Tensor", rule)'
    findings = findings_in(text, name=PYTHON, beside={YAML: "- func: f(Tensor self, int dim) -> Tensor\n"})
    assert [each.rule for each in findings] == ["mapping-mismatch"]


def test_only_unread_parameters_at_the_end_get_the_hint():
    function = "def rule(self: list[int], a: int, b: int, c: int, d: int):;;  return [b]"
    findings = findings_of(function, "(Tensor self, int a, int b, int c, int d) -> Tensor")
    assert brief(findings) == [("hint", "shape-unused-parameter", "c: int, d: int")]


def test_only_the_root_of_unused_functions_gets_the_hint():
    functions = "def leaf():;;  return 1;;def root():;;  return leaf();;def setup():;;  pass;;setup()"
    assert brief(findings_of(functions)) == [("hint", "shape-unused-function", "root")]


def test_a_function_whose_use_is_misspelt_gets_no_hint():
    findings = findings_of("def helper():;;  return [1];;def rule():;;  return helpr()", ONE)
    assert brief(findings) == [("error", "script-undefined-name", "helpr")]


def test_the_shipped_file_gets_no_warning(version):
    tree = torch_tree(version)
    operators = {YAML: (tree / OPERATORS).read_text("utf-8")}
    findings = findings_in((tree / SHAPES).read_text("utf-8"), release=None, name=PYTHON, beside=operators)
    ours = [each for each in brief(findings) if each[0] != "hint" and each[1].startswith(("script-", "shape-"))]
    assert ours == []


def test_unread_parameters_that_are_no_sizes_get_no_hint():
    function = "def rule(self: list[int], bias: list[int], flag: bool, index: int = 0):;;  return [1]"
    assert brief(findings_of(function, "(Tensor self, Tensor bias, bool flag, int index=0) -> Tensor")) == []


@pytest.mark.parametrize(("name", "rules"), [("arange.start", []), ("full", ["shape-parameter-type"])])
def test_only_arange_may_leave_out_complex(name, rules):
    schema = f"{name}(Scalar end) -> Tensor"
    text = "from typing import Union\ndef rule(end: Union[int, float]):\n  return [1]\n"
    text += f'add_shape_compute_mapping("aten::{schema}", rule)'
    assert [each.rule for each in findings_in(text, name=PYTHON, beside={YAML: f"- func: {schema}\n"})] == rules
