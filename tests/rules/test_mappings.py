import pytest

from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.syntax.schema.jit import parse_jit_schema
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import PYTHON, YAML, brief, findings_in
from tests.support.torch_sources import SHAPES, torch_tree

OPERATORS = """\
- func: pad(Tensor self, SymInt[2] by, *, ScalarType? dtype=None) -> Tensor
  dispatch: {CPU: k}
  autogen: pad.out
- func: pad.Scalar(Tensor self, Scalar by) -> Tensor
"""


def findings_of(schema, operators=OPERATORS):
    return findings_in(
        f"from shapes import f\nadd_shape_compute_mapping({schema}, f)\n", name=PYTHON, beside={YAML: operators}
    )


@pytest.mark.parametrize(
    "schema",
    [
        "aten::pad(Tensor self, int[] by, *, int? dtype=None) -> (Tensor)",
        "aten::pad.wrong( Tensor(a) self,int[3] by=[1, 2], * ,int? dtype)->Tensor(a) result",
        "aten::pad.out(Tensor self, int[] by, *, int? dtype=None, Tensor(a!) out) -> Tensor(a!)",
        "aten::pad.int(int a, int b) -> int",
        "prim::NumToTensor.bool(bool a) -> Tensor",
    ],
)
def test_what_pytorch_loads_gets_no_error(schema):
    assert [each for each in brief(findings_of(repr(schema))) if each[0] == "error"] == []


@pytest.mark.parametrize(
    ("schema", "span"),
    [
        ('"aten::pad(Tensor input, int[] by, *, int? dtype) -> Tensor"', "input"),
        ('"aten::pad(Tensor self, int[] by, int? dtype) -> Tensor"', "int? dtype"),
        ('"aten::pad(Tensor self, int[] by, "  # split\n    "*, int dtype) -> Tensor"', "int"),
        ('"aten::pad(Tensor self, int[] by, *, int? dtype) -> Tensor[]"', "Tensor[]"),
    ],
)
def test_a_mismatch_is_shown_with_the_nearest_schema(schema, span):
    (finding,) = findings_of(schema)
    assert brief([finding]) == [("error", "mapping-mismatch", span)]
    assert "`aten::pad(Tensor self, SymInt[2] by, *, ScalarType? dtype=None) -> Tensor`" in finding.message
    assert finding.related[0][0].document.path.name == YAML


@pytest.mark.parametrize("broken", ["Scalar by", "int64_t by) -> Tensor", "Scalar by) -> Tensor\n  variants method"])
def test_a_broken_entry_sets_off_no_error_in_its_mapping(broken):
    operators = OPERATORS.replace("Scalar by) -> Tensor", broken)
    assert brief(findings_of('"aten::pad.Scalar(Tensor self, Scalar by) -> Tensor"', operators)) == []


def fixed(finding):
    text = finding.location.document.text
    for span, replacement in reversed(finding.fix.edits):
        text = text[: span.start] + replacement + text[span.end :]
    return text


PAD = "aten::pad(Tensor self, SymInt[2] by, *, ScalarType? dtype=None) -> Tensor"
SCALAR = "aten::pad.Scalar(Tensor self, Scalar by) -> Tensor"


@pytest.mark.parametrize(
    ("schema", "rule", "span", "meant", "is_safe"),
    [
        (PAD.removeprefix("aten::"), "mapping-without-namespace", "pad", PAD, True),
        (PAD.replace("by,", "width,"), "mapping-mismatch", "width", PAD, True),
        (SCALAR.replace(".Scalar", "").replace("Scalar by", "float by"), "mapping-mismatch", "float", PAD, False),
        (PAD.replace("pad", "padd"), "mapping-unknown-operator", "padd", PAD, False),
        (PAD.replace("aten", "atne"), "mapping-unknown-operator", "atne", PAD, False),
        (PAD.replace("SymInt", "int"), "mapping-drift", "int", PAD, True),
        (SCALAR.replace(".Scalar", ".scalar"), "mapping-drift", "scalar", SCALAR, True),
        (SCALAR.replace(".Scalar", ".out"), "mapping-other-overload", "pad.out", SCALAR, False),
        (PAD.replace("pad", "pad.default"), "mapping-syntax", ".default", PAD, True),
        (PAD.replace("None", "none"), "mapping-syntax", "none", PAD, True),
        (PAD.replace("Tensor self", "Tensr self"), "mapping-syntax", "Tensr", PAD, False),
    ],
)
def test_one_mistake_gives_one_finding_and_its_fix(schema, rule, span, meant, is_safe):
    (finding,) = findings_of(f'"{schema}"')
    assert brief([finding])[0][1:] == (rule, span)
    assert f'("{meant}", f)' in fixed(finding)
    assert finding.fix.is_safe == is_safe


def test_a_fix_keeps_split_literals_apart():
    (finding,) = findings_of('"aten::pad(Tensor self, int[] by, "  # split\n    "*, int? dtype) -> Tensor"')
    assert '"aten::pad(Tensor self, SymInt[2] by, "  # split\n    "*, ScalarType? dtype=None) -> Tensor"' in fixed(
        finding
    )


@pytest.mark.parametrize("quote", "\"'")
def test_a_fix_never_ends_the_literal(quote):
    operators = '- func: pad(Tensor self, str mode="zero") -> Tensor\n'
    (finding,) = findings_of(f"{quote}aten::pad(Tensor self, str mode) -> Tensor{quote}", operators)
    assert ("mode='zero'" in fixed(finding)) if quote == '"' else finding.fix is None


def test_a_double_quote_would_end_the_generated_string():
    operators = '- func: pad(Tensor self, str mode="zero") -> Tensor\n'
    found = findings_of("""'aten::pad(Tensor self, str mode="zero") -> Tensor'""", operators)
    assert brief(found) == [("warning", "mapping-syntax", '"')]


