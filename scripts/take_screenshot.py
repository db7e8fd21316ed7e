"""Takes the README's two pictures: the built extension in VS Code, on a copy of examples/.

Run .ci/install-clients, and then in the top folder: .venv/bin/python -m scripts.take_screenshot
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.clients.programs import ROOT, SCRIPTS, build_vsix
from tests.clients.vscode.window import Window, open_vscode

IMAGES = ROOT / "docs/images"
SETTINGS = {
    "workbench.colorTheme": "Dark Modern",
    "workbench.activityBar.location": "hidden",
    "breadcrumbs.enabled": False,
    "editor.minimap.enabled": False,
    "editor.stickyScroll.enabled": False,
    "editor.lightbulb.enabled": "off",
}


def _place_of(text: str, file: Path) -> tuple[int, int]:
    """The line and column at which the first `text` ends."""
    lines = file.read_text("utf-8").splitlines()
    return next((number, line.index(text) + len(text)) for number, line in enumerate(lines, 1) if text in line)


def _show_problem(window: Window, rule: str) -> None:
    window.command("Focus on Problems View")
    expect(window.problems.filter(has_text=rule)).to_be_visible()


def _show_operators(window: Window, file: Path) -> None:
    expect(window.status_bar).to_contain_text("PyTorch")
    window.command("Toggle Primary Side Bar Visibility")
    _show_problem(window, "legacy-type")
    hover = window.hover(*_place_of("- func: fr", file))
    # Code in a hover is plain text until its grammar has loaded.
    expect(hover.locator(".monaco-tokenized-source", has_text="def frames(")).to_be_visible()


def _show_extension(window: Window, file: Path) -> None:
    _show_problem(window, "unknown-operator")
    python = file.with_name("audio.py")
    window.open(python.name)
    window.command("Toggle Primary Side Bar Visibility")
    _show_problem(window, "call-arguments")
    hover = window.hover(*_place_of("torch.ops.audio.ec", python))
    expect(hover.locator(".monaco-tokenized-source", has_text="decay").first).to_be_visible()


#: Each picture, the example that is opened for it, and what sets the scene.
PICTURES = [
    ("vscode.png", "native_functions.yaml", _show_operators),
    ("vscode-extension.png", "extension/ops.cpp", _show_extension),
]


def main() -> None:
    extension = build_vsix()
    for name, example, show in PICTURES:
        with tempfile.TemporaryDirectory() as scratch:
            file = shutil.copytree(ROOT / "examples", Path(scratch, "examples")) / example
            with open_vscode(Path(scratch, "home"), file, [extension], path=[SCRIPTS], settings=SETTINGS) as window:
                window.page.set_viewport_size({"width": 1180, "height": 1000})
                show(window, file)
                window.page.screenshot(path=IMAGES / name, animations="disabled")
        print(f"Wrote {(IMAGES / name).relative_to(ROOT)}", flush=True)


if __name__ == "__main__":
    main()
