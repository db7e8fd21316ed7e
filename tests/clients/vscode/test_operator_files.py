"""Reading and editing native_functions.yaml and shape functions."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.clients.programs import SCRIPTS, run
from tests.clients.samples import MENDED_OPERATORS, OPERATORS
from tests.support import torch_sources

pytestmark = pytest.mark.xdist_group("vscode")


def test_squiggle_problem_hover_and_definition(start):
    with start() as window:
        expect(window.errors).to_have_count(1)
        window.command("Focus on Problems View")
        problem = window.problems.filter(has_text="legacy-type")
        expect(problem).to_contain_text("`int64_t` is not a schema type")
        # VS Code counts UTF-16 units here, and the note before the mistake takes two.
        expect(problem).to_contain_text("[Ln 5, Col 48]")

        expect(window.hover(1, 11)).to_contain_text("def framed(")
        window.page.keyboard.press("Escape")
        window.page.keyboard.press("F12")
        expect(window.active_tab).to_contain_text("_shape_functions.py")
        expect(window.status_bar).to_contain_text("Ln 4, Col 5")


def test_schemas_are_highlighted(start):
    with start() as window:
        # Without the grammar, each schema is one token.
        in_yaml = [window.colour("rescale_", token) for token in ("rescale_", "float", "a!", "gain", "0.5")]
        assert len(set(in_yaml)) == 5
        window.open("_shape_functions.py")
        in_python = [window.colour("aten::frames", token) for token in ("frames", "int", "hop", "1")]
        assert in_python == in_yaml[:2] + in_yaml[3:]


def test_a_quick_fix_and_a_completion(start):
    with start() as window:
        expect(window.errors).to_have_count(1)
        expect(window.quick_fixes(5, 50).filter(has_text="Apply all safe fixes")).to_be_visible()
        expect(window.page.locator(".action-widget .monaco-list-row.focused")).to_contain_text("Write `int`")
        window.page.keyboard.press("Enter")
        expect(window.line("decimate")).to_contain_text("int factor=2")
        expect(window.errors).to_have_count(0)

        window.go_to(3, 20)
        window.accept("\nSparseCU", "SparseCUDA")
        expect(window.line("SparseCUDA")).to_be_visible()


def test_tab_and_enter_while_writing_an_entry(start, project):
    file = project / "native_functions.yaml"
    # The names that are typed below are the start of these words.
    file.write_text(f"{OPERATORS}# halve_all doubled_up count_all\n", "utf-8")
    (project / "other.yaml").write_text("halve_all:\n  dispatch:")
    with start() as window:
        keyboard = window.page.keyboard

        def fill_in(text):
            keyboard.type(text)
            # Asking shows what typing would, and also shows when the answer is in.
            keyboard.press("Control+Space")
            expect(window.suggestions).to_contain_text("No suggestions")
            keyboard.press("Tab")

        expect(window.errors).to_have_count(1)
        keyboard.press("Control+End")
        window.accept("- fu", "- func")
        fill_in("halve")
        fill_in("Tensor self, int count")
        keyboard.press("Tab")
        keyboard.type("\n  ")
        window.accept("disp", "dispatch")
        keyboard.type("\n")
        expect(window.status_bar).to_contain_text("Ln 11, Col 5")
        keyboard.type("CPU: kernel # \n")
        keyboard.press("Shift+Home")
        window.accept("- struc", "- structured family")
        fill_in("doubled")
        keyboard.type(", int n")
        keyboard.press("Control+S")
        window.wait_until(lambda: "int n" in file.read_text("utf-8"))
        written = file.read_text("utf-8")
        assert "- func: halve(Tensor self, int count) -> Tensor\n  dispatch:\n    CPU: kernel" in written
        assert "- func: doubled.out(Tensor self, int n, *, Tensor(a!) out)" in written

        # Other YAML files are as they were.
        window.open("other.yaml")
        window.go_to(2, 12)
        keyboard.type("\n")
        expect(window.status_bar).to_contain_text("Ln 3, Col 3")
        window.accept("halve", "halve_all")


def test_a_branch_switch_a_new_shape_function_and_the_palette(start, project):
    native, jit = project / "aten/src/ATen/native", project / "torch/jit"
    registry = project / "torch/csrc/jit/runtime/serialized_shape_function_registry.cpp"
    for folder in (native, jit, registry.parent):
        folder.mkdir(parents=True)
    (project / "native_functions.yaml").unlink()
    # It has no findings, so only the server's notification can tell of another release.
    (native / "native_functions.yaml").write_text(MENDED_OPERATORS.partition("\n- func: rescale_")[0], "utf-8")
    (project / "_shape_functions.py").rename(jit / "_shape_functions.py")
    run(SCRIPTS / "shape-lsp", "generate", "registry", "-o", registry, cwd=project)
    (project / "version.txt").write_text("2.12.0a0\n")
    with start(native / "native_functions.yaml", folder=project) as window:
        expect(window.status_bar).to_contain_text("PyTorch 2.12")
        (project / "version.txt").write_text("2.13.0a0\n")
        expect(window.status_bar).to_contain_text("PyTorch 2.13")

        expect(window.quick_fixes(5, 11).filter(has_text="Add a shape function")).to_be_visible()
        window.choose_action("Add a shape function")
        expect(window.active_tab).to_contain_text("_shape_functions.py")
        expect(window.line("def decimate(")).to_be_in_viewport()

        window.command("shape-lsp: Generate Shape Registry")
        expect(window.notification("generated again")).to_be_visible()
        # Save All goes by the tabs, and a file that was edited in the background gets its tab a moment later.
        expect(window.page.locator(".tab.dirty", has_text=registry.name)).to_be_visible()
        window.command("File: Save All")
        window.wait_until(lambda: "aten::decimate" in registry.read_text("utf-8"))

        window.command("shape-lsp: Show Rules")
        page = window.page.frame_locator("iframe.webview").frame_locator("#active-frame")
        expect(page.get_by_role("heading", name="legacy-type")).to_be_visible()


def test_the_places_in_a_real_hover_are_links_and_need_no_scrolling(start, tmp_path):
    tree = shutil.copytree(torch_sources.torch_tree("2.13.0"), tmp_path / "torch")
    file = tree / torch_sources.OPERATORS
    line = file.read_text("utf-8").partition("- func: topk(")[0].count("\n") + 1
    with start(file, folder=tree) as window:
        expect(window.status_bar).to_contain_text("PyTorch 2.13")
        hover = window.hover(line, len("- func: to"))
        expect(hover.locator(".monaco-tokenized-source", has_text="def topk(")).to_be_visible()
        for part in hover.locator("a, .monaco-tokenized-source").all():
            expect(part).to_be_in_viewport(ratio=0.99)
        hover.locator("a", has_text="_shape_functions.py").first.click()
        expect(window.active_tab).to_contain_text("_shape_functions.py")
        expect(window.line("def topk(")).to_be_in_viewport()


def test_saving_applies_the_safe_fixes(start):
    with start(settings={"editor.codeActionsOnSave": {"source.fixAll.shape-lsp": "explicit"}}) as window:
        expect(window.errors).to_have_count(1)
        window.page.keyboard.press("Control+S")
        expect(window.line("decimate")).to_contain_text("int factor=2")
