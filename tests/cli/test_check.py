import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.checking import YAML, shape_lsp, write_files
from tests.support.torch_sources import OPERATORS

ERROR = "- func: f(str s='é😀', int64_t n=1) -> Tensor\n"
WARNING = "- func: g(bool b=true) -> Tensor\n"


def rules_of(run):
    return [finding["rule"] for finding in json.loads(run.stdout)]


def test_json_counts_from_one_in_code_points(tmp_path):
    text = "\ufeff" + ERROR + "  variants: function\r\n  variants: function"
    run = shape_lsp("check", "--output-format", "json", cwd=write_files(tmp_path, {YAML: text.encode()}))
    first, second = json.loads(run.stdout)
    assert first == {
        "path": YAML, "line": 1, "column": 23, "end_line": 1, "end_column": 30, "severity": "error", "rule": "legacy-type",
        "message": "`int64_t` is not a schema type. Write `int`.", "related": [],
    }  # fmt: skip
    assert second["related"] == [
        {"path": YAML, "line": 2, "column": 3, "end_line": 2, "end_column": 11, "message": "The first."}
    ]


def test_full_puts_carets_under_the_word(tmp_path):
    assert shape_lsp("check", cwd=write_files(tmp_path, {YAML: ERROR})).stdout == (
        "error[legacy-type]: `int64_t` is not a schema type. Write `int`.\n"
        "  --> native_functions.yaml:1:23\n"
        " 1 | - func: f(str s='é😀', int64_t n=1) -> Tensor\n"
        "   |                        ^^^^^^^\n"
        "\nFound 1 error in 1 file. 1 can be fixed with `--fix`.\n"
    )


def test_control_characters_do_not_reach_the_terminal(tmp_path):
    run = shape_lsp(
        "check", cwd=write_files(tmp_path, {YAML: "- func: f(\x1b[2J) -> ()\n" + '- func: "g(\\e[2J x) -> ()"\n'})
    )
    assert run.returncode == 1
    assert "\x1b" not in run.stdout


@pytest.mark.parametrize(
    ("text", "options", "status"),
    [
        (ERROR, [], 1),
        (ERROR, ["--exit-zero"], 0),
        (ERROR, ["--ignore", "legacy-type"], 0),
        (WARNING, [], 0),
        (WARNING, ["--error-on-warning"], 1),
    ],
)
def test_exit_status(tmp_path, text, options, status):
    assert shape_lsp("check", *options, cwd=write_files(tmp_path, {YAML: text})).returncode == status


@pytest.mark.parametrize(
    ("name", "settings", "options", "rules"),
    [
        ("pyproject.toml", '[tool.shape-lsp]\nignore = ["legacy-type"]', [], ["legacy-default"]),
        ("shape-lsp.toml", 'select = ["legacy-type"]', [], ["legacy-type"]),
        ("shape-lsp.toml", 'select = ["legacy-type"]', ["--select", "legacy-default"], ["legacy-default"]),
        (
            "shape-lsp.toml",
            'select = ["legacy-type"]',
            ["--extend-select", "legacy-default,unknown-key"],
            ["legacy-type", "legacy-default"],
        ),
    ],
)
def test_options_outrank_settings(tmp_path, name, settings, options, rules):
    write_files(tmp_path, {name: settings, f"ops/{YAML}": ERROR + WARNING})
    assert rules_of(shape_lsp("check", "--output-format", "json", *options, cwd=tmp_path)) == rules


def test_standard_input_stands_for_the_file(tmp_path):
    write_files(tmp_path, {YAML: ERROR})
    run = shape_lsp("check", "--output-format", "concise", "--stdin-filename", YAML, "-", cwd=tmp_path, stdin=WARNING)
    assert run.stdout == f"{YAML}:1:18: warning[legacy-default]: `true` is not a schema default. Write `True`.\n"


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({}, "no such file"),
        ({f"bad/{YAML}": WARNING.encode("utf-16")}, "not UTF-8"),
        ({f"bad/{YAML}": "[]", "bad/shape-lsp.toml": "ignor = []"}, "Did you mean `ignore`?"),
        ({f"bad/{YAML}": "[]", "bad/shape-lsp.toml": "torch-version = 2.10"}, "in quotes"),
        ({f"bad/{YAML}": "[]", "bad/shape-lsp.toml": "select = ["}, "not valid TOML"),
        ({f"bad/{YAML}": "[]", "bad/shape-lsp.toml": "select = " + "1" * 5_000}, "not valid TOML"),
        ({f"bad/{YAML}": "[]", "bad/shape-lsp.toml": "select = " + "[" * 5_000}, "nested too deeply"),
        ({f"bad/{YAML}": "[]", "bad/shape-lsp.toml": "# a\r\n<<<<<<< HEAD\r\n"}, "line 2: A merge conflict"),
        ({f"bad/{YAML}": "[]", "bad/shape-lsp.toml": "select =\xa0[]"}, "no-break space"),
        ({f"bad/{YAML}": "[]", "bad/shape-lsp.toml": "```toml\nselect = []\n```"}, "Markdown fence"),
    ],
)
def test_trouble_gets_one_line_and_the_other_files_are_checked(tmp_path, files, says):
    write_files(tmp_path, {**files, YAML: ERROR})
    run = shape_lsp("check", "--output-format", "json", f"bad/{YAML}", YAML, cwd=tmp_path)
    assert (run.returncode, rules_of(run), run.stderr.count("\n")) == (2, ["legacy-type"], 1)
    assert says in run.stderr


@pytest.mark.parametrize(
    "options",
    [["--torch-version", "1.5"], ["--select", "legacy"], ["--output-format", "xml"], ["--root", "nowhere"], ["-"]],
)
def test_a_bad_option_gets_one_line(tmp_path, options):
    run = shape_lsp("check", *options, cwd=tmp_path)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)


def test_rule_explains_and_lists():
    assert "Tensor(a!) self" in shape_lsp("rule", "inplace-self-not-mutable").stdout
    assert "legacy-type" in shape_lsp("rule").stdout
    assert "Did you mean `legacy-type`?" in shape_lsp("rule", "legacy-typo").stderr


def test_the_examples_hold_just_their_planted_mistakes():
    examples = Path(__file__).parents[2] / "examples"
    planted = sum(path.read_text("utf-8").count(" Mistake:") for path in examples.rglob("*.*") if path.suffix != ".pyc")
    assert len(rules_of(shape_lsp("check", "--output-format", "json", examples))) == planted == 13


def test_a_check_of_the_real_operators_loads_nothing_that_it_does_not_use(torch_213):
    command = [sys.executable, "-v", "-m", "shape_lsp", "check", torch_213 / OPERATORS]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    loaded = set(re.findall(r"^import '([\w.]+)'", run.stderr, re.MULTILINE))
    assert "shape_lsp.formats.native_functions.rules.views" in loaded
    unused = {
        "lark",
        "pygls",
        "logging",
        "dataclasses",
        "json",
        "shape_lsp.formats.shape_functions.file",
        "shape_lsp.formats.derivatives.file",
        "shape_lsp.formats.deprecated.file",
        "shape_lsp.formats.native_functions.rules.later_generators",
        "shape_lsp.model.generator_tables",
    }
    assert loaded & unused == set()
