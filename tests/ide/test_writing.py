import random

import pytest

from shape_lsp.ide.actions import actions
from shape_lsp.ide.completion import completions
from shape_lsp.ide.refactoring.propagate import update_the_rest
from shape_lsp.ide.refactoring.rename import rename
from shape_lsp.ide.signature_help import signature_help
from shape_lsp.rules.checker import Checker
from shape_lsp.text import Edit, Span
from tests.support.checking import PYTHON, YAML, brief, cursor_in, findings_in
from tests.support.mutations import related_entries
from tests.support.torch_sources import OPERATORS, torchgen_verdicts

OTHERS = """\
- func: g.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
- func: g.Scalar_out(Tensor self, Scalar by, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
"""
ENTRY = "- func: g.Scalar(Tensor self, Scalar by) -> Tensor\n"


def labels(text):
    return [each.label for each in completions(*cursor_in({YAML: OTHERS + text}))]


@pytest.mark.parametrize(
    ("text", "offered", "withheld"),
    [
        (ENTRY + "  tags: core\n  dis$0\n  variants: method\n", "dispatch", "variants"),
        (ENTRY + "  dispatch:\n    CPU: k\n    MPS, $0", "CUDA", "CPU"),
        (ENTRY + "  dispatch:\n    CUDA: $0\n", "g_cuda", "CPU"),
        (ENTRY + "  tags: [core, $0\n", "pointwise", "core"),
        (ENTRY + "  tags:\n  - $0\n", "pointwise", "dispatch"),
        (ENTRY + "  variants: function, $0", "method", "function"),
        ("- func: h_.dim(Tensor(a!) self) -> Tensor(a!)\n  autogen: h.dim, $0", "h.dim_out", "h.dim"),
        ("- func: h(Tensor self, Sy$0", "SymInt", "Dimname"),
        ("- func: h(Tensor self) -> (Tensor, $0", "Tensor", "True"),
        ("- func: h(Tensor(a!) self, Tensor($0", "b!", "a!"),
        ("- func: h(Tensor(c!) self) -> Tensor($0", "c!", "a!"),
        ("- func: h(Tensor self, bool? keep=$0", "None", "0"),
        ("- func: h(Tensor self, int[] dims=$0) -> Tensor", "[]", "0"),
        ("- $0", "- structured family", "dispatch"),
    ],
)
def test_completion_suits_the_place(text, offered, withheld):
    assert offered in labels(text)
    assert withheld not in labels(text)


@pytest.mark.parametrize(
    "text",
    [
        ENTRY + "  # dis$0",
        "- func: h(Tensor se$0",
        "- func: h$0",
        ENTRY + "  dispatch:\n    CUDA:$0",
        ENTRY + "  variants: function,$0",
        ENTRY + "  tags: core, $0",
        "- fu$0nc: h() -> ()",
    ],
)
def test_nothing_is_offered_for_comments_and_new_names(text):
    assert labels(text) == []


def test_the_delegate_with_the_same_signature_comes_first():
    assert labels(ENTRY + "  structured_delegate: $0") == ["g.Scalar_out", "g.out"]


def test_the_snippet_is_a_valid_family():
    snippet = completions(*cursor_in({YAML: "$0"}))[1].text
    assert brief(findings_in(snippet.replace("${1:name}", "glow").replace("$2", ", int n"))) == []


def test_a_mapping_string_completes_to_a_whole_schema():
    snapshot, offset = cursor_in({YAML: ENTRY, PYTHON: 'add_shape_compute_mapping(\n    "aten::g$0", f'})
    (proposal,) = completions(snapshot, offset)
    assert snapshot.document.edited([Edit(proposal.span, proposal.text)]).text.endswith(f'"aten::{ENTRY[8:-1]}", f')


def test_a_completed_mapping_has_no_double_quote_inside():
    operators = '- func: g(Tensor self, str how="a") -> Tensor\n'
    (proposal,) = completions(*cursor_in({YAML: operators, PYTHON: 'add_shape_compute_mapping("aten:$0", f)'}))
    assert proposal.text == "aten::g(Tensor self, str how='a') -> Tensor"


def test_signature_help_ends_with_the_arguments():
    assert signature_help(*cursor_in({YAML: OTHERS + "- func: g(Tensor self) -> (Tensor, $0"})) is None


def test_signature_help_follows_the_variant_that_is_being_repeated():
    found = signature_help(*cursor_in({YAML: OTHERS + "- func: g_(Tensor(a!) self, Scalar by, $0"}))
    assert (found.schemas[found.active_schema].name.text, found.active_argument) == ("g.Scalar_out", 2)


