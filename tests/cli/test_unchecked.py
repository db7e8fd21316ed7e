"""What was not checked does not pass for clean, and no finding is lost on its way to CI."""

import json

import pytest

from tests.support.checking import YAML, shape_lsp, write_files

BACKEND = "backend: XLA\ncpp_namespace: x\nsupported:\n  - absent\n"
XLA = "xla_native_functions.yaml"


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 2),
        (["--exit-zero"], 2),
        (["--select", "unknown-operator"], 2),
        (["--select", "duplicate-key"], 0),
        (["--ignore", "operators-not-found"], 0),
    ],
)
def test_a_list_with_nothing_to_look_it_up_in(tmp_path, options, status):
    run = shape_lsp("check", *options, write_files(tmp_path, {XLA: BACKEND}))
    assert (run.returncode, "--root" in run.stderr) == (status, status == 2)


def test_a_comment_can_waive_the_look_up(tmp_path):
    write_files(tmp_path, {XLA: BACKEND.replace("absent", "absent  # shape-lsp: ignore[operators-not-found]")})
    assert shape_lsp("check", tmp_path).returncode == 0


def test_lintrunner_is_told_by_an_error(tmp_path):
    run = shape_lsp("check", "--output-format", "lintrunner", write_files(tmp_path, {XLA: BACKEND}))
    record = json.loads(run.stdout)
    assert (run.returncode, record["name"], record["severity"]) == (0, "operators-not-found", "error")


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [(XLA, BACKEND, ["--torch-version", "legacy"]), ("meta.py", "def f(): ...\n", [])],
)
def test_a_file_without_rules_is_not_counted(tmp_path, name, text, options):
    run = shape_lsp("check", *options, write_files(tmp_path, {name: text}) / name)
    assert (run.stdout, "skipped" in run.stderr) == ("", True)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("name", ["symbolic_shape_registry.cpp", "functions.yaml", "my_shape_functions.py"])
def test_wide_characters_without_a_bom_are_refused(tmp_path, name, encoding):
    run = shape_lsp("check", write_files(tmp_path, {name: "# text\n".encode(encoding)}))
    assert (run.returncode, run.stdout, "UTF-16" in run.stderr) == (2, "", True)


@pytest.mark.parametrize("part", ["a.", '"a" . ', "'.'."])
def test_a_key_of_very_many_parts_is_refused(tmp_path, part):
    run = shape_lsp(
        "check", write_files(tmp_path, {YAML: "[]", "shape-lsp.toml": f"# Settings\n{part * 200_000}a = 1\n"})
    )
    assert (run.returncode, "line 2: a key of more than" in run.stderr) == (2, True)


@pytest.mark.parametrize(("errors", "notice"), [(10, None), (13, "3 more errors")])
def test_github_gets_paths_from_the_top_and_the_number_that_it_hides(tmp_path, errors, notice):
    entries = "".join(f"- func: f{index}(Tensor self, double a) -> Tensor\n" for index in range(errors))
    write_files(tmp_path, {".git/HEAD": "", f"src/{YAML}": entries})
    lines = shape_lsp("check", "--output-format", "github", cwd=tmp_path / "src").stdout.splitlines()
    if notice:
        assert lines.pop(0).startswith(f"::notice title=shape-lsp::This step's log has {notice}.")
    assert [f",file=src/{YAML}," in line for line in lines] == [True] * errors
