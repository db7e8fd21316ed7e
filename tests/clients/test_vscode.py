import json
import os
import shutil
import signal
import sys
import zipfile
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.clients.programs import ROOT, SCRIPTS, build_vsix, on_path, run
from tests.clients.samples import BACKEND, KNOWN_NAMES, MENDED_OPERATORS, OPERATORS, UNRELATED_CPP, UNRELATED_NAMES
from tests.clients.vscode import open_vscode
from tests.support import torch_sources

# These tests run on one worker. They share the .vsix, and one browser at a time is enough.
pytestmark = pytest.mark.xdist_group("vscode")
SERVER = SCRIPTS / "shape-lsp"


@pytest.fixture(scope="session")
def vsix():
    return build_vsix()


@pytest.fixture
def start(vsix, project, tmp_path):
    def start(name="native_functions.yaml", extensions=(vsix,), path=(SCRIPTS,), **options):
        return open_vscode(tmp_path / "home", project / name, extensions, path=path, **options)

    return start


def write_settings(project, settings):
    (project / ".vscode").mkdir(exist_ok=True)
    (project / ".vscode/settings.json").write_text(json.dumps({f"shape-lsp.{key}": settings[key] for key in settings}))


def write_program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def python_extension(folder, *prefixes):
    """A stand-in for Microsoft's, which only its marketplace has. It gives that API's answers, and a command selects the next environment."""
    manifest = {"publisher": "ms-python", "name": "python", "version": "1.0.0", "engines": {"vscode": "^1.91.0"}}
    manifest |= {
        "main": "main.js",
        "activationEvents": [],
        "contributes": {"commands": [{"command": "python.next", "title": "Select Next Interpreter"}]},
        "capabilities": {"untrustedWorkspaces": {"supported": True}},
    }
    main = f"""
        const vscode = require("vscode"), prefixes = {json.dumps([*map(str, prefixes)])}, changed = new vscode.EventEmitter();
        vscode.commands.registerCommand("python.next", () => changed.fire(prefixes.shift()));
        exports.activate = () => ({{ environments: {{
            getActiveEnvironmentPath: () => ({{ id: prefixes[0], path: prefixes[0] }}),
            resolveEnvironment: async ({{ id }}) => ({{ executable: {{ uri: vscode.Uri.file(id + "/bin/python"), sysPrefix: id }} }}),
            onDidChangeActiveEnvironmentPath: changed.event,
        }} }});
    """
    return pack(folder / "python.vsix", manifest, main)


def cpp_extension(folder):
    """A stand-in for a C++ extension that renames without `prepareRename`. Its command returns once ours is active."""
    manifest = {"publisher": "test", "name": "cpp", "version": "1.0.0", "engines": {"vscode": "^1.91.0"}}
    manifest |= {
        "main": "main.js",
        "activationEvents": ["onLanguage:cpp"],
        "contributes": {"commands": [{"command": "cpp.wait", "title": "Wait for Activation"}]},
    }
    main = """
        const vscode = require("vscode");
        vscode.languages.registerRenameProvider("cpp", { provideRenameEdits(document, cursor, name) {
            const edit = new vscode.WorkspaceEdit();
            edit.replace(document.uri, document.getWordRangeAtPosition(cursor), name);
            return edit;
        } });
        vscode.commands.registerCommand("cpp.wait", async () => {
            await vscode.extensions.getExtension("shape-lsp.shape-lsp").activate();
            vscode.window.setStatusBarMessage("Both are active");
        });
    """
    return pack(folder / "cpp.vsix", manifest, main)


def pack(path, manifest, main):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("extension/package.json", json.dumps(manifest))
        archive.writestr("extension/main.js", main)
    return path


def test_the_patterns_match_the_known_names_only():
    patterns = json.loads((ROOT / "vscode-client/src/known-files.json").read_text())
    matched = [name for name in KNOWN_NAMES + UNRELATED_NAMES if any(fnmatchcase(f"/a/{name}", p) for p in patterns)]
    assert matched == KNOWN_NAMES


@pytest.mark.usefixtures("vsix")  # Its build installs esbuild.
def test_paths_as_on_windows():
    run(on_path("npm"), "--prefix", "vscode-client", "test", cwd=ROOT)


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


def test_settings_apply_without_a_restart_and_the_commands_work(start, project):
    write_settings(project, {"torch-version": "2.13"})
    with start() as window:
        expect(window.errors).to_have_count(1)
        expect(window.status_bar).to_contain_text("PyTorch 2.13")
        write_settings(project, {"torch-version": "2.4", "ignore": ["legacy-type"]})
        expect(window.errors).to_have_count(0)
        expect(window.status_bar).to_contain_text("PyTorch 2.4")
        window.command("shape-lsp: Show Log")
        starts = window.page.locator(".panel .view-line", has_text="Started shape-lsp")
        expect(starts).to_have_count(1)
        window.command("shape-lsp: Restart Server")
        expect(starts).to_have_count(2)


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


