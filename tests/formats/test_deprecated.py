"""deprecated.yaml."""

from shape_lsp.ide.refactoring.rename import rename
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.documentation import documentation_of
from tests.formats.support import changed, findings_of, verdicts
from tests.support.checking import YAML, brief, cursor_in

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


def test_the_examples():
    examples = documentation_of(RULES["deprecated-call"]).examples
    assert brief(findings_of(DEPRECATED, examples["Bad"], examples["Given"])) == [("error", "deprecated-call", "gain")]
    assert findings_of(DEPRECATED, examples["Good"], examples["Given"]) == []


def test_the_generator_refuses_exactly_the_files_with_one_error(torch_213):
    edits = [
        ("", ""),
        ("gain(self, steps)", "gain(self, 1)"),
        ("gain(self, steps)", "gain(self)"),
        ("gain(self, steps)", "gain(self, step)"),
        ("gain(self, steps)", "gain(self,steps)"),
        ("gain(self, steps)", "boost(self, steps)"),
        ("gain(self, steps)", "gain"),
        ("  aten: gain(self, steps)\n", ""),
        ("int steps", "float steps"),
        ("steps, Tensor self) -> Tensor", "steps, Tensor self) -> Tensor result"),
        ("gain_out(out, self, factor)", "gain_out(self, factor, out)"),
        (CALLS, CALLS + "".join(CALLS.splitlines(True)[4:])),
        (CALLS, "".join(CALLS.splitlines(True)[2:])),
    ]
    texts = [CALLS.replace(*edit) for edit in edits]
    refusals = verdicts(torch_213, "bindings", [(OPERATORS, text) for text in texts])
    assert [len(findings_of(DEPRECATED, text, OPERATORS)) for text in texts] == [int(bool(each)) for each in refusals]
