import pytest

from shape_lsp.model.compatibility import backward_break, forward_break
from shape_lsp.syntax.schema.parser import parse_schema

OUT = "*, Tensor(a!) out"
#: The old and new arguments, part of the reason for a backward break, and whether it is forward compatible.
ARGUMENTS = [
    (f"int a, {OUT}", "int a, *, int b=0, Tensor(a!) out", None, True),
    ("int a", "int a, int[2] b=1", None, False),
    ("int a", "int a, int? b", "`b` has no default", False),
    ("int a=0", "int b=0, int a=0", "`b` comes before `a`", False),
    ("int a, int b", "int a", "`b` is gone", True),
    ("int a, int b", "int b", "`a` is gone", False),
    ("int a, int b", "int b, int a", "in the place of `a`", False),
    ("int a", "int b", "`a` is now called `b`", False),
    ("int a", "int a=1", None, False),
    ("int a=1", "int a", "lost its default", False),
    ("int a=1", "int a=2", "was `1` and is now `2`", False),
    ("int a", "Scalar? a", None, False),
    ("int? a", "int a", "was `int?`", True),
    ("bool a", "Scalar a", "was `bool`", False),
    ("int[] a", "Scalar[] a", "was `int[]`", False),
    ("int[2] a", "int[] a", "was `int[2]`", False),
    ("int[2] a=1, int b=Mean, float c=1", "SymInt[2] a=[1,1], Layout b=1, float c=1.0", None, True),
    ("Scalar a=1", "Scalar a=1.0", "default of `a`", False),
    ("float a=1", "float? a=1", "another kind of value", False),
    ("int a", "*, int a", "keyword-only", False),
    ("*, int a", "int a", None, True),
    ("Tensor a", "Tensor(a!) a", "now writes to `a`", False),
    ("Tensor(a) a", "Tensor(b) a", "is now `Tensor(b)`", False),
    ("int a", f"int a, {OUT}", None, False),
]
RESULTS = [
    ("Scalar", "int", None, True),
    ("int", "Scalar", "the result was `int`", True),
    ("(Tensor a, Tensor b)", "(Tensor a, Tensor c)", "result 2", True),
    ("Tensor", "(Tensor, Tensor)", "from 1 to 2", False),
]
CHANGES = [(f"f({old}) -> ()", f"f({new}) -> ()", *rest) for old, new, *rest in ARGUMENTS]
CHANGES += [(f"f() -> {old}", f"f() -> {new}", *rest) for old, new, *rest in RESULTS]


@pytest.mark.parametrize(("old", "new", "reason", "is_forward_compatible"), CHANGES)
def test_the_verdict_in_both_directions(old, new, reason, is_forward_compatible):
    old, new = parse_schema(old), parse_schema(new)
    found = backward_break(old, new)
    assert reason in found.reason if reason else found is None
    assert (forward_break(old, new) is None) == is_forward_compatible
