import random
from pathlib import Path

import pytest

from shape_lsp.text import Document, Position, Span


def document(text):
    return Document(Path("file"), text)


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 6), ("utf-16", 3), ("utf-32", 2)])
def test_columns_follow_the_encoding(encoding, column):
    text = document("a\r\né😀x")
    assert text.position(5, encoding) == (1, column)
    assert text.offset(Position(1, column), encoding) == 5


def test_only_cr_and_lf_end_lines():
    assert document("a\fb\u2028c\rd").position(6) == (1, 0)


def test_positions_past_the_end_are_clamped():
    text = document("ab\r\ncd")
    assert text.offset(Position(0, 99)) == 2
    assert text.offset(Position(9, 0)) == 6


def test_an_edited_document_has_the_lines_of_a_fresh_one():
    chance = random.Random(1)
    text = document("")
    for _ in range(3000):
        span = Span(*sorted(chance.randint(0, len(text.text)) for _ in range(2)))
        text = text.replaced(span, "".join(chance.choices("a\r\n", k=chance.randint(0, 6))))
        offsets = range(len(text.text) + 1)
        assert [text.position(at) for at in offsets] == [document(text.text).position(at) for at in offsets]
