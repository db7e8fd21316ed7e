"""What all kinds of YAML file share: the fixes for mistakes, and the limits."""

import pytest

from shape_lsp.limits import MAX_ENTRIES, MAX_OVERLOADS
from tests.formats.project import FILES
from tests.formats.support import BACKEND, DERIVATIVES, EXECUTORCH, findings_of
from tests.support.checking import YAML, findings_in

ENTRY = "- func: f(Tensor self) -> Tensor\n"
PART = "- name: part(Tensor(a) self, SymInt start) -> Tensor(a)\n"
HEAD = "backend: XLA\ncpp_namespace: demo\n"


def fixed(finding):
    return finding.fix and finding.location.document.edited(finding.fix.edits).text


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        ("  tags: [core", "  tags: [core]"),
        ("  tags: [core, pointwise  # why\n  variants: method\n", "  tags: [core, pointwise]  # why\n  variants: method\n"),
        ("  dispatch: {CPU: k\n\n- func: g() -> ()\n", "  dispatch: {CPU: k}\n\n- func: g() -> ()\n"),
        ("  tags: [core,\n    pointwise\n", None),
        ("  tags: [core}\n", None),
    ],
)  # fmt: skip
def test_a_bracket_is_closed_where_its_items_plainly_end(broken, whole, line_end):
    [finding] = findings_in((ENTRY + broken).replace("\n", line_end))
    assert "not closed" in finding.message
    assert fixed(finding) == (whole and (ENTRY + whole).replace("\n", line_end))


@pytest.mark.parametrize(
    ("name", "broken", "whole"),
    [
        (BACKEND, HEAD + "supported: [peaks\nsymint: []\n", HEAD + "supported: [peaks]\nsymint: []\n"),
        (DERIVATIVES, PART + "  // why\n  self: grad\n", PART + "  # why\n  self: grad\n"),
        (EXECUTORCH, "- op: gain.out\nop: peaks.values\n", "- op: gain.out\n- op: peaks.values\n"),
    ],
)
def test_a_mistake_in_a_other_file_file_has_its_fix(name, broken, whole):
    [finding] = findings_of(name, broken, FILES[YAML])
    assert fixed(finding) == whole


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (DERIVATIVES, PART + "  self: " + "[" * 200),
        (DERIVATIVES, PART * (MAX_OVERLOADS + 1)),
        (BACKEND, HEAD + "supported: " + "[" * 200),
        (EXECUTORCH, "- op: gain.out\n  kernels: " + "[" * 200),
        (EXECUTORCH, "- op: gain.out\n" * (MAX_ENTRIES + 5)),
    ],
    ids=["deep derivative", "many namesakes", "deep backend", "deep kernels", "many entries"],
)
def test_a_other_file_file_past_a_limit_does_not_pass_for_clean(name, text):
    assert [each.rule for each in findings_of(name, text, FILES[YAML])] == ["limit-exceeded"]
