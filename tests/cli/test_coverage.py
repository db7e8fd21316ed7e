"""`coverage`, and `show` and `references` in a backend's repository."""

import json
import subprocess

import pytest

from tests.support.checking import shape_lsp, write_files

OPERATORS = """\
- func: glow(Tensor self) -> Tensor
  dispatch:
    CPU: glow
  autogen: glow.out
  tags: core

- func: fade(Tensor self) -> Tensor
  dispatch:
    CPU: fade
  tags: [core, pointwise]

- func: dim.int(Tensor self) -> Tensor
  dispatch:
    CPU: dim

- func: blend(Tensor self) -> Tensor
"""
SITE = "env/lib/python3.11/site-packages"
NATIVE = f"{SITE}/torchgen/packaged/ATen/native/native_functions.yaml"
LIST = "toy/codegen/toy_native_functions.yaml"
HEAD = "backend: XLA\ncpp_namespace: toy\n"
TREE = {NATIVE: OPERATORS, LIST: HEAD + "supported:\n  - glow\n", "toy/src/notes.txt": ""}


def coverage(folder, *arguments, changes=()):
    return shape_lsp("coverage", LIST, "--root", SITE, *arguments, cwd=write_files(folder, TREE | dict(changes)))


def test_the_summary_comes_before_what_is_missing(tmp_path):
    run = coverage(tmp_path, "--torch-version", "2.4")
    assert (run.returncode, run.stderr) == (0, "")
    assert [line.strip() for line in run.stdout.splitlines()] == [
        "XLA on PyTorch 2.4: 5 operators",
        "1 listed",
        "2 served by a default kernel of PyTorch",
        "2 missing",
        "",
        "Missing:",
        "dim.int",
        "fade",
    ]


@pytest.mark.parametrize(
    ("tags", "names"), [(["core"], ["fade", "glow"]), (["core", "pointwise"], ["fade"]), (["generated"], ["glow.out"])]
)
def test_tags_filter(tmp_path, tags, names):
    run = coverage(tmp_path, "--output-format", "json", *(f"--tag={tag}" for tag in tags))
    assert [each["name"] for each in json.loads(run.stdout)] == names


@pytest.mark.parametrize("key", ["supported", "autograd", "full_codegen", "symint", "ir_gen"])
def test_only_lists_that_give_a_kernel_count(tmp_path, key):
    text = f"\ufeff{HEAD}{key}:\n  - 'fade'".replace("\n", "\r\n")
    run = coverage(tmp_path, "--tag", "pointwise", "--output-format", "json", changes={LIST: text})
    assert [each["status"] for each in json.loads(run.stdout)] == [
        "missing" if key in ("symint", "ir_gen") else "listed"
    ]


def test_a_listed_name_that_is_no_operator_is_named(tmp_path):
    run = coverage(tmp_path, changes={LIST: HEAD + "supported: [dim]\n"})
    assert (run.returncode, "0 listed" in run.stdout, "`dim`" in run.stderr) == (0, True, True)


@pytest.mark.parametrize(
    ("arguments", "changes", "message"),
    [
        ([], {LIST: OPERATORS}, "is not a backend's file"),
        ([], {LIST: ""}, "is not a backend's file"),
        ([], {LIST: HEAD + "supported: [glow\n"}, "the YAML has a mistake"),
        ([], {LIST: HEAD + "supported: glow\n"}, "must be a list"),
        ([], {NATIVE: ""}, "found no native_functions.yaml"),
        ([], {NATIVE: OPERATORS + "- func: cut(Tensor\n"}, "native_functions.yaml:17: this entry cannot be read"),
        (["--tag", "coer"], {}, "no tag `coer`. Try `core`"),
        (["--root", "toy/src"], {}, "native_functions.yaml"),
        (["--torch-version", "legacy"], {}, "1.13 or later"),
    ],
)
def test_bad_input_is_refused(tmp_path, arguments, changes, message):
    run = coverage(tmp_path, *arguments, changes=changes)
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr


@pytest.mark.parametrize("way", ["option", "setting", "environment"])
@pytest.mark.parametrize(("top", "folder"), [("git", "toy"), ("git", "toy/src"), ("setup.py", "toy/src"), ("", "toy")])
def test_show_and_references_name_the_backend_around_them(tmp_path, monkeypatch, way, top, folder):
    write_files(tmp_path, TREE)
    if top == "git":
        subprocess.run(["git", "init", "-q", tmp_path / "toy"], check=True)
    elif top:
        write_files(tmp_path, {f"toy/{top}": ""})
    if way == "setting":
        write_files(tmp_path, {"toy/pyproject.toml": f'[tool.shape-lsp]\nroot = "../{SITE}"\n'})
    elif way == "environment":
        monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "env"))
    arguments = ["glow.default", "--output-format", "json", *(["--root", tmp_path / SITE] if way == "option" else [])]
    (shown,) = json.loads(shape_lsp("show", *arguments, cwd=tmp_path / folder).stdout)
    assert [(each["backend"], each["location"]["line"]) for each in shown["backends"]] == [("XLA", 4)]
    uses = json.loads(shape_lsp("references", *arguments, cwd=tmp_path / folder).stdout)
    assert [each["line"] for each in uses if each["kind"] == "backend"] == [4]
