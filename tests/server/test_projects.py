"""Custom operators across a project's files, while the server reads those in the background."""

import subprocess

import pytest

from tests.support.checking import YAML, write_files
from tests.support.editor import start_editor
from tests.support.wire import connect

FILES = {
    "ops.cpp": 'TORCH_LIBRARY(demo, m) {\n  m.def("halve(Tensor x, int n) -> Tensor");\n}\n',
    "cpu/register.cpp": '#include "halve.h"\nTORCH_LIBRARY_IMPL(demo, CPU, m) {\n  m.impl("halve", &halve);\n}\n',
    "cpu/halve.h": "inline at::Tensor halve(const at::Tensor& x, int64_t n) { return x / n; }\n",
}


@pytest.fixture
def project(tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=write_files(tmp_path, FILES), check=True)
    return tmp_path


async def test_an_edit_of_a_schema_reaches_a_file_that_is_not_open(project):
    async with start_editor() as editor:
        editor.open(project / "ops.cpp")
        await editor.diagnostics(project / "ops.cpp", [])
        editor.replace(project / "ops.cpp", "halve", "halves")
        await editor.diagnostics(project / "cpu/register.cpp", ["unknown-operator"])
        editor.replace(project / "ops.cpp", "halves", "halve")
        await editor.diagnostics(project / "cpu/register.cpp", [])


async def test_a_file_with_only_a_kernel_is_checked_as_it_is_typed(project):
    async with start_editor() as editor:
        editor.open(project / "cpu/halve.h", FILES["cpu/halve.h"].replace("int64_t", "double"))
        await editor.diagnostics(project / "cpu/halve.h", ["kernel-signature"])
        editor.replace(project / "cpu/halve.h", "double", "int64_t")
        await editor.diagnostics(project / "cpu/halve.h", [])


async def test_a_new_file_on_disk_is_noticed(project):
    registration = project / "cpu/register.cpp"
    async with start_editor() as editor:
        editor.open(registration, FILES["cpu/register.cpp"].replace('"halve",', '"third",'))
        await editor.diagnostics(registration, ["unknown-operator"])
        write_files(project, {"more.cc": FILES["ops.cpp"].replace("halve", "third").replace("(demo", "_FRAGMENT(demo")})
        await editor.diagnostics(registration, [])


async def test_an_open_operator_file_leaves_the_custom_operators_of_its_dependents_alone(tmp_path):
    meta = """
        import torch
        torch.library.define("demo::f", "(double x) -> ()")
        @register_meta(aten.havle)
        def meta_halve(self): ...
    """
    write_files(tmp_path, {YAML: "- func: halve(Tensor self) -> Tensor\n", "_meta_registrations.py": meta})
    async with start_editor() as editor:
        editor.open(tmp_path / YAML)
        await editor.diagnostics(tmp_path / "_meta_registrations.py", ["registration-unknown-operator"])
        editor.open(tmp_path / "_meta_registrations.py")
        await editor.until(lambda: len(editor.client.diagnostics[(tmp_path / "_meta_registrations.py").as_uri()]) == 2)


def test_a_request_is_answered_before_all_dependents_are_checked(tmp_path):
    # Their diagnostics fill the pipe, so the server cannot finish before the request is sent.
    kernels = "".join(f'  m.impl("gone_{number}", &halve);\n' for number in range(100))
    users = {f"user_{number:02}.cpp": f"TORCH_LIBRARY_IMPL(demo, CPU, m) {{\n{kernels}}}\n" for number in range(30)}
    subprocess.run(["git", "init", "-q"], cwd=write_files(tmp_path, {"ops.cpp": FILES["ops.cpp"], **users}), check=True)
    uri = (tmp_path / "ops.cpp").as_uri()
    with connect({}) as wire:
        wire.open(uri, FILES["ops.cpp"])
        wire.receive("user_00.cpp")
        assert wire.request("textDocument/hover", **wire.at(uri, "halve"))
        assert len({each["uri"] for each in wire.sent("textDocument/publishDiagnostics")}) < len(users)
        # An edit takes the place of that round, and the next one still comes to every file.
        wire.change(uri, FILES["ops.cpp"].replace("halve", "third"), 2)
        assert len(wire.receive("user_29.cpp")["params"]["diagnostics"]) == 100
