"""Takes the README's picture: the built extension in VS Code, on a copy of examples/.

Run .ci/install-clients, and then in the top folder: .venv/bin/python -m scripts.take_screenshot
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.clients.programs import ROOT, SCRIPTS, build_vsix
from tests.clients.vscode import open_vscode

PICTURE = ROOT / "docs/images/vscode.png"
SETTINGS = {
    "workbench.colorTheme": "Dark Modern",
    "workbench.activityBar.location": "hidden",
    "breadcrumbs.enabled": False,
    "editor.minimap.enabled": False,
    "editor.stickyScroll.enabled": False,
    "editor.lightbulb.enabled": "off",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file = shutil.copytree(ROOT / "examples", Path(scratch, "examples")) / "native_functions.yaml"
        lines = file.read_text("utf-8").splitlines()
        line = next(number for number, text in enumerate(lines, 1) if text.startswith("- func: frames("))
        with open_vscode(Path(scratch, "home"), file, [build_vsix()], path=[SCRIPTS], settings=SETTINGS) as window:
            window.page.set_viewport_size({"width": 1180, "height": 1000})
            expect(window.status_bar).to_contain_text("PyTorch")
            window.command("Toggle Primary Side Bar Visibility")
            window.command("Focus on Problems View")
            expect(window.problems.filter(has_text="legacy-type")).to_be_visible()
            hover = window.hover(line, len("- func: fr"))
            # Code in a hover is plain text until its grammar has loaded.
            expect(hover.locator(".monaco-tokenized-source", has_text="def frames(")).to_be_visible()
            PICTURE.parent.mkdir(exist_ok=True)
            window.page.screenshot(path=PICTURE, animations="disabled")
    print(f"Wrote {PICTURE.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
