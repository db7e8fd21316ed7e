import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.checking import PYTHON, YAML, shape_lsp, write_files

BROKEN = "\ufeff# é\r\n- func: f(Tensor self, int64_t n) -> Tensor".encode()
MENDED = BROKEN.replace(b"int64_t", b"int")


def test_fix_keeps_the_bom_line_ends_mode_and_link(tmp_path):
    real = write_files(tmp_path, {f"real/{YAML}": BROKEN}) / "real" / YAML
    real.chmod(0o640)
    (tmp_path / YAML).symlink_to(real)
    assert shape_lsp("check", "--fix", YAML, cwd=tmp_path).returncode == 0
    assert (real.read_bytes(), real.stat().st_mode & 0o777, (tmp_path / YAML).is_symlink()) == (MENDED, 0o640, True)
    assert list(real.parent.iterdir()) == [real]


def test_a_read_only_file_is_left_whole(tmp_path):
    path = write_files(tmp_path, {YAML: BROKEN}) / YAML
    path.chmod(0o444)
    run = shape_lsp("check", "--fix", cwd=tmp_path)
    assert (run.returncode, path.read_bytes(), "read-only" in run.stderr) == (2, BROKEN, True)


def test_a_failed_write_leaves_the_original_whole(tmp_path):
    resource = pytest.importorskip("resource")
    path = write_files(tmp_path, {YAML: BROKEN}) / YAML
    run = subprocess.run(
        [sys.executable, "-B", "-m", "shape_lsp", "check", "--fix"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)),  # As on a full disk.
    )
    assert (run.returncode, path.read_bytes(), list(tmp_path.iterdir())) == (2, BROKEN, [path])
    assert "could not write" in run.stderr


def test_a_kill_during_the_write_leaves_the_original_whole(tmp_path):
    path = write_files(tmp_path, {YAML: BROKEN}) / YAML
    path.chmod(0o600)
    dies = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9); from shape_lsp.cli.main import run; run()"
    run = subprocess.run([sys.executable, "-c", dies, "check", "--fix"], cwd=tmp_path)
    assert (run.returncode, path.read_bytes()) == (-signal.SIGKILL, BROKEN)
    assert {each.stat().st_mode & 0o777 for each in tmp_path.iterdir()} == {0o600}
    assert (shape_lsp("check", "--fix", cwd=tmp_path).returncode, path.read_bytes()) == (0, MENDED)


def test_diff_writes_nothing_and_prints_a_patch_that_git_applies(tmp_path):
    path = write_files(tmp_path, {YAML: BROKEN}) / YAML
    run = subprocess.run([sys.executable, "-m", "shape_lsp", "check", "--diff"], cwd=tmp_path, capture_output=True)
    assert (run.returncode, path.read_bytes()) == (1, BROKEN)
    subprocess.run(["git", "apply"], cwd=tmp_path, input=run.stdout, check=True)
    assert path.read_bytes() == MENDED


def test_fix_on_standard_input_prints_the_text(tmp_path):
    run = shape_lsp(
        "check", "--fix", "--stdin-filename", YAML, "-", cwd=tmp_path, stdin="- func: f(double x) -> Tensor\n"
    )
    assert (run.returncode, run.stdout, list(tmp_path.iterdir())) == (0, "- func: f(float x) -> Tensor\n", [])


def test_lintrunner_gets_json_lines_a_replacement_and_exit_0(tmp_path):
    write_files(tmp_path, {YAML: BROKEN, "paths": f"{tmp_path / YAML}\n"})
    run = shape_lsp("check", "--output-format", "lintrunner", "--", "@paths", cwd=tmp_path)
    (record,) = map(json.loads, run.stdout.splitlines())
    assert (run.returncode, record["name"], record["line"], record["char"]) == (0, "legacy-type", 2, 24)
    assert (record["original"].encode(), record["replacement"].encode()) == (BROKEN, MENDED)


def test_github_annotations_are_escaped(tmp_path):
    write_files(tmp_path, {f"a,b/{YAML}": '- func: f() -> Tensor\n  tags: "x%0A\\n::error::y"\n'})
    (line,) = shape_lsp("check", "--output-format", "github", cwd=tmp_path).stdout.splitlines()
    assert line.startswith(f"::error title=shape-lsp (unknown-tag),file=a%2Cb/{YAML},line=2,endLine=2,col=")
    assert "x%250A\\n" in line


def test_with_related_finds_the_mapping_that_an_entry_breaks(tmp_path):
    shapes = 'from x import f\nadd_shape_compute_mapping("aten::f(Tensor self) -> Tensor", f)\n'
    write_files(tmp_path, {YAML: MENDED, PYTHON: shapes})
    assert [shape_lsp("check", *options, YAML, cwd=tmp_path).returncode for options in ([], ["--with-related"])] == [
        0,
        1,
    ]


def test_a_closed_pipe_gives_no_traceback(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "shape_lsp", "check"]
    run = subprocess.run(command, cwd=write_files(tmp_path, {YAML: BROKEN}), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (run.returncode, run.stderr) == (2, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(("redirection", "lines"), [(">/dev/full", 1), (">/dev/full 2>&1", 0), (">&-", 0)])
def test_output_that_cannot_be_written_gives_no_traceback(tmp_path, redirection, lines):
    command = ["sh", "-c", f'"$0" -m shape_lsp check {redirection}', sys.executable]
    run = subprocess.run(command, cwd=write_files(tmp_path, {YAML: BROKEN}), capture_output=True, text=True)
    assert (run.returncode, run.stderr.count("\n"), run.stderr.count("No space left")) == (2, lines, lines)
