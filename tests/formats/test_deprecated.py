"""deprecated.yaml."""

from shape_lsp.ide.refactoring.rename import rename
from tests.formats.support import changed
from tests.support.checking import YAML, cursor_in

DEPRECATED = "deprecated.yaml"
OPERATORS = """\
- func: gain(Tensor self, Scalar factor) -> Tensor
- func: gain.out(Tensor self, Scalar factor, *, Tensor(a!) out) -> Tensor(a!)
- func: gain.int(Tensor self, int steps) -> Tensor
"""
CALLS = """\
- name: gain(Scalar factor, Tensor self) -> Tensor
  aten: gain(self, factor)
- name: gain(Scalar factor, Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  aten: gain_out(out, self, factor)
- name: gain(int steps, Tensor self) -> Tensor
  aten: gain(self, steps)
"""


def test_a_rename_follows_the_calls_that_fit_the_renamed_overloads():
    files = {YAML: OPERATORS.replace("gain", "g$0ain", 1), DEPRECATED: CALLS}
    assert changed(files, rename(*cursor_in(files), "boost"))[DEPRECATED] == CALLS.replace("gain", "boost", 4)
