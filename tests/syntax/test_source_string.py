import ast

import pytest

from shape_lsp.syntax.cpp.strings import cpp_string, tokens_of
from shape_lsp.syntax.python import python_string
from shape_lsp.syntax.yaml.nodes import Scalar
from shape_lsp.text import Edit, Span


def in_python(text):
    return python_string(text, Span(0, len(text)), ast.literal_eval(text))


def in_cpp(text):
    return cpp_string(text, next(tokens_of(text)))


@pytest.mark.parametrize(
    ("string", "written"),
    [
        (in_python('"abcd"'), "bc"),
        (in_python("'ab' r'cd'"), "b' r'c"),
        (in_python(r'"a\"\nd"'), r"\"\n"),
        (in_python(r'"a\x62cd"'), r'"a\x62cd"'),
        (in_cpp('"ab" /**/ R"(cd)"'), 'b" /**/ R"(c'),
        (in_cpp(r'"\tb\\d"'), r"b\\"),
    ],
)
def test_a_part_is_located_or_else_the_whole_string(string, written):
    assert string.locate(Span(1, 3)).of(string.source) == written


def test_an_empty_part_stays_empty_and_one_outside_is_the_whole_string():
    string = in_cpp('"a" "b"')
    assert [string.locate(Span(at, at)) for at in range(4)] == [(1, 1), (5, 5), (6, 6), (0, 7)]


def test_a_folded_yaml_scalar_is_located():
    source = "key: >-\n  ab\n  cd"
    scalar = Scalar(5, len(source), "ab cd", "str", source)
    assert scalar.locate(Span(1, 4)).of(source) == "b\n  c"
    assert scalar.locate(Span(5, 5)) == (len(source), len(source))


@pytest.mark.parametrize("read", [in_python, in_cpp])
def test_edits_keep_adjacent_literals_apart(read):
    string = read('"ab" "cd"')
    assert string.edits(Span(1, 3), "x") == [Edit(Span(2, 3), "x"), Edit(Span(6, 7), "")]
    assert string.edits(Span(2, 2), "'") == [Edit(Span(3, 3), "'")]


@pytest.mark.parametrize("text", ['"', "'", "\\", "\n"])
def test_a_text_that_might_need_an_escape_gets_no_edits(text):
    assert in_python("'ab'").edits(Span(0, 1), text) == []
