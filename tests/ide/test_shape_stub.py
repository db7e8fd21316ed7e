from shape_lsp.ide.shape_stub import shape_stub
from tests.support.checking import PYTHON, YAML, brief, cursor_in, findings_in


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
