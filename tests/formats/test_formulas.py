"""The C++ of derivative formulas: its checks, and what the editor offers in it."""

import json

import pytest

from shape_lsp.ide.actions import actions
from shape_lsp.ide.completion import completions
from shape_lsp.ide.hover import hover
from shape_lsp.ide.navigation import definitions
from shape_lsp.rules.checker import Checker
from shape_lsp.text import Document, Span
from tests.formats.support import verdicts
from tests.support.checking import FOLDER, brief, cursor_in, shape_lsp, underlined, workspace_of, write_files

NATIVE, FORMULAS = "aten/src/ATen/native/native_functions.yaml", "tools/autograd/derivatives.yaml"
HELPERS = "torch/csrc/autograd/FunctionsManual.h"
OPERATORS = """\
- func: gain(Tensor self, Tensor other, Scalar alpha) -> Tensor
  dispatch:
    CPU: gain
  autogen: gain.out
- func: pad(Tensor self, SymInt width, int mode=0) -> Tensor
  variants: function, method
- func: gain_backward(Tensor grad_output, Tensor self) -> Tensor
"""
GAIN = "- name: gain(Tensor self, Tensor other, Scalar alpha) -> Tensor\n"
HEADER = {HELPERS: "namespace d {\nextern const char* note;\nTensor spread(\n  const Tensor& t,\n  bool b = false);\n}"}
ATEN = {
    "aten/src/ATen/core/TensorBase.h": "class TensorBase {\n  bool defined() const;\n};\n",
    "aten/src/ATen/templates/TensorBody.h": "class Tensor {\n  Tensor conj() const;\n};\n",
    "aten/src/ATen/Utils.h": "/*\nslef is gone; gone() */\nnamespace at {\ninline Tensor tidy(Tensor t) {\n  return gone(t);\n}\n}\n",
}


def tree(formulas, operators=OPERATORS):
    return {NATIVE: operators, FORMULAS: formulas, **HEADER, **ATEN}


def found_in(files, name=FORMULAS):
    return brief(Checker().findings(workspace_of(files, "2.13").snapshot(FOLDER / name)))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("self: spread(tidy(grad.conj()).pad_symint(1), note) * M_PI * std::get<0>(at::sum_to(alpha, result))", None),
        ("self, other: spread(grad, grad_input_mask[0])", None),
        ('self: spread(fmap(grad, [](int n) { return -n; }), ")") /* ( */', None),
        ("self: grad\n  result: self_t * self_p * other * result", None),
        ("self: spread(grad", ("formula-syntax", "(")),
        ("self: spread(grad]", ("formula-syntax", "]")),
        ("self: >-\n    spread(grad)\n    )", ("formula-syntax", ")")),
        ("self: non-differentiable", ("formula-syntax", "non-differentiable")),
        ("self: auto_linear", ("formula-syntax", "auto_linear")),
        ("self: grad * slef * slef", ("unknown-formula-name", "slef")),
        ("self: grad * self_p", ("unknown-formula-name", "self_p")),
        ("self: spread(grad, grad_input_mask[0])", ("unknown-formula-name", "grad_input_mask")),
        ("self: grad\n  result: self_t + other_t", ("unknown-formula-name", "other_t")),
        ("self: gone(grad)", ("unknown-formula-name", "gone")),
        ("self: at::spread(grad)", ("unknown-formula-name", "spread")),
        ("self: grad.pad(1).gain_backward(self)", ("unknown-formula-name", "gain_backward")),
        ("self: gain_backward_symint(grad, self)", ("unknown-formula-name", "gain_backward_symint")),
        ("self: gain_backward(grad)", ("formula-arguments", "gain_backward")),
        ("self: grad.pad()", ("formula-arguments", "pad")),
        ("self: spread(grad, true, {1, 2})", ("formula-arguments", "spread")),
    ],
)
def test_with_the_headers_a_mistake_is_an_error(formula, expected):
    assert found_in(tree(f"{GAIN}  {formula}\n")) == ([("error", *expected)] if expected else [])


def test_less_is_proved_with_fewer_headers():
    files = {NATIVE: OPERATORS, FORMULAS: GAIN + "  self: gone(gain_backward(grad.odd()), slef)\n"}
    variable = ("warning", "unknown-formula-name", "slef")
    assert found_in(files) == [variable]
    assert found_in(files | HEADER) == [
        ("warning", "unknown-formula-name", "gone"),
        ("error", "formula-arguments", "gain_backward"),
        variable,
    ]


def test_a_method_of_an_object_of_unknown_type_is_only_suspect():
    assert found_in(tree(GAIN + "  self: (grad * self).gone() + (grad * self).pad() + spread(grad).value()\n")) == [
        ("warning", "unknown-formula-name", "gone"),
        ("warning", "formula-arguments", "pad"),
    ]


def test_the_file_of_another_project_has_helpers_of_its_own():
    files = tree("") | {"backend/derivatives.yaml": GAIN + "  self: gone(gain_backward(grad))\n"}
    assert found_in(files, "backend/derivatives.yaml") == []


