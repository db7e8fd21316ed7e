"""Finding, installing, configuring and restarting the server."""

import os
import signal
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.clients.programs import SCRIPTS, run
from tests.clients.samples import BACKEND
from tests.clients.vscode.files import write_program, write_settings
from tests.clients.vscode.stand_ins import python_extension

pytestmark = pytest.mark.xdist_group("vscode")
SERVER = SCRIPTS / "shape-lsp"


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
