"""Writes the file names of the table of formats into the editors' set-ups, the hooks and the docs.

A test fails when one of them is out of date.
"""

import json
import re
from pathlib import Path

from shape_lsp.workspace.formats import FILE_NAMES, FILE_PATHS, FORMATS, glob_as_regex

ROOT = Path(__file__).resolve().parent.parent


def _lists() -> list[tuple[str, str, str, str]]:
    """Each file, the texts between which its list stands, and the list."""
    patterns = FILE_NAMES + FILE_PATHS
    anywhere = [f"**/{each}" for each in patterns]
    titled = [(each.title, each.names + each.paths) for each in FORMATS]
    rows = [f"| {title} | {', '.join(f'`{each}`' for each in globs)} |\n" for title, globs in titled if globs]
    return [
        ("vscode-client/src/known-files.json", "[", "]\n", json.dumps(anywhere, indent=2)[1:-1]),
        ("lsp/shape_lsp.lua", "local known_names = {\n", "}\n", "".join(f"  '{name}',\n" for name in FILE_NAMES)),
        ("lsp/shape_lsp.lua", "local known_paths = {\n", "}\n", "".join(f"  '**/{each}',\n" for each in FILE_PATHS)),
        (".pre-commit-hooks.yaml", "(?x)(^|/)(\n      ", "\n    )$", "\n      | ".join(map(glob_as_regex, patterns))),
        ("docs/linting.md", "include_patterns = [", "]\n", "".join(f"\n  '{each}'," for each in anywhere) + "\n"),
        ("docs/editors.md", "| Files | Names |\n|---|---|\n", "\nThe server", "".join(rows)),
    ]


def current_texts() -> dict[Path, str]:
    texts: dict[Path, str] = {}
    for name, before, after, listed in _lists():
        text = texts.get(ROOT / name) or (ROOT / name).read_text("utf-8")
        old = re.search(f"{re.escape(before)}(.*?){re.escape(after)}", text, re.DOTALL)
        if old is None:
            raise SystemExit(f"{name} has lost its list of files.")
        texts[ROOT / name] = text[: old.start(1)] + listed + text[old.end(1) :]
    return texts


if __name__ == "__main__":
    for path, text in current_texts().items():
        path.write_text(text, "utf-8")