def test_findings_follow_the_operators_that_a_formula_calls_and_the_header():
    files, checker = tree(GAIN + "  self: spread(gain_backward(grad, self))\n"), Checker()
    workspace = workspace_of(files, "2.13")
    steps = [
        (NATIVE, OPERATORS, []),
        (NATIVE, OPERATORS.replace("grad_output,", "grad_output, int k,"), ["formula-arguments"]),
        (NATIVE, OPERATORS, []),
        (NATIVE, OPERATORS.replace("Tensor grad_output,", "grad_output: Tensor,"), []),
        (NATIVE, OPERATORS.replace("gain_backward", "other"), ["unknown-formula-name"]),
        (NATIVE, OPERATORS, []),
        (HELPERS, "", ["unknown-formula-name"]),
    ]
    for name, text, expected in steps:
        workspace.open[FOLDER / name] = Document(FOLDER / name, text)
        assert [each.rule for each in checker.findings(workspace.snapshot(FOLDER / FORMULAS))] == expected


def test_the_tables_of_the_checkout_count():
    script = {"tools/autograd/gen_variable_type.py": 'DONT_REQUIRE_DERIVATIVE = {\n    "gain",\n}\n'}
    assert found_in(tree(GAIN + "  self: grad\n") | script) == [("error", "derivative-formula", "self")]


@pytest.mark.parametrize(
    ("formula", "shown", "target"),
    [
        ("self: spr$0ead(grad)", "Tensor spread(const Tensor& t, bool b = false)", (HELPERS, "spread")),
        ("self: grad.pad_sy$0mint(1)", "func: pad(", (NATIVE, "pad")),
        ("self: grad * al$0pha", "An argument.", (FORMULAS, "Scalar alpha")),
        ("self: grad\n  result: self$0_t", "The tangent", (FORMULAS, "Tensor self")),
        ("self: grad\n  result: auto_l$0inear", "For a linear operator", None),
    ],
)
def test_hover_and_definition(formula, shown, target):
    snapshot, offset = cursor_in(tree(f"{GAIN}  {formula}\n"))
    assert shown in hover(snapshot, offset).markdown
    places = [
        (each.document.path.relative_to(FOLDER).as_posix(), underlined(each)) for each in definitions(snapshot, offset)
    ]
    assert places == ([target] if target else [])


@pytest.mark.parametrize(
    ("formula", "offered", "left_out"),
    [
        ("self: $0", "grad alpha non_differentiable spread gain_backward", "self_t auto_linear"),
        ("self: spread(gr$0", "grad result", "non_differentiable"),
        ("self: grad.$0", "pad pad_symint", "gain_backward spread alpha"),
        ("self: at::g$0", "gain_backward", "spread grad"),
        ("self: grad\n  result: a$0", "auto_linear self_t self_p other", "grad self other_t"),
        ("self: grad * 2.$0", "", "pad grad"),
        ("se$0lf: grad", "", "grad"),
    ],
)
def test_completion(formula, offered, left_out):
    labels = {each.label for each in completions(*cursor_in(tree(f"{GAIN}  {formula}\n")))}
    assert labels >= set(offered.split())
    assert labels.isdisjoint(left_out.split())


def with_stub(formulas, operators):
    snapshot, offset = cursor_in(tree(formulas, operators))
    changes = [each.change for each in actions(snapshot, [], Span(offset, offset))]
    edits = [each.edits for each in changes if each.title == "Add a derivative"]
    return next((document.edited(found).text for each in edits for document, found in each.items()), None)


def test_the_action_adds_an_entry_that_the_generator_accepts(torch_213):
    family = """\
- func: mix(Tensor self, Tensor[] rest, Tensor?[] at, str s="a") -> Tensor
  dispatch:
    CPU: mix
- func: mi$0x_(Tensor(a!) self, Tensor[] rest, Tensor?[] at, str s="a") -> Tensor(a!)
  dispatch:
    CPU: mix_
  autogen: mix.out
"""
    text = with_stub(GAIN + "  self: grad", OPERATORS + family)
    assert '  self: grad\n\n- name: mix(Tensor self, Tensor[] rest, Tensor?[] at, str s="a") -> Tensor\n' in text
    assert verdicts(torch_213, "autograd", [(OPERATORS + family.replace("$0", ""), text)]) == [None]
    assert with_stub(text, OPERATORS + family) is None
    assert with_stub(f"[{{name: '{GAIN[8:-1]}'}}]\n", OPERATORS + family) is None


def test_show_says_that_a_derivative_is_missing_only_where_one_is_needed(tmp_path):
    more = "".join(
        f"- func: {schema}\n  dispatch:\n    CPU: kernel\n"
        for schema in ("bend(Tensor self) -> Tensor", "argmax(Tensor self) -> Tensor", "rank(Tensor self) -> int")
    )
    write_files(tmp_path, tree(GAIN + "  self: grad\n", OPERATORS + more) | {"version.txt": "2.13.0"})
    assert "Derivative  None" in shape_lsp("show", "bend", cwd=tmp_path).stdout
    for name in ("gain", "pad", "argmax", "rank"):
        shown = json.loads(shape_lsp("show", name, "--output-format", "json", cwd=tmp_path).stdout)
        assert {each["lacks_derivative"] for each in shown} == {False}