def after_action(files, title):
    """The text of the one file that the action changes, or None if it is not offered."""
    snapshot, offset = cursor_in(files)
    offered = [
        each.change
        for each in actions(snapshot, Checker().findings(snapshot), Span(offset, offset))
        if each.change.title == title
    ]
    return next((document.edited(edits).text for change in offered for document, edits in change.edits.items()), None)


def test_ignore_here_silences_the_finding():
    text = after_action(
        {YAML: "- func: a() -> ()\n- func: f() -> ()\n  variants: meth$0d\n"}, "Ignore `invalid-variants` here"
    )
    assert text == "- func: a() -> ()\n# shape-lsp: ignore[invalid-variants]\n- func: f() -> ()\n  variants: methd\n"
    assert brief(findings_in(text)) == []


@pytest.mark.parametrize(
    ("name", "text", "rule"),
    [
        ("xla_functions.yaml", "backend: XLA\ncpp_namespace: a\nsupported:\n- g.out\nex$0tra: 1\n", "unknown-key"),
        ("npu_functions.yaml", "backend: NPU\ncpp_namespace: a\nsupported:\n  - func: g.out\n  - no$0ne\n", "unknown-operator"),
        ("derivatives.yaml", "  - name: no$0ne(Tensor self) -> Tensor\n    self: grad\n", "unknown-operator"),
    ],
)  # fmt: skip
def test_ignore_here_finds_the_entry_in_each_kind_of_file(name, text, rule):
    beside = {YAML: OTHERS}
    ignored = after_action({**beside, name: text}, f"Ignore `{rule}` here")
    assert brief(findings_in(ignored, name=name, beside=beside)) == []


def test_ignore_here_leaves_a_bom_in_front():
    text = after_action({YAML: "\ufeff- func: f(int6$04_t n) -> ()\n"}, "Ignore `legacy-type` here")
    assert text.startswith("\ufeff# shape-lsp")


@pytest.mark.parametrize("title", ["Add the in-place variant", "Add the out variant"])
def test_torchgen_accepts_the_variants_added_to_real_entries(torch_213, title):
    sets = random.Random(4).sample(related_entries((torch_213 / OPERATORS).read_text("utf-8")), 200)
    texts = [
        text
        for entries in sets
        if (text := after_action({YAML: "\n".join(entries).replace("func: ", "func: $0", 1)}, title))
    ]
    assert len(texts) > 30
    assert [
        (text, verdict) for text, verdict in zip(texts, torchgen_verdicts(torch_213, texts), strict=True) if verdict
    ] == []


def test_a_new_shape_function_is_mapped_and_has_no_error():
    operators = "- func: max.$0at(Tensor self, Tensor? w, SymInt[2] k, Scalar s, *, str mode='a') -> (Tensor, Tensor)\n"
    text = after_action({YAML: operators, PYTHON: "import math\n"}, "Add a shape function")
    assert "def max_at(self: list[int], w: Optional[list[int]], k: list[int], s: Any, mode: str):" in text
    found = findings_in(text, name=PYTHON, beside={YAML: operators.replace("$0", "")})
    assert [each for each in brief(found) if each[0] != "hint"] == []
    assert after_action({YAML: operators, PYTHON: text}, "Add a shape function") is None


def test_bernoulli_keeps_its_implied_default(torch_213):
    plain = "- func: bernoulli.p(Tensor self, float p) -> Tensor\n"
    family = "- func: bernoulli_.$0float(Tensor(a!) self, float p=0.5, int n=1) -> Tensor(a!)\n" + plain
    derivatives = "- name: bernoulli_.float(Tensor(a!) self, float p=0.5) -> Tensor(a!)\n  self: grad\n"
    change = update_the_rest(*cursor_in({YAML: family, "derivatives.yaml": derivatives}))
    (text,) = [document.edited(edits).text for document, edits in change.edits.items() if document.path.name == YAML]
    assert text.endswith(plain.replace("float p", "float p, int n=1"))
    written = plain.replace("float p", "float p=0.5")
    assert brief(findings_in(written)) == [("error", "invalid-default", "=0.5")]
    assert torchgen_verdicts(torch_213, [written])[0]


def test_a_rename_reaches_the_rows_of_a_hand_written_table():
    table = 'static const OperatorMap<std::string> table{\n  {"aten::g.Scalar(Tensor self, "\n   "Scalar by) -> Tensor", "unary"},\n};\n'
    files = {YAML: ENTRY.replace("by", "b$0y"), "symbolic_shape_registry_util.cpp": table}
    edited = [document.edited(edits).text for document, edits in rename(*cursor_in(files), "step").edits.items()]
    assert edited == [ENTRY.replace("by", "step"), table.replace("by", "step")]
