"""The code action that writes a missing fake."""

import pytest

from tests.support.checking import brief, findings_in
from tests.support.python_functions import WITHOUT_FAKE, added_fake

CPP = (
    'TORCH_LIBRARY(mylib, m) {\n  m.def("old(Tensor x) -> Tensor");\n  m.def("$0op(Tensor x, int n=2) -> Tensor");\n}\n'
)
FAKES = """\
import torch
from torch.library import impl_abstract

if hasattr(torch.ops.mylib, "old"):
    @impl_abstract("mylib::old")
    def _(x):
        return torch.empty_like(x)
"""


@pytest.mark.parametrize("text", WITHOUT_FAKE)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_new_fake_has_no_finding(text, line_end):
    after, revealed = added_fake({"ops.py": text.replace("\n", line_end)})
    assert brief(findings_in(after, name="ops.py")) == []
    assert revealed.startswith("return ")
    assert after.count("\n") == after.count(line_end)
    assert added_fake({"ops.py": after.replace("mylib::op", "mylib::$0op", 1)}) is None


def test_it_follows_a_custom_op():
    after, _ = added_fake({"ops.py": WITHOUT_FAKE[0]})
    assert "\n\n\n@op.register_fake\ndef _op_fake(x: Tensor, n: Optional[int] = None) -> Tensor:\n" in after


def test_for_cpp_it_joins_the_other_fakes_in_their_style():
    after, _ = added_fake({"ops.cpp": CPP, "fakes.py": FAKES})
    assert 'if hasattr(torch.ops.mylib, "op"):\n    @impl_abstract("mylib::op")\n    def _(x, n=2):\n' in after


def test_for_cpp_it_needs_a_file_with_fakes():
    assert added_fake({"ops.cpp": CPP}) is None
