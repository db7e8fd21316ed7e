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


def test_lines_and_counts_follow_edits_of_a_long_text():
    chance, document = random.Random(2), Document(Path(), "ab\nc\r\n" * 700)
    for _ in range(300):
        document.count("ab")
        start = chance.randint(0, len(document.text))
        span = Span(start, min(start + chance.choice([0, 1, 3, 900]), len(document.text)))
        document = document.replaced(span, chance.choice(["", "a", "b", "\r", "\n", "ab\n" * 150]))
        fresh = Document(Path(), document.text)
        assert list(document._line_starts) == list(fresh._line_starts)
        assert (document.count("ab"), document.line_of(start)) == (fresh.count("ab"), fresh.line_of(start))
