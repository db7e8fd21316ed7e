import pytest

from tests.support.checking import PYTHON, YAML, brief, findings_in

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
