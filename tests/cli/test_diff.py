import json
import subprocess

import pytest

from tests.support.checking import YAML, shape_lsp, write_files

OLD = """\
- func: blur(Tensor self, Tensor noise) -> Tensor
  dispatch:
    CPU: blur
  autogen: blur.out
- func: gone(Tensor self) -> Tensor
- func: kept.dim(Tensor self, int dim) -> Tensor
"""
NEW = OLD.replace("Tensor noise", "Tensor? noise").replace("gone", "fresh").replace("int dim", "int axis")


def rows(folder, *arguments):
    run = shape_lsp("diff", "--output-format", "json", *arguments, cwd=folder)
    assert run.returncode == 0, run.stderr
    fields = "change", "backward_compatible", "forward_compatible"
    return {row["name"]: tuple(row[each] for each in fields) for row in json.loads(run.stdout)}


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path, {f"old/{YAML}": OLD, f"new/{YAML}": NEW})


def test_each_side_is_a_folder_a_file_or_a_revision(folder):
    expected = {
        "blur": ("changed", True, False),
        "blur.out": ("changed", True, False),
        "fresh": ("added", True, False),
        "gone": ("removed", False, False),
        "kept.dim": ("changed", False, False),
    }
    assert rows(folder, "old", f"new/{YAML}") == expected
    for command in ("init", "add .", "-c user.name=A -c user.email=a@example.org commit -m Start"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)
    write_files(folder, {f"old/{YAML}": NEW})
    assert rows(folder / "old", "HEAD", ".") == expected


def test_changed_words_are_marked_without_colour(folder):
    shown = shape_lsp("diff", "old", "new", cwd=folder).stdout
    assert all(text in shown for text in ("int [-dim-])", "int {+axis+})", "`dim` is now called `axis`."))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("xla_native_functions.yaml", "backend: XLA\ncpp_namespace: x\nsupported:\n  - blur.out\n"),
        ("functions.yaml", "- op: blur.out\n  kernels:\n    - arg_meta: null\n      kernel_name: a::blur_out\n"),
    ],
)
def test_only_the_operators_of_a_list(folder, name, text):
    assert list(rows(write_files(folder, {name: text}), "old", "new", "--only", name)) == ["blur.out"]


def test_other_mistakes_hide_no_schema_and_remove_no_operator(folder):
    broken = OLD.replace("int dim) -> Tensor", "int axis) -> Tensor\n  variants: [").replace(
        "gone(Tensor self)", "gone("
    )
    write_files(folder, {f"new/{YAML}": broken})
    assert list(rows(folder, "old", "new")) == ["kept.dim"]
    assert "line 5 " in shape_lsp("diff", "old", "new", cwd=folder).stderr


@pytest.mark.parametrize("rest", [["absent"], ["."], ["notes.txt"], ["new", "--only", "notes.txt"]])
def test_what_cannot_be_compared_is_refused(folder, rest):
    run = shape_lsp("diff", "old", *rest, cwd=write_files(folder, {"notes.txt": "Some words.\n"}))
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
