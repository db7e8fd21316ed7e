"""The examples of the rules for custom operators in Python, against the real torch."""

from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.documentation import documentation_of, is_custom_python
from tests.formats.python_registrations import ACCEPTED, HEAD, REFUSED
from tests.support.checking import findings_in
from tests.support.python_operators import IMPORTS, import_errors


def test_torch_refuses_the_examples_with_errors_and_takes_the_good_ones(torch_python, tmp_path):
    examples = {
        (name, title): IMPORTS + text
        for name, rule in RULES.items()
        for title, text in documentation_of(rule).examples.items()
        if title in ("Bad", "Good") and is_custom_python(text)
    }
    errors = dict(zip(examples, import_errors(torch_python, tmp_path, [*examples.values()]), strict=True))
    assert {key: error for key, error in errors.items() if key[1] == "Good" and error} == {}
    with_errors = [
        key
        for key, text in examples.items()
        if any(each.severity == "error" for each in findings_in(text, name="ops.py"))
    ]
    assert [key for key in with_errors if not errors[key]] == []


def test_torch_refuses_the_registrations_that_we_do(torch_python, tmp_path):
    texts = [text for text, *_ in REFUSED + ACCEPTED]
    errors = import_errors(torch_python, tmp_path, [HEAD + each for each in texts])
    assert [text for text, error in zip(texts, errors, strict=True) if error] == [text for text, *_ in REFUSED]
