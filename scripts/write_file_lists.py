"""Writes the names and words of the table of formats into the editors' set-ups, the hooks and the docs.

A test fails when one of them is out of date.
"""

import json
import re
from pathlib import Path

from shape_lsp.workspace.formats import (
    CONTENT_FORMATS,
    FILE_NAMES,
    FILE_PATHS,
    FORMATS,
    SOURCE_SUFFIXES,
    Format,
    glob_as_regex,
)

ROOT = Path(__file__).resolve().parent.parent


def _suffixes(format_: Format) -> tuple[str, ...]:
    return tuple(each for each in SOURCE_SUFFIXES if re.search(format_.language.suffix, each))


def _lua_table(lists: dict[str, tuple[str, ...]]) -> str:
    fields = (
        f"    {key} = {{ {', '.join(map(repr, values))} }},\n".replace("{  }", "{}") for key, values in lists.items()
    )
    return f"  {{\n{''.join(fields)}  }},\n"


def _row(format_: Format) -> str:
    def listed(texts: tuple[str, ...]) -> str:
        return ", ".join(f"`{each}`" for each in texts)

    if format_.words:
        return f"| {format_.title} | Any {listed(_suffixes(format_))} file that contains {listed(format_.words)} |\n"
    globs = format_.names + format_.paths
    return f"| {format_.title} | {listed(globs)} |\n" if globs else ""


def _lists() -> list[tuple[str, str, str, str]]:
    """Each file, the texts between which its list stands, and the list."""
    patterns = FILE_NAMES + FILE_PATHS
    sources = [
        {
            "suffixes": _suffixes(each),
            "words": tuple(word for word in each.words if word not in each.quiet_words),
            "quiet_words": each.quiet_words,
            "weak_words": each.weak_words,
        }
        for each in CONTENT_FORMATS
    ]
    # The hooks and lintrunner go by names alone, so they pass every source.
    suffixes = tuple(dict.fromkeys(suffix for each in sources for suffix in each["suffixes"]))
    linted = [*(each for each in patterns if not each.endswith(suffixes)), *(f"*{each}" for each in suffixes)]
    return [
        (
            "vscode-client/src/known-files.json",
            "[",
            "]\n",
            json.dumps([f"**/{each}" for each in patterns], indent=2)[1:-1],
        ),
        (
            "vscode-client/src/known-sources.json",
            "[\n",
            "\n]\n",
            ",\n".join(f"  {json.dumps(each)}" for each in sources),
        ),
        ("lsp/shape_lsp.lua", "local known_names = {\n", "}\n", "".join(f"  '{name}',\n" for name in FILE_NAMES)),
        ("lsp/shape_lsp.lua", "local known_paths = {\n", "}\n", "".join(f"  '**/{each}',\n" for each in FILE_PATHS)),
        ("lsp/shape_lsp.lua", "local known_sources = {\n", "}\n\n", "".join(map(_lua_table, sources))),
        (".pre-commit-hooks.yaml", "(?x)(^|/)(\n      ", "\n    )$", "\n      | ".join(map(glob_as_regex, linted))),
        ("docs/linting.md", "include_patterns = [", "]\n", "".join(f"\n  '**/{each}'," for each in linted) + "\n"),
        ("docs/editors.md", "| Files | Names |\n|---|---|\n", "\nThe server", "".join(map(_row, FORMATS))),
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
