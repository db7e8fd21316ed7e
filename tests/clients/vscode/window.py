"""Drives VS Code, as code-server in Chromium. Typed, because the screenshot script uses it too."""

import json
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Locator, Page, expect, sync_playwright
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from tests.clients.programs import environment, installed, on_path, run

TIMEOUT_MS = 180_000
_RETOKENIZE_MS = 5_000
_QUIET_SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "chat.disableAIFeatures": True,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "security.workspace.trust.startupPrompt": "never",
}
_CHROMIUM_OPTIONS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]


class Window:
    def __init__(self, page: Page, home: Path) -> None:
        self.page, self.home = page, home
        self.errors = page.locator(".editor-instance .squiggly-error")
        self.problems = page.locator(".markers-panel .monaco-list-row")
        self.suggestions = page.locator(".suggest-widget.visible")
        self.status_bar = page.locator(".statusbar")
        self.active_tab = page.locator(".editor-group-container.active .tab.active")

    def command(self, title: str) -> None:
        self._pick(f">{title}", title)

    def open(self, name: str) -> None:
        self.page.locator(".explorer-folders-view").get_by_role("treeitem", name=name).dblclick()
        expect(self.active_tab).to_contain_text(name)

    def go_to(self, line: int, column: int) -> None:
        self._pick(f":{line}:{column}", str(line))
        expect(self.status_bar).to_contain_text(f"Ln {line},")

    def line(self, text: str) -> Locator:
        return self.page.locator(".editor-instance .view-line", has_text=text)

    def quick_fixes(self, line: int, column: int) -> Locator:
        self.go_to(line, column)
        rows = self.page.locator(".action-widget .monaco-list-row")
        refusal = self.page.locator(".monaco-editor-overlaymessage")

        def is_open() -> bool:
            self.page.keyboard.press("Escape")
            expect(refusal).to_have_count(0)
            self.page.keyboard.press("Control+.")
            expect(rows.or_(refusal).first).to_be_visible()
            return rows.count() > 0

        # The light bulb's own request cancels one that is still waiting, and VS Code then says that there are none.
        self.wait_until(is_open)
        return rows

    def choose_action(self, title: str) -> None:
        """In the open menu, which ignores a click until the mouse has moved over it."""
        focused = self.page.locator(".action-widget .monaco-list-row.focused")
        for _ in range(self.page.locator(".action-widget .monaco-list-row").count()):
            if title not in focused.inner_text():
                self.page.keyboard.press("ArrowDown")
        expect(focused).to_contain_text(title)
        self.page.keyboard.press("Enter")

    def accept(self, typed: str, label: str) -> None:
        self.page.keyboard.type(typed)
        self.page.keyboard.press("Control+Space")
        expect(self.suggestions.locator(".monaco-list-row.focused")).to_contain_text(label)
        self.page.keyboard.press("Tab")
        expect(self.suggestions).to_have_count(0)

    def hover(self, line: int, column: int) -> Locator:
        self.go_to(line, column)
        self.command("Show or Focus Hover")
        return self.page.locator(".monaco-hover:visible")

    def set(self, setting: str, value: str) -> None:
        """In the Settings editor, which must be showing it."""
        field = self.page.locator(".settings-editor").get_by_role("textbox", name=setting, exact=True)

        def is_filled() -> bool:
            field.fill(value)
            return field.input_value() == value

        # The field is drawn again after each save, which can undo the selection that `fill` makes.
        self.wait_until(is_filled)

    def notification(self, text: str) -> Locator:
        return self.page.locator(".notification-toast", has_text=text)

    def colour(self, line: str, token: str) -> str:
        """Of the first token with exactly this text."""
        pattern = re.compile(rf"^\s*{re.escape(token)}\s*$")
        found = self.line(line).locator("span > span", has_text=pattern).first

        def is_there() -> bool:
            try:
                found.wait_for(timeout=_RETOKENIZE_MS)
            except PlaywrightTimeout:
                self.command("Developer: Force Retokenize")
                return False
            return True

        # VS Code gives up on a line after half a second, which a busy machine needs to compile C++'s patterns.
        self.wait_until(is_there)
        return str(found.evaluate("e => getComputedStyle(e).color"))

    def log(self) -> str:
        return "".join(path.read_text() for path in self.home.glob("data/logs/*/exthost*/shape-lsp.shape-lsp/*.log"))

    def wait_until(self, condition: Callable[[], bool]) -> None:
        """For what `expect` cannot see, such as a file."""
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting"
            self.page.wait_for_timeout(100)

    def _pick(self, typed: str, row: str) -> None:
        self.page.keyboard.press("F1")
        box = self.page.locator(".quick-input-widget")
        box.locator(".quick-input-box input").fill(typed)
        expect(box.locator(".monaco-list-row.focused")).to_contain_text(row)
        self.page.keyboard.press("Enter")


@contextmanager
def open_vscode(
    home: Path,
    file: Path,
    extensions: Sequence[Path],
    *,
    path: Sequence[Path],
    folder: Path | None = None,
    settings: Mapping[str, object] | None = None,
    is_trusted: bool = True,
) -> Iterator[Window]:
    """Opens a file and a folder. `home` gets the editor's state; a second call with it is the same user's next start."""
    program = installed("code-server", "code-server")
    # The launcher takes the first `node` on PATH, and needs its own. VSCODE_CLI keeps a login shell's PATH out.
    env = environment(program.parent, *path, EXTENSIONS_GALLERY="{}", VSCODE_CLI="1", XDG_DATA_HOME=str(home))
    (home / "data/User").mkdir(parents=True, exist_ok=True)
    (home / "data/User/settings.json").write_text(json.dumps({**_QUIET_SETTINGS, **(settings or {})}))
    command = [str(program), f"--config={home}/config.yaml", f"--user-data-dir={home}/data"]
    command += [f"--extensions-dir={home}/extensions", "--disable-telemetry", "--disable-update-check"]
    if extensions:
        run(*command, *(f"--install-extension={each}" for each in extensions), cwd=home, env=env)
    command += ["--bind-addr=127.0.0.1:0", "--auth=none", "--disable-proxy"]
    command += ["--disable-workspace-trust"] if is_trusted else []

    expect.set_options(timeout=TIMEOUT_MS)
    with _serving(command, env, home / "code-server.log") as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=on_path("chromium"), args=_CHROMIUM_OPTIONS)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(TIMEOUT_MS)
        payload = json.dumps([["openFile", f"vscode-remote://{address}{file}"]])
        page.goto(f"http://{address}/?{urlencode({'folder': folder or file.parent, 'payload': payload})}")
        window = Window(page, home)
        try:
            # The editor takes the focus late, which would close a palette that is open by then.
            expect(page.locator(".editor-instance .monaco-editor.focused")).to_be_visible()
            yield window
        except Exception as error:
            page.screenshot(path=home / "failure.png")
            error.add_note(f"The window: {home / 'failure.png'}\nThe extension's log:\n{window.log()}")
            raise


@contextmanager
def _serving(command: list[str], env: Mapping[str, str], log: Path) -> Iterator[str]:
    with log.open("w") as output:
        process = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    try:
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        while not (listening := re.search(r"listening on http://(127\.0\.0\.1:\d+)/", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield listening[1]
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
