"""Each kind of file, saved in the ways that people save files, gives the findings of the clean one."""

import json

import pytest

from tests.ide.test_every_position import FILES
from tests.support.checking import shape_lsp, write_files

SAVED = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no last newline": lambda text: text.rstrip("\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}
MISTAKES = {
    "hop\n": "hop\n  slef: grad\n",
    "- peaks\n": "- peeks\n",
    "op: frames.out": "op: frame.out",
    'knee=1) -> Tensor", "': 'kne=1) -> Tensor", "',
}


def findings(folder, save):
    files = {}
    for name, text in FILES.items():
        for old, new in MISTAKES.items():
            text = text.replace(old, new)
        files[name] = save(text).encode()
    return json.loads(shape_lsp("check", "--output-format", "json", cwd=write_files(folder, files)).stdout)


@pytest.mark.parametrize("way", SAVED)
def test_the_findings_and_their_positions_are_the_same(tmp_path, way):
    clean = findings(tmp_path / "clean", str)
    assert {finding["path"] for finding in clean} == set(FILES)
    assert findings(tmp_path / "saved é", SAVED[way]) == clean
