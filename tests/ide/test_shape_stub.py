import pytest

from shape_lsp.ide.shape_stub import shape_stub
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.rules.checker import Checker
from shape_lsp.text import Document
from tests.support.checking import FOLDER, PYTHON, YAML, brief, cursor_in, findings_in, workspace_of
from tests.support.torch_sources import OPERATORS


def with_stub(schema, python):
    """The shape file after the stub is added, which must have no error or warning."""
    snapshot, offset = cursor_in({YAML: f"- func: $0{schema}\n", PYTHON: python})
    ((document, edits),) = shape_stub(snapshot.project, snapshot.symbol_at(offset).subject).edits.items()
    text = document.edited(edits).text
    findings = findings_in(text, name=PYTHON, beside={YAML: snapshot.document.text})
    assert [each for each in brief(findings) if each[0] != "hint"] == []
    return text


def test_a_string_default_gets_the_quotes_that_the_generator_can_copy():
    assert "str mode='a'" in with_stub('pad(Tensor self, str mode="a") -> Tensor', "import math\n")


def test_it_takes_no_name_that_the_file_binds():
    assert "def number_shape(" in with_stub("number(Tensor self) -> Tensor", "number = int\n")


def test_it_imports_only_what_is_missing():
    text = with_stub("pad(Tensor self, int? by, Scalar value) -> Tensor", "from typing import (\n    Any,\n)\n")
    assert "\nfrom typing import Optional\n" in text


def stub_text(project, declaration):
    change = shape_stub(project, declaration)
    if change is None:
        return None
    ((document, edits),) = change.edits.items()
    text = document.edited(edits).text
    assert change.reveal[0] is document
    assert text[: change.reveal[1].start].endswith("def ") and text[change.reveal[1].end] == "("
    return text


def stubs_for_real_operators(tree, python):
    """The snapshot of the shape file, and its text with each stub."""
    snapshot = workspace_of({YAML: (tree / OPERATORS).read_text("utf-8"), PYTHON: python}).snapshot(FOLDER / PYTHON)
    file = snapshot.project.operators
    operators = filter(None, map(file.operator_of, file.entries))
    texts = (stub_text(snapshot.project, NativeDeclaration(file, each)) for each in operators)
    return snapshot, list(filter(None, texts))


def test_the_stub_of_every_real_operator_passes_the_checks(torch_213):
    snapshot, texts = stubs_for_real_operators(torch_213, "import math\n")
    assert len(texts) > 2000
    for start in range(0, len(texts), 300):
        text = "".join(texts[start : start + 300])
        findings = Checker().findings(snapshot.edited(Document(FOLDER / PYTHON, text)))
        assert [each for each in brief(findings) if each[0] != "hint"] == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_it_is_written_and_placed_as_the_file_does(line_end):
    before = """\
from typing import List

def same(self: List[int]):
  return list(self)  # a copy

shapes.add_shape_compute_mapping('prim::Same(Tensor self) -> Tensor', same)  # last

print("done")
"""
    after = """\
from typing import List, Optional

def same(self: List[int]):
  return list(self)  # a copy


def f(self: List[int], n: Optional[int]):
  # TODO: compute the shape of the result.
  return list(self)

shapes.add_shape_compute_mapping('prim::Same(Tensor self) -> Tensor', same)  # last
shapes.add_shape_compute_mapping('aten::f(Tensor self, int? n) -> Tensor', f)

print("done")
"""
    files = {YAML: "- func: f(Tensor self, int? n) -> Tensor\n", PYTHON: before.replace("\n", line_end)}
    snapshot = workspace_of(files).snapshot(FOLDER / YAML)
    assert stub_text(snapshot.project, snapshot.symbol_at(8).subject) == after.replace("\n", line_end)


@pytest.mark.parametrize(
    "python", ["", "\n", "\ufeff", "# note", "import math  ", '"""Doc."""', "x = 1; y = 2", "from typing import Any"]
)
def test_it_fits_a_nearly_empty_file(python):
    assert "import" in with_stub("f(Tensor self, int? list) -> Tensor", python)


@pytest.mark.parametrize(
    "stale",
    [
        "aten::f(Tensor self) -> Tensor",
        "aten::f(Tensor self, float k) -> Tensor",
        "f(Tensor self, int k) -> Tensor",
        "aten::f(Tensor self, int k -> Tensor",
    ],
)
def test_an_operator_with_a_stale_mapping_gets_no_second_function(stale):
    python = f'def f(self: list[int]):\n    return [1]\nadd_shape_compute_mapping("{stale}", f)\n'
    operators = "- func: f(Tensor self, int k) -> Tensor\n- func: f.by(Tensor self, Tensor a, Tensor b) -> Tensor\n"
    for name, is_offered in ("f(", False), ("f.by", True):
        snapshot, offset = cursor_in({YAML: operators.replace(name, "$0" + name), PYTHON: python})
        assert bool(shape_stub(snapshot.project, snapshot.symbol_at(offset).subject)) is is_offered
