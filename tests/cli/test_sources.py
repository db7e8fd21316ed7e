"""Which C++ and Python files a check takes in, and which it passes over."""

import json

import pytest

from shape_lsp.limits import MAX_FILE_BYTES
from shape_lsp.rules.all_rules import RULES
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.cli.test_since import commit, found
from tests.server.test_projects import FILES
from tests.support.checking import shape_lsp, write_files

UNRELATED = {"plain.cpp": "int main() { return 0; }\n", "plain.py": "import torch\n\nprint(torch.ones(1))\n"}
UNREADABLE = {"latin.cpp": b"// caf\xe9\n", "op_latin.cpp": b"// \xe9\n", "wide.py": "x = 1".encode("utf-16")}


def findings(folder, *arguments):
    run = shape_lsp("check", "--output-format", "json", *arguments, cwd=folder)
    assert run.stderr == ""
    return [(each["path"], each["rule"]) for each in json.loads(run.stdout)]


def test_unreadable_sources_without_a_registration_fail_neither_a_folder_nor_a_hook(tmp_path):
    unreadable = {**UNREADABLE, "large.h": b"0," * MAX_FILE_BYTES}
    write_files(tmp_path, FILES | UNRELATED | unreadable)
    assert findings(tmp_path) == []
    assert findings(tmp_path, "--with-related", "latin.cpp", "wide.py", "large.h", *UNRELATED) == []
    assert shape_lsp("check", "latin.cpp", cwd=tmp_path).returncode == 2


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
@pytest.mark.parametrize("arguments", [(), ("--with-related", "ops.cpp")])
def test_an_unreadable_source_with_a_registration_is_not_called_clean(tmp_path, encoding, arguments):
    write_files(tmp_path, {"ops.cpp": f"// é\n{FILES['ops.cpp']}".encode(encoding)})
    run = shape_lsp("check", *arguments, cwd=tmp_path)
    assert (run.returncode, "Found nothing" in run.stdout) == (2, False)
    assert "ops.cpp" in run.stderr and "UTF-8" in run.stderr


@pytest.mark.parametrize("name", UNRELATED)
def test_an_unrelated_file_builds_no_index(tmp_path, name):
    commit(tmp_path, FILES | UNRELATED)
    workspace = Workspace(Settings(), RULES)
    assert workspace.snapshot(tmp_path / name).formats == ()
    assert not any(known.tree for known in workspace.parses.sources.known.values())


def test_a_hook_finds_what_a_change_breaks_in_another_file(tmp_path):
    commit(tmp_path, FILES)
    write_files(tmp_path, {"ops.cpp": FILES["ops.cpp"].replace("halve", "third")})
    assert findings(tmp_path, "--with-related", "ops.cpp") == [("cpu/register.cpp", "unknown-operator")]
    assert found(tmp_path, "ops.cpp") == [("cpu/register.cpp", 3, "unknown-operator")]
    write_files(tmp_path, {"ops.cpp": FILES["ops.cpp"].replace("int n", "float n")})
    assert findings(tmp_path, "--with-related", "ops.cpp") == [("cpu/halve.h", "kernel-signature")]


def test_since_leaves_out_an_old_mistake_and_sees_a_deleted_definition(tmp_path):
    old = 'TORCH_LIBRARY_FRAGMENT(demo, m) {\n  m.def("old(Tensor x, double y) -> ()");\n}\n'
    commit(tmp_path, FILES | {"old.cpp": old})
    write_files(tmp_path, {"old.cpp": "// A comment.\n" + old})
    assert found(tmp_path, "old.cpp") == []
    (tmp_path / "ops.cpp").unlink()
    assert found(tmp_path, "--no-default-path") == [("cpu/register.cpp", 3, "unknown-operator")]


@pytest.mark.parametrize(
    ("arguments", "path"),
    [
        ((), "halve.h"),
        (("cpu",), "cpu/register.cpp"),
        (("cpu/register.cpp",), "cpu/register.cpp"),
        (("cpu/register.cpp", "halve.h"), "halve.h"),
    ],
)
def test_a_wrong_kernel_is_shown_once_whichever_files_are_checked(tmp_path, arguments, path):
    kernel = FILES["cpu/halve.h"].replace("int64_t", "double")
    commit(tmp_path, {"ops.cpp": FILES["ops.cpp"], "cpu/register.cpp": FILES["cpu/register.cpp"], "halve.h": kernel})
    assert findings(tmp_path, *arguments) == [(path, "kernel-signature")]


def test_a_registration_beside_a_backends_class_needs_no_operator_file(tmp_path):
    member = "at::Tensor other(const at::Tensor& x) { return XLANativeFunctions::abs(x); }\n"
    write_files(tmp_path, FILES | {"cpu/register.cpp": FILES["cpu/register.cpp"] + member})
    assert shape_lsp("check", cwd=tmp_path).returncode == 0


def test_an_operator_with_its_kernel_in_cpp_is_not_asked_for_a_fake(tmp_path):
    define = 'import torch\n\ntorch.library.define("demo::halve", "(Tensor x, int n) -> Tensor")\n'
    write_files(tmp_path, FILES | {"ops.cpp": "", "ops.py": define})
    assert findings(tmp_path) == []


def test_a_hook_on_an_operator_file_leaves_the_custom_operators_of_its_dependents_alone(tmp_path):
    meta = (
        'import torch\ntorch.library.define("demo::f", "(double x) -> ()")\n@register_meta(aten.havle)\ndef f(): ...\n'
    )
    write_files(
        tmp_path, {"native_functions.yaml": "- func: halve(Tensor self) -> Tensor\n", "_meta_registrations.py": meta}
    )
    for arguments, count in ((("--with-related", "native_functions.yaml"), 1), ((), 2)):
        assert [path for path, _ in findings(tmp_path, *arguments)].count("_meta_registrations.py") == count


def test_a_hook_on_an_operator_file_fixes_nothing_that_it_would_not_show(tmp_path):
    meta = 'import torch\ntorch.library.define("demo::f", "(double x) -> ()")\n@register_meta(aten.halve)\ndef f(self): ...\n'
    write_files(
        tmp_path, {"native_functions.yaml": "- func: halve(Tensor self) -> Tensor\n", "_meta_registrations.py": meta}
    )
    shape_lsp("check", "--fix", "--unsafe-fixes", "--with-related", "native_functions.yaml", cwd=tmp_path)
    assert (tmp_path / "_meta_registrations.py").read_text() == meta
    shape_lsp("check", "--fix", "--unsafe-fixes", cwd=tmp_path)
    assert "(float x)" in (tmp_path / "_meta_registrations.py").read_text()
