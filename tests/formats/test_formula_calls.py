"""The calls in derivative formulas, as references to operators."""

import pytest

from shape_lsp.model.symbols import OperatorId
from tests.support.checking import FOLDER, YAML, underlined, workspace_of

OPERATORS = """\
- func: f(Tensor self, Scalar alpha) -> Tensor
- func: pad(Tensor self, SymInt width, int mode=0) -> Tensor
  variants: function, method
- func: pad.out(Tensor self, SymInt width, int mode=0, *, Tensor(a!) out) -> Tensor(a!)
- func: pad.both(Tensor self, SymInt left, SymInt right, int mode) -> Tensor
- func: log(Tensor self) -> Tensor
  variants: function, method
"""


def calls(formula, name="pad", header=""):
    """Each call, with what a rename to `new` makes of it."""
    derivatives = f"- name: f(Tensor self, Scalar alpha) -> Tensor\n  self: {formula}\n"
    files = {YAML: OPERATORS, "derivatives.yaml": derivatives, "FunctionsManual.h": header}
    project = workspace_of(files).snapshot(FOLDER / YAML).project
    declaration = project.operators.declarations_named(name)[0]
    new = OperatorId("aten", "new", "")
    return [
        (underlined(each.location), *(text for _, text in each.renamed(declaration.id, new)))
        for each in project.index.references_to(declaration)
        if each.kind == "formula"
    ]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("pad(grad, 1)", [("pad", "new")]),
        ("at::pad_symint(grad, g(1, 2, 3), std::array<int, 2>{1, 2})", [("pad_symint", "new_symint")]),
        ("grad.pad(1).pad(1, 2)", [("pad", "new"), ("pad", "new")]),
        ("at::pad_symint_out(self, grad, 1)", [("pad_symint_out", "new_symint_out")]),
        ("pad(grad, 1, 2, 3)", [("pad",)]),
        ('at::native::pad(grad, 1) + g("pad(1)", pad) /* pad(grad, 1) */ + alpha.pad(1)', []),
    ],
)
def test_a_rename_follows_the_calls_that_can_only_mean_its_family(formula, expected):
    assert calls(formula) == expected


def test_a_helper_of_the_same_name_takes_a_call_or_makes_it_unclear():
    header = "namespace a {\nTensor pad(const Tensor& t);\ninline Tensor pad(Tensor t, std::map<A, B> m) { g(); }\n}"
    assert calls("pad(grad)", header=header) == []
    assert calls("pad(grad, 1)", header=header) == [("pad",)]
    assert calls("at::pad(grad, 1) + pad(grad, 1, 2)", header=header) == [("pad", "new")] * 2


def test_a_member_that_other_classes_have_is_renamed_only_on_a_tensor():
    assert calls("self.pad(1).log() + helper(alpha).log()", "log") == [("log", "new"), ("log",)]
