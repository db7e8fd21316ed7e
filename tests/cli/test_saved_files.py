"""Each kind of file, saved in the ways that people save files, gives the findings of the clean one."""

import json

import pytest

from tests.ide.test_every_position import FILES
from tests.support.checking import shape_lsp, write_files

SAVED = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no last newline": lambda text: text.rstrip("\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}
MISTAKES = {
    "hop\n": "hop\n  slef: grad\n",
    "- peaks\n": "- peeks\n",
    "op: frames.out": "op: frame.out",
    'knee=1) -> Tensor", "': 'kne=1) -> Tensor", "',
}


def with_mistakes(text):
    for old, new in MISTAKES.items():
        text = text.replace(old, new)
    return text


def findings(folder, save):
    files = {name: save(with_mistakes(text)).encode() for name, text in FILES.items()}
    return json.loads(shape_lsp("check", "--output-format", "json", cwd=write_files(folder, files)).stdout)


@pytest.mark.parametrize("way", SAVED)
def test_the_findings_and_their_positions_are_the_same(tmp_path, way):
    clean = findings(tmp_path / "clean", str)
    assert {finding["path"] for finding in clean} == set(FILES)
    assert findings(tmp_path / "saved é", SAVED[way]) == clean


@pytest.mark.parametrize("name", FILES)
def test_text_outside_ascii_moves_no_finding(tmp_path, name):
    """U+2028 ends a line for YAML and for `str.splitlines`, but not for an editor."""
    comment = "// é😀\u2028// é\n" if name.endswith(".cpp") else "# é😀\u2028# é\n"

    def places(first_line):
        files = {**FILES, name: first_line + with_mistakes(FILES[name])}
        run = shape_lsp("check", "--output-format", "json", name, cwd=write_files(tmp_path, files))
        return json.loads(run.stdout)

    plain = places(comment.encode("ascii", "ignore").decode())
    assert plain and places(comment) == plain


@pytest.mark.parametrize("name", FILES)
def test_a_merge_conflict_is_named_once_and_not_fixed(tmp_path, name):
    side = with_mistakes(FILES[name])
    text = f"<<<<<<< HEAD\n{side}=======\n{side}>>>>>>> theirs\n"
    write_files(tmp_path, {**FILES, name: text})
    run = shape_lsp("check", "--fix", "--unsafe-fixes", "--output-format", "json", name, cwd=tmp_path)
    assert [(each["rule"], each["line"]) for each in json.loads(run.stdout)] == [("merge-conflict", 1)]
    assert (tmp_path / name).read_text("utf-8") == text
