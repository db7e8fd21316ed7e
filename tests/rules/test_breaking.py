import random
import subprocess

import pytest

from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.rules.documentation import documentation_of
from shape_lsp.text import Document
from shape_lsp.workspace.allow_list import SCRIPT
from shape_lsp.workspace.formats import OPERATORS_IN_CHECKOUT
from shape_lsp.workspace.heads import Heads
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import YAML, write_files
from tests.support.editor import start_editor

RULE = "breaking-change"
BLUR = "- func: blur(Tensor self, int radius=1) -> Tensor\n"
GLOW = "- func: glow(Tensor self) -> Tensor\n  dispatch:\n    CPU: glow\n  autogen: glow.out\n"
TINT = "- func: tint(Tensor self) -> Tensor\n  tags: core\n  dispatch:\n    CPU: tint\n"
OLD = BLUR + GLOW + "- func: warp(Tensor self) -> Tensor\n"


def commit(folder, files):
    write_files(folder, files)
    for command in ("init", "add .", "-c user.name=A -c user.email=a@example.org commit -m Change"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)


def editing(folder, old=OLD, name=YAML):
    """A function from the file's next text to its snapshot."""
    commit(folder, {name: old})
    workspace = Workspace(Settings(), RULES, base_of=Heads().base_of)

    def snapshot(text):
        workspace.open[folder / name] = Document(folder / name, text)
        return workspace.snapshot(folder / name)

    return snapshot


def breaks(snapshot):
    found = [each for each in Checker().findings(snapshot) if each.rule == RULE]
    return [(each.message.split("`")[1], each.location.span.of(snapshot.document.text)) for each in found]


def test_the_documented_examples(tmp_path):
    edit, examples = editing(tmp_path, BLUR), documentation_of(RULES[RULE]).examples
    [found] = Checker().findings(edit(examples["Bad"]))
    assert (found.rule, found.severity) == (RULE, "warning")
    assert "`wrap` comes before `radius`. Put it after" in found.message
    assert Checker().findings(edit(examples["Good"])) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("radius=1", "radius=2", [("blur", "int radius=2")]),
        ("blur", "smear", [("blur", "smear")]),
        (GLOW, "", [("glow.out", "warp"), ("glow", "warp")]),
        ("  autogen: glow.out\n", "", [("glow.out", "glow")]),
        ("glow(Tensor self", "glow(Tensor self, int n", [("glow", "int n"), ("glow.out", "glow.out")]),
        ("radius=1) -> Tensor", "radius=1, ", []),
        ("int radius", "in radius", []),
        ("radius=1", "radius=-", []),
        ("blur(Tensor self, int radius=1) -> Tensor", "", []),
        ("blur(Tensor self, int radius=1) -> Tensor", "bl", []),
        ("CPU: glow", "CPU: [", []),
        (BLUR + "- func: glow(Tensor self)", "- func: glow(Tensor self", [("blur", "glow")]),
        ("radius=1) -> Tensor", "radius=2) -> Tensor  # shape-lsp: ignore[breaking-change]", []),
    ],
)
def test_what_an_edit_breaks(tmp_path, old, new, expected):
    assert sorted(breaks(editing(tmp_path)(OLD.replace(old, new)))) == sorted(expected)


def test_checking_by_difference_gives_the_same(tmp_path):
    edit, checker, chance = editing(tmp_path), Checker(), random.Random(1)
    lines = [*OLD.splitlines(True), BLUR.replace("1", "2"), "- func: glow(\n", "- func: \n", "- func: warp() -> ()\n"]
    text = OLD.splitlines(True)
    for step in range(300):
        text = text if step % 6 else OLD.splitlines(True)
        start = chance.randrange(len(text) + 1)
        text[start : start + chance.randrange(2)] = chance.sample(lines, chance.randrange(2))
        snapshot = edit("".join(text))
        assert checker.findings(snapshot) == Checker(shortcuts=False).findings(snapshot)


@pytest.mark.parametrize(
    ("rows", "is_excused"),
    [
        ('("aten::ti", datetime.date(9999, 1, 1))', True),
        ('("aten::tint", datetime.date(2020, 1, 1))', False),
        ('("tint", datetime.date(9999, 1, 1), "Tensor self")', True),
        ('("tint", datetime.date(9999, 1, 1), "Scalar")', False),
        (
            '("(", date(9999, 1, 1)), ("(.*)*!", date(9999, 1, 1)), ("a", date(1, 99, 1)), ("t.*t", date(9999, 1, 1))',
            True,
        ),
        (f'("{".*" * 30}!", date(9999, 1, 1))', False),
        ('("tint", date(9999, 1, 1))]\nguarded = [torch.Tag.core', False),
        ("(((", False),
    ],
)
def test_the_allow_list(tmp_path, rows, is_excused):
    edit = editing(tmp_path, TINT + BLUR, OPERATORS_IN_CHECKOUT)
    write_files(tmp_path, {SCRIPT: f"raise SystemExit\nALLOW_LIST = [{rows}]\n"})
    assert breaks(edit(BLUR)) == ([] if is_excused else [("tint", "blur")])


@pytest.mark.parametrize(
    ("rows", "ending"),
    [
        ('("aten::tint(", date(9999, 1, 1))', "The pattern on line 2 is invalid, and excuses nothing."),
        ('("tint", date(9999, 1, 1), "*")', "The pattern on line 2 is invalid, and excuses nothing."),
        ('("(ti)+", date(9999, 1, 1))', "The pattern on line 2 could take too long, and was not tried."),
        ('("tint", date(2020, 1, 1))', "The row on line 2 has expired."),
        ('("tint", date(9999, 13, 1))', "The row on line 2 is not a pattern and a valid date."),
        ("(((", "That script has a syntax error."),
        ('("other", date(2020, 1, 1))', "compatibility.py."),
    ],
)
def test_a_row_that_excuses_nothing_is_named(tmp_path, rows, ending):
    edit = editing(tmp_path, TINT + BLUR, OPERATORS_IN_CHECKOUT)
    write_files(tmp_path, {SCRIPT: f"import datetime\nALLOW_LIST = [{rows}]\n"})
    (finding,) = (each for each in Checker().findings(edit(BLUR)) if each.rule == RULE)
    assert finding.message.endswith(ending)


def test_an_ignore_comment_is_unused_only_with_a_base(tmp_path):
    text = f"# shape-lsp: ignore[{RULE}]\n{BLUR}"
    assert [each.rule for each in Checker().findings(editing(tmp_path, text)(text))] == ["unused-ignore"]
    assert Checker().findings(Workspace(Settings(), RULES).snapshot(tmp_path / YAML)) == []


def test_an_installed_package_has_no_base(tmp_path):
    assert editing(tmp_path, name=f"lib/site-packages/{YAML}")(BLUR).base is None


def test_typing_starts_no_git(tmp_path, monkeypatch):
    edit = editing(tmp_path)
    assert breaks(edit(OLD)) == []
    monkeypatch.delattr(subprocess, "run")
    assert breaks(edit(OLD.replace("=1", "=2"))) == [("blur", "int radius=2")]


async def test_the_editor_follows_head(tmp_path):
    commit(tmp_path, {YAML: BLUR})
    path = tmp_path / YAML
    async with start_editor() as editor:
        editor.open(path)
        editor.replace(path, "=1", "=2")
        await editor.diagnostics(path, [RULE])
        commit(tmp_path, {YAML: editor.text(path)})
        await editor.diagnostics(path, [])
        subprocess.run(["git", "checkout", "-b", "earlier", "HEAD~"], cwd=tmp_path, check=True, capture_output=True)
        await editor.diagnostics(path, [RULE])
