"""`check --since`, on real repositories."""

import json
import subprocess

import pytest

from tests.support.checking import YAML, shape_lsp, write_files

OLD = "- func: old(Tensor self, int64_t a) -> Tensor\n"
NEW = "- func: new(Tensor self, int64_t a) -> Tensor\n"
CLEAN = "- func: clean(Tensor self, int a) -> Tensor\n"
BACKEND = "backend: XLA\ncpp_namespace: x\nsupported:\n  - clean\n"
XLA = "xla_native_functions.yaml"
NATIVE = "aten/src/ATen/native/"


def git(folder, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True).stdout


def commit(folder, files):
    write_files(folder, files)
    for command in ("init", "add .", "commit -m Change"):
        git(folder, *command.split())


def check(folder, *arguments, since="HEAD"):
    return shape_lsp("check", "--since", since, *arguments, cwd=folder)


def found(folder, *arguments, since="HEAD"):
    run = check(folder, "--output-format", "json", *arguments, since=since)
    assert run.returncode < 2, run.stderr
    shown = [each for each in json.loads(run.stdout) if each["severity"] != "hint"]
    return [(each["path"], each["line"], each["rule"]) for each in shown if each["rule"] != "breaking-change"]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        pytest.param("# Moved\n" + CLEAN + OLD, [], id="moved"),
        pytest.param((OLD + CLEAN).replace("\n", "\r\n"), [], id="CRLF"),
        pytest.param(OLD.replace(" a)", " a, int b=0)") + CLEAN, [], id="its line is edited"),
        pytest.param(NEW + CLEAN, [], id="its operator is renamed"),
        pytest.param(NEW + OLD + CLEAN, [1], id="a copy above"),
        pytest.param(OLD + CLEAN + NEW, [3], id="a copy below"),
        pytest.param(OLD.replace("int64_t", "int") + CLEAN + NEW, [3], id="fixed here and made there"),
    ],
)
def test_what_is_new(tmp_path, text, lines):
    commit(tmp_path, {YAML: OLD + CLEAN})
    (tmp_path / YAML).write_bytes(text.encode())
    assert found(tmp_path) == [(YAML, line, "legacy-type") for line in lines]


def test_a_renamed_file_is_not_new_but_a_copy_is(tmp_path):
    commit(tmp_path, {f"a/{YAML}": OLD})
    (tmp_path / "a").rename(tmp_path / "b")
    assert found(tmp_path) == []
    write_files(tmp_path, {f"a/{YAML}": OLD})
    assert found(tmp_path) == [(f"b/{YAML}", 1, "legacy-type")]


def test_an_unchanged_file_may_have_a_new_finding(tmp_path):
    commit(tmp_path, {YAML: OLD + CLEAN, XLA: BACKEND + "  - absent\n"})
    write_files(tmp_path, {YAML: OLD})
    assert found(tmp_path, YAML) == [(XLA, 4, "unknown-operator")]


def test_kernels_that_are_changed_or_deleted(tmp_path):
    entries = "".join(f"- func: {name}(Tensor self) -> Tensor\n  dispatch:\n    CPU: {name}_cpu\n" for name in "fgh")
    source = "namespace at::native {\nTensor f_cpu(const Tensor& self) { return self; }\n}\n"
    commit(tmp_path, {NATIVE + YAML: entries, NATIVE + "F.cpp": source, NATIVE + "G.cpp": source.replace("f_", "g_")})
    assert found(tmp_path) == []
    (tmp_path / NATIVE / "G.cpp").unlink()
    for arguments in ([], ["--no-default-path"], [NATIVE + "G.cpp"]):
        assert found(tmp_path, *arguments) == [(NATIVE + YAML, 6, "missing-kernel")]
    git(tmp_path, "checkout", ".")
    write_files(tmp_path, {NATIVE + "F.cpp": source.replace("self)", "self, int a)")})
    assert found(tmp_path, NATIVE + "F.cpp") == [(NATIVE + "F.cpp", 2, "kernel-signature")]


def test_a_list_whose_operators_are_deleted_does_not_pass(tmp_path):
    commit(tmp_path, {YAML: CLEAN, XLA: BACKEND})
    (tmp_path / YAML).unlink()
    for paths in ([], [XLA]):  # The second time, the lack is no longer new.
        run = check(tmp_path, "--no-default-path", *paths)
        assert (run.returncode, XLA in run.stderr) == (2, True)
        commit(tmp_path, {"notes.txt": str(paths)})