def test_the_first_start_installs_the_carried_server_and_the_next_finds_it(start, tmp_path):
    python_only = tmp_path / "python-only"
    python_only.mkdir()
    (python_only / "python3").symlink_to(Path(sys.executable).resolve())
    with start(path=[python_only]) as window:
        window.notification("server was not found").get_by_role("button", name="Install", exact=True).click()
        expect(window.errors).to_have_count(1)
    with start(path=[python_only], extensions=[]) as window:
        expect(window.errors).to_have_count(1)
        assert window.log().count("pip install") == 1


def test_a_server_that_fails_gets_one_message_with_the_way_out(start, project):
    program = write_program(project / "tools/shape-lsp", "echo 'No module named pygls' >&2; exit 1")
    write_settings(project, {"path": "tools/shape-lsp"})
    with start() as window:
        message = window.notification("No module named pygls")
        expect(message).to_contain_text("Set shape-lsp.path to a working server, or try again. shape-lsp could not")

        write_program(program, '[ "$1" = --version ] && echo shape-lsp 0')
        message.get_by_role("button", name="Try Again").click()
        expect(message).to_have_count(0)
        message = window.notification("shape-lsp could not start")
        expect(message).to_be_visible()
        expect(window.notification("shape-lsp")).to_have_count(1)

        write_program(program, f'exec "{SERVER}" "$@"')
        message.get_by_role("button", name="Try Again").click()
        expect(window.errors).to_have_count(1)


def test_set_path_in_a_remote_window(start, project, tmp_path):
    """code-server's windows are remote ones."""
    write_program(project / "tools/server", f'exec "{SERVER}" "$@"')
    write_program(tmp_path / "bin/bare-name", f'exec "{SERVER}" "$@"')
    with start(path=[tmp_path / "bin"]) as window:
        window.notification("server was not found").get_by_role("button", name="Set Path").click()
        window.set("shape-lsp.path", "${workspaceFolder}/missing")
        expect(window.notification(f"no program at {project}/missing")).to_be_visible()
        expect(window.notification("shape-lsp")).to_have_count(1)
        for starts, setting in enumerate(["${workspaceFolder}/tools/server", "bare-name"], 1):
            window.set("shape-lsp.path", setting)
            window.wait_until(lambda starts=starts: window.log().count("Started shape-lsp") == starts)
            expect(window.notification("shape-lsp")).to_have_count(0)
        assert f"Running {tmp_path}/bin/bare-name" in window.log()
        assert "bare-name" in (window.home / "data/Machine/settings.json").read_text()


def test_a_server_that_dies_is_started_again(start, project, tmp_path):
    pid_file = tmp_path / "pid"
    program = write_program(tmp_path / "wrapper", f'echo $$ > "{pid_file}"; exec "{SERVER}" "$@"')
    write_settings(project, {"path": str(program)})
    with start() as window:
        expect(window.errors).to_have_count(1)
        os.kill(int(pid_file.read_text()), signal.SIGKILL)
        window.command("shape-lsp: Show Log")
        expect(window.page.locator(".panel .view-line", has_text="Started shape-lsp")).to_have_count(2)
        expect(window.errors).to_have_count(1)


def test_the_selected_interpreter_gives_the_server_and_its_torch(start, vsix, project, tmp_path):
    has_server, has_torch, seen = tmp_path / "has-server", tmp_path / "has-torch", tmp_path / "seen"
    write_program(has_server / "bin/shape-lsp", f'echo "$VIRTUAL_ENV ${{PATH%%:*}}" > "{seen}"; exec "{SERVER}" "$@"')
    run(sys.executable, "-m", "venv", "--without-pip", has_torch, cwd=tmp_path)
    native = next(has_torch.glob("lib/*/site-packages")) / "torchgen/packaged/ATen/native"
    native.mkdir(parents=True)
    (project / "native_functions.yaml").rename(native / "native_functions.yaml")
    (project / "xla_native_functions.yaml").write_text(BACKEND)
    with start("xla_native_functions.yaml", [vsix, python_extension(tmp_path, has_server, has_torch)]) as window:
        window.wait_until(lambda: "Started shape-lsp" in window.log())
        window.command("Select Next Interpreter")
        expect(window.errors).to_have_count(1)
        window.command("Focus on Problems View")
        expect(window.problems.filter(has_text="no_such_op")).to_be_visible()
    assert seen.read_text().split() == [str(has_server), str(has_server / "bin")]


