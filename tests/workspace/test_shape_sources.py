import os
import sys

import pytest

from shape_lsp.formats.decorators.file import DecoratedFile
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.rules.all_rules import RULES
from shape_lsp.text import Document
from shape_lsp.workspace.files import Disk, Files
from shape_lsp.workspace.installed import installed_torch
from shape_lsp.workspace.search import find_files
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import YAML, write_files
from tests.support.torch_sources import OPERATORS, SHAPES

SITE = "lib/python3.12/site-packages"
ENTRY = "- func: f(Tensor self) -> Tensor\n"
TABLE = "torch/csrc/jit/runtime/symbolic_shape_registry_util.cpp"
MLIR = "mlir/abstract_interp_lib_gen.py"


@pytest.fixture
def no_torch(monkeypatch, tmp_path):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    monkeypatch.setattr(sys, "path", [each for each in sys.path if "site-packages" not in each])


@pytest.mark.skipif(os.name == "nt", reason="A program is told by its mode.")
def test_the_nearest_environment_wins(tmp_path, monkeypatch, no_torch):
    write_files(tmp_path, {f"{name}/{SITE}/{OPERATORS}": ENTRY for name in ("own", "path", "conda", "venv")})
    write_files(tmp_path, {"path/bin/python3": "#!/bin/sh\nexit 1\n"})
    (tmp_path / "path/bin/python3").chmod(0o755)
    assert installed_torch(Files(Disk(), {})) is None
    sys.path.append(str(tmp_path / "own" / SITE))
    assert installed_torch(Files(Disk(), {})) == tmp_path / "own" / SITE
    for variable, folder in [("PATH", "path/bin"), ("CONDA_PREFIX", "conda"), ("VIRTUAL_ENV", "venv")]:
        monkeypatch.setenv(variable, str(tmp_path / folder))
        assert installed_torch(Files(Disk(), {})) == tmp_path / folder.removesuffix("/bin") / SITE


def test_an_editable_install_leads_to_its_checkout(tmp_path, monkeypatch, no_torch):
    link = f"import never_run\n{tmp_path / 'pytorch'}\n"
    write_files(tmp_path, {f"venv/{SITE}/easy-install.pth": link, f"pytorch/aten/src/ATen/native/{YAML}": ENTRY})
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "venv"))
    assert installed_torch(Files(Disk(), {})) == tmp_path / "pytorch"


def test_torch_mlir_uses_the_root_or_else_the_installed_torch(tmp_path, monkeypatch, no_torch):
    site = tmp_path / "venv" / SITE
    write_files(site, {OPERATORS: ENTRY, SHAPES: ""})
    write_files(tmp_path, {MLIR: "", f"root/{YAML}": ENTRY})
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "venv"))
    snapshot = Workspace(Settings(), RULES).snapshot(tmp_path / MLIR)
    assert snapshot.operators.document.path == site / OPERATORS
    assert [each.document.path for each in snapshot.project.files_of(ShapeFile)] == [site / SHAPES]
    assert snapshot.dependents == []  # The editor shows no findings in the installed file.
    rooted = Workspace(Settings(root=tmp_path / "root"), RULES).snapshot(tmp_path / MLIR)
    assert rooted.operators.document.path == tmp_path / "root" / YAML


def test_a_search_finds_tables_and_torch_mlir(tmp_path):
    write_files(tmp_path, {TABLE: "", MLIR: "", "torch/other.cpp": ""})
    assert find_files(tmp_path) == [tmp_path / MLIR, tmp_path / TABLE]


def test_only_a_file_that_has_changed_is_parsed_again(tmp_path):
    write_files(tmp_path, {OPERATORS: ENTRY, TABLE: "", "torch/_meta_registrations.py": ""})
    workspace, path = Workspace(Settings(), RULES), tmp_path / OPERATORS
    before = workspace.snapshot(path).project
    table, decorated = before.files_of(TableFile)[0], before.files_of(DecoratedFile)[0]
    workspace.open[path] = Document(path, ENTRY + "\n")
    workspace.parses.retain([path])
    write_files(tmp_path, {TABLE: "// changed"})
    after = workspace.snapshot(path).project
    assert after.files_of(DecoratedFile)[0] is decorated and after.files_of(TableFile)[0] is not table
    workspace.parses.retain([])
    assert workspace.snapshot(path).project.files_of(DecoratedFile)[0] is not decorated


def test_a_file_that_cannot_be_read_is_named_and_passed_over(tmp_path):
    write_files(tmp_path, {OPERATORS: ENTRY, TABLE: b"\xff"})
    sources = Workspace(Settings(), RULES).snapshot(tmp_path / OPERATORS).project
    assert sources.files_of(TableFile) == [] and "not UTF-8" in sources.unread[0]


def test_meta_functions_beside_custom_operators_use_the_installed_torch(tmp_path, monkeypatch, no_torch):
    write_files(tmp_path / "venv" / SITE, {OPERATORS: ENTRY, "torch/version.py": "__version__ = '2.5.1'"})
    write_files(tmp_path, {"ops.py": "import torch\n@register_meta(torch.ops.mylib.f)\ndef f(x): ...\n"})
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "venv"))
    snapshot = Workspace(Settings(), RULES).snapshot(tmp_path / "ops.py")
    assert snapshot.file(DecoratedFile)
    assert snapshot.release_name == "2.5"