def test_operators_that_git_ignores_serve_both_sides(tmp_path):
    settings = {".gitignore": "env/\n", "shape-lsp.toml": 'root = "env"\n'}
    commit(tmp_path, {**settings, f"env/{YAML}": CLEAN, XLA: BACKEND + "  - absent\n"})
    assert found(tmp_path) == []


def test_a_submodule_is_read_at_its_earlier_commit(tmp_path):
    commit(tmp_path / "torch", {YAML: CLEAN + OLD})
    commit(tmp_path, {"shape-lsp.toml": 'root = "torch"\n', XLA: BACKEND + "  - absent\n"})
    commit(tmp_path / "torch", {YAML: OLD})
    assert found(tmp_path) == [(XLA, 4, "unknown-operator")]


def test_only_what_is_new_is_fixed(tmp_path):
    commit(tmp_path, {YAML: OLD})
    write_files(tmp_path, {YAML: NEW + OLD})
    index = (tmp_path / ".git/index").read_bytes()
    added = [line for line in check(tmp_path, "--diff").stdout.splitlines() if line.startswith("+-")]
    assert added == ["+" + NEW.replace("int64_t", "int").strip()]
    assert check(tmp_path, "--fix").returncode == 0
    assert (tmp_path / YAML).read_text() == NEW.replace("int64_t", "int") + OLD
    assert (tmp_path / ".git/index").read_bytes() == index


def test_before_the_first_commit_all_is_new(tmp_path):
    git(write_files(tmp_path, {YAML: OLD}), "init")
    assert found(tmp_path) == [(YAML, 1, "legacy-type")]


def test_three_dots_name_the_start_of_the_branch(tmp_path):
    commit(tmp_path, {YAML: OLD})
    commit(tmp_path, {YAML: CLEAN})
    git(tmp_path, "branch", "upstream")
    git(tmp_path, "checkout", "HEAD~")
    assert (len(found(tmp_path, since="upstream")), found(tmp_path, since="upstream...")) == (1, [])


def test_a_revision_that_cannot_be_had(tmp_path):
    def complaint(folder, revision):
        run = check(folder, since=revision)
        assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
        return run.stderr

    assert "not in a git repository" in complaint(tmp_path, "HEAD")
    for text in (OLD, NEW):
        commit(tmp_path / "full", {YAML: text})
    for revision in ("absent", "", "absent..."):
        assert f"no revision `{revision}`" in complaint(tmp_path / "full", revision)
    git(tmp_path, "clone", "--depth=1", (tmp_path / "full").as_uri(), "shallow")
    assert "shallow clone" in complaint(tmp_path / "shallow", "HEAD~")


def test_an_unchanged_crlf_checkout_costs_no_process_for_each_file(tmp_path, monkeypatch):
    commit(tmp_path / "a", {YAML: OLD + CLEAN, XLA: BACKEND + "  - absent\n"})
    git(tmp_path, "clone", "-c", "core.autocrlf=true", "a", "b")
    assert b"\r\n" in (tmp_path / "b" / YAML).read_bytes()
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    monkeypatch.setenv("GIT_DIR", ".git")  # As in a hook, where it is wrong for any other folder.
    assert found(tmp_path, "b") == []
    commands = (tmp_path / "trace").read_text()
    assert ("ls-tree" in commands, "cat-file" in commands) == (True, False)


@pytest.mark.parametrize("text", [OLD, CLEAN])
@pytest.mark.parametrize("broken", [YAML, "shape-lsp.toml"])
def test_a_base_that_cannot_be_read_is_told(tmp_path, broken, text):
    files = {YAML: text, "shape-lsp.toml": ""}
    commit(tmp_path, files | {broken: b"# caf\xe9\n" + files[broken].encode()})
    write_files(tmp_path, files)
    run = check(tmp_path)
    (note,) = run.stderr.splitlines()
    assert note.startswith("shape-lsp: note: at `HEAD`: ")
    assert broken in note
    assert run.returncode == (text == OLD and broken == YAML)