def test_an_untrusted_workspace_does_not_choose_the_program(start, vsix, project, tmp_path):
    ran = tmp_path / "ran"
    program = write_program(project / ".venv/bin/shape-lsp", f'touch "{ran}"; exec "{SERVER}" "$@"')
    write_settings(project, {"path": str(program)})
    with start(extensions=[vsix, python_extension(tmp_path, project / ".venv")], is_trusted=False) as window:
        expect(window.status_bar).to_contain_text("Restricted Mode")
        expect(window.errors).to_have_count(1)
    assert not ran.exists()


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
    run(SERVER, "generate", "registry", "-o", registry, cwd=project)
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


def place_of(file, text):
    """The line and column just inside the first such text."""
    before = file.read_text().partition(text)[0]
    return before.count("\n") + 1, len(before.rpartition("\n")[2]) + 2


def test_the_example_extension(start, vsix, extension, tmp_path):
    ops = extension / "ops.cpp"
    with start("kernels.cpp", [vsix, cpp_extension(tmp_path)]) as window:
        keyboard = window.page.keyboard
        # This file has no telling word, but its repository has.
        expect(window.status_bar).to_contain_text("PyTorch 2.")
        window.go_to(*place_of(extension / "kernels.cpp", "constant_pad_nd"))
        keyboard.press("F2")
        name = window.page.locator(".rename-box input")
        expect(name).to_be_focused()
        name.fill("pad")
        keyboard.press("Enter")
        expect(window.line("at::pad(signal")).to_be_visible()

        window.open("ops.cpp")
        in_one_literal = [window.colour("echo(", token) for token in ("echo", "int", "delay", "0.5")]
        assert len(set(in_one_literal)) == 4
        assert [window.colour("int length", token) for token in ("int", "length")] == in_one_literal[1:3]

        expect(window.errors).to_have_count(1)
        expect(window.quick_fixes(*place_of(ops, "int64_t")).filter(has_text="Write `int`")).to_be_visible()
        window.choose_action("Write `int`")
        expect(window.line("downsample(")).to_contain_text("int factor=2")
        expect(window.errors).to_have_count(0)

        line, column = place_of(ops, 'echo", &')
        expect(window.hover(line, column)).to_contain_text("double decay")
        keyboard.press("Escape")
        keyboard.press("F12")
        expect(window.status_bar).to_contain_text(f"Ln {place_of(ops, 'echo(')[0]},")

        window.go_to(line, column)
        keyboard.press("End")
        window.accept('\nm.impl("fa', "fade_")
        expect(window.line('m.impl("fade_')).to_be_visible()
        keyboard.press("Control+Shift+K")
        expect(window.line('m.impl("fade_')).to_have_count(0)

        use_the_python_half(window, extension, in_one_literal[:3])


def use_the_python_half(window, extension, colours):
    keyboard, audio = window.page.keyboard, extension / "audio.py"
    window.open("audio.py")
    assert [window.colour("peak(Tensor", token) for token in ("peak", "bool", "keepdim")] == colours

    line, column = place_of(audio, "lenght")
    expect(window.quick_fixes(line, column).filter(has_text="`length").first).to_be_visible()
    window.choose_action("`length")
    expect(window.line("fade_(wet")).to_contain_text("length=200")

    expect(window.hover(*place_of(audio, "amplify_(wet"))).to_contain_text("float gain=2.")
    keyboard.press("Escape")

    window.go_to(line, column)
    keyboard.press("End")
    window.accept("\ntorch.ops.audio.downs", "downsample")
    expect(window.line("torch.ops.audio.downsample")).to_be_visible()
    keyboard.type("(wet, ")
    expect(window.page.locator(".parameter-hints-widget .parameter.active")).to_have_text("int factor=2")
    keyboard.press("Escape")

    # Taken now, because VS Code saves the files of a rename a moment after it.
    call, schema = place_of(audio, "echo(signal, 4000"), place_of(extension / "ops.cpp", "echo(")
    window.go_to(*call)
    keyboard.press("F2")
    name = window.page.locator(".rename-box input")
    expect(name).to_be_focused()
    name.fill("reverb")
    keyboard.press("Enter")
    expect(window.line("audio.reverb(signal")).to_be_visible()
    window.wait_until(lambda: all("reverb" in each.read_text() for each in (audio, extension / "ops.cpp")))

    window.go_to(*call)
    keyboard.press("F12")
    expect(window.active_tab).to_contain_text("ops.cpp")
    expect(window.status_bar).to_contain_text(f"Ln {schema[0]},")
    expect(window.line('m.impl("reverb", &echo_cpu')).to_be_visible()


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
