"""Which files start the server, and are sent to it."""

import json
from fnmatch import fnmatchcase

import pytest
from playwright.sync_api import expect

from tests.clients.programs import ROOT, on_path, run
from tests.clients.samples import KNOWN_NAMES, OPERATORS, UNRELATED_CPP, UNRELATED_NAMES
from tests.clients.vscode.files import write_settings
from tests.clients.vscode.stand_ins import cpp_extension

pytestmark = pytest.mark.xdist_group("vscode")


def test_the_patterns_match_the_known_names_only():
    patterns = json.loads((ROOT / "vscode-client/src/known-files.json").read_text())
    matched = [name for name in KNOWN_NAMES + UNRELATED_NAMES if any(fnmatchcase(f"/a/{name}", p) for p in patterns)]
    assert matched == KNOWN_NAMES


@pytest.mark.usefixtures("vsix")  # Its build installs esbuild.
def test_paths_as_on_windows():
    run(on_path("npm"), "--prefix", "vscode-client", "test", cwd=ROOT)


def test_another_file_is_attached_only_once_a_pattern_names_it(start, project):
    (project / "my_ops.yaml").write_text(OPERATORS, "utf-8")
    write_settings(project, {})
    with start("my_ops.yaml") as window:
        window.open("native_functions.yaml")
        expect(window.errors).to_have_count(1)
        window.command("Focus on Problems View")
        expect(window.problems.filter(has_text="legacy-type")).to_have_count(1)
        expect(window.problems.filter(has_text="my_ops.yaml")).to_have_count(0)
        window.open("my_ops.yaml")
        expect(window.errors).to_have_count(0)
        write_settings(project, {"extra-files": ["my_ops.yaml"]})
        expect(window.errors).to_have_count(1)


def test_unrelated_cpp_starts_nothing_until_it_gets_a_library(start, vsix, project, tmp_path):
    (project / "main.cpp").write_text(UNRELATED_CPP)
    with start("main.cpp", [vsix, cpp_extension(tmp_path)]) as window:
        # The literals of pybind stay whole.
        assert window.colour("twice", '"twice"') == window.colour("twice", '"twice(n)->int"')
        window.command("Wait for Activation")
        expect(window.status_bar).to_contain_text("Both are active")
        window.go_to(2, 1)
        expect(window.status_bar).not_to_contain_text("PyTorch")
        expect(window.notification("shape-lsp")).to_have_count(0)
        assert "Running" not in window.log()

        window.page.keyboard.insert_text('TORCH_LIBRARY(new, m) { m.def("f(double x) -> ()"); }')
        expect(window.errors).to_have_count(1)
        expect(window.status_bar).to_contain_text("PyTorch 2.")
        window.wait_until(lambda: "Started shape-lsp" in window.log())
        assert window.log().count("Running") == 1


def test_a_missing_server_is_offered_for_a_definition_but_not_for_a_call(start, project):
    (project / "model.py").write_text('import torch\n\ntorch.ops.aten.abs(x)\nscript.define("def f(x): ...")\n\n')
    with start("model.py", path=[]) as window:
        # The command runs after all that the opening of the file has set off.
        window.command("shape-lsp: Restart Server")
        window.command("shape-lsp: Show Log")
        expect(window.notification("shape-lsp")).to_have_count(0)
        window.open("model.py")
        window.go_to(5, 1)
        window.page.keyboard.insert_text("""torch.library.define("new::f", '(Tensor x, int n) -> ()')""")
        expect(window.notification("server was not found")).to_be_visible()
        assert window.colour("new::f", "int") != window.colour("new::f", "n")