@pytest.mark.parametrize(
    ("arguments", "is_taken"),
    [
        ("Tensor! a, int(b) c, Dict(str, t)(a!) d, (int, int)[] e", True),
        ("Tensor a, *, *, int b=1, int c, *", True),
        ("int a=1, int[] b", True),
        ("int a, ...", True),
        ("bool a=3, float[] b=[1], Layout c=strided, int[2]? d=1", True),
        ("__torch__.torch.classes.quantized.LinearPackedParamsBase a,\n int b", True),
        ("int a=1, int b", False),
        ("int a,", False),
        ("int in", False),
        ("int a=true", False),
        ("int[] a=1", False),
        ("int[2] a=1.5", False),
        ("int[2]? a=[1, 2]", False),
        ("int[2][] a", False),
        ("Tensor a=1", False),
        ("Tensor[] a=[]", False),
        ("SymBool a=False", False),
        ("int a=9223372036854775808", False),
        ("int a=" + "9" * 4500, False),
        ("(" * 2000 + "int" + ")" * 2000 + " a", False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_the_verdict_on_a_string_is_that_of_torch_2_13(arguments, is_taken):
    assert (not parse_jit_schema(f"prim::f({arguments}) -> Tensor").problems) == is_taken


def test_an_overload_that_only_the_jit_has_must_match_too():
    operators = "- func: size.int(Tensor self, int dim) -> int\n"
    assert findings_of('"aten::size(Tensor self) -> int[]"', operators) == []
    assert findings_of('"aten::size(Tensor input) -> int[]"', operators)[0].rule == "mapping-mismatch"


@pytest.mark.parametrize(
    ("above", "below", "is_defined"),
    [
        ("from shapes import *", "", True),
        ("from shapes import g as f", "", True),
        ("f = make()", "", True),
        ("import shapes", "", False),
        ("", "def f(self: list[int]):\n    return [1]", False),
    ],
)
def test_a_function_is_bound_before_its_mapping(above, below, is_defined):
    text = f'{above}\nadd_shape_compute_mapping("{PAD}", f)\n{below}\n'
    errors = [each for each in brief(findings_in(text, name=PYTHON, beside={YAML: OPERATORS})) if each[0] == "error"]
    assert errors == ([] if is_defined else [("error", "undefined-shape-function", "f")])


def test_a_call_without_its_function_is_an_error():
    found = findings_in(f'add_shape_compute_mapping("{PAD}")\n', name=PYTHON, beside={YAML: OPERATORS})
    assert brief(found) == [("error", "undefined-shape-function", "add_shape_compute_mapping")]


def test_a_shipped_file_has_one_wrong_mapping_at_most(version):
    snapshot = Workspace(Settings(), RULES).snapshot(torch_tree(version) / SHAPES)
    found = [each for each in brief(Checker().findings(snapshot)) if each[1].startswith(("mapping", "undefined-shape"))]
    has_it = '"_batch_norm_with_update(' in snapshot.document.text
    assert [word for severity, _, word in found if severity == "error"] == ["_batch_norm_with_update"] * has_it
    assert {word for severity, _, word in found if severity == "warning"} - {"_native_batch_norm_legit.no_stats"} == {
        "rsub.Tensor"
    }


@pytest.mark.parametrize(
    ("call", "span"),
    [
        ("add_shape_compute_mapping(SCHEMA, same())", "add_shape_compute_mapping"),
        ("add_shape_compute_mapping(SCHEMA, 'same')", "add_shape_compute_mapping"),
        ("add_shape_compute_mapping(same, SCHEMA)", "add_shape_compute_mapping"),
        ("add_shape_compute_maping(SCHEMA, same)", "add_shape_compute_maping"),
    ],
)
def test_a_mistake_in_the_call_itself(call, span):
    text = "def same(self: list[int]):\n    return [1]\n" + call.replace(
        "SCHEMA", '"aten::pad(Tensor self, Scalar by) -> Tensor"'
    )
    errors = [each[2] for each in brief(findings_in(text, name=PYTHON, beside={YAML: OPERATORS})) if each[0] == "error"]
    assert errors == [span]


def test_a_bare_return_gives_no_shape():
    text = 'def f(self: list[int]):\n    if len(self) > 0:\n        return [1]\n    return\nadd_shape_compute_mapping("aten::pad.Scalar(Tensor self, Scalar by) -> Tensor", f)'
    assert brief(findings_in(text, name=PYTHON, beside={YAML: OPERATORS})) == [
        ("warning", "shape-missing-return", "return")
    ]


@pytest.mark.parametrize(
    ("default", "fits"),
    [("0" * 4500 + "1", True), (str(-(2**63)), True), (str(2**63), False), ("9" * 4500, False)],
    ids=["zeros", "smallest", "too large", "far too large"],
)
def test_an_integer_default_has_64_bits(default, fits):
    assert (parse_jit_schema(f"aten::f(int a={default}) -> Tensor").problems == []) == fits


@pytest.mark.parametrize(("arguments", "has_fix"), [("Tensor self", True), ("Tensor self, bool some", False)])
def test_a_mapping_is_not_rewritten_to_an_operator_that_is_merely_spelt_alike(arguments, has_fix):
    text = f'def f(a: list[int]):\n    return [1]\nadd_shape_compute_mapping("aten::qr({arguments}) -> Tensor", f)\n'
    (found,) = findings_in(text, name=PYTHON, beside={YAML: "- func: sqrt(Tensor self) -> Tensor\n"})
    assert (found.rule, found.fix is not None) == ("mapping-unknown-operator", has_fix)
