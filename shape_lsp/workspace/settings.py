"""Settings from shape-lsp.toml, pyproject.toml, the command line or an editor."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from shape_lsp.limits import MAX_DEPTH
from shape_lsp.model.release import NEWEST, RELEASE_NAMES
from shape_lsp.syntax.problem import MERGE_CONFLICT, NO_BREAK_SPACE, quote
from shape_lsp.syntax.spelling import advise, did_you_mean
from shape_lsp.workspace.files import Files, UserError, folders_up_from, resolve

_DOTTED_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
#: The values of `min-severity`, the most severe first.
SEVERITIES = ("error", "warning", "hint")


class Settings(NamedTuple):
    """None means that a setting is not given."""

    root: Path | None = None
    torch_version: str | None = None
    select: frozenset[str] | None = None
    extend_select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    error_on_warning: bool | None = None
    min_severity: str | None = None

    def overridden_by(self, other: Settings) -> Settings:
        given = {name: value for name, value in other._asdict().items() if value is not None}
        if other.select is None:
            given["extend_select"] = self.extend_select | other.extend_select
        # Asking for a rule by name outranks a file that ignores it.
        given["ignore"] = (self.ignore - (other.select or frozenset()) - other.extend_select) | other.ignore
        return self._replace(**given)

    def asks_for(self, rule: str) -> bool:
        """The rule is selected by its name."""
        return rule not in self.ignore and rule in (self.select or frozenset()) | self.extend_select

    def enables(self, rule: str) -> bool:
        return rule not in self.ignore and (self.select is None or rule in self.select or rule in self.extend_select)

    @property
    def hidden_severities(self) -> tuple[str, ...]:
        """What fails a check is never hidden."""
        least = "warning" if self.min_severity == "error" and self.error_on_warning else self.min_severity
        return SEVERITIES[SEVERITIES.index(least) + 1 :] if least else ()


ALL_RULES_ADVICE = "See Show Rules in the editor, or `shape-lsp rule`."
SETTING_NAMES = [field.replace("_", "-") for field in Settings._fields]


def parse_settings(table: Mapping[str, Any], folder: Path, rule_names: Collection[str]) -> Settings:
    """`folder` is what a relative root starts from."""
    values: dict[str, Any] = {}
    for key, value in table.items():
        match key, value:
            case "root", str():
                value = resolve(folder / os.path.expanduser(value))  # noqa: PTH111 (Path's raises on an unknown user)
                if not value.is_dir():
                    raise UserError(f"root: {value} is not a folder.")
            case "torch-version", str():
                value = _release_name(value)
            case "select" | "extend-select" | "ignore", list():
                for name in value:
                    if not isinstance(name, str) or name not in rule_names:
                        advice = did_you_mean(str(name), rule_names) or ALL_RULES_ADVICE
                        raise UserError(f"{key}: there is no rule {quote(str(name))}. {advice}")
                value = frozenset(value)
            case "error-on-warning", bool():
                pass
            case "min-severity", _:
                if value not in SEVERITIES:
                    raise UserError(f'{key}: write "error", "warning" or "hint".')
            case "root" | "torch-version", _:
                raise UserError(f"{key}: write a string, in quotes.")
            case "error-on-warning", _:
                raise UserError(f"{key}: write true or false.")
            case _ if key in SETTING_NAMES:
                raise UserError(f"{key}: write a list of rule names.")
            case _:
                raise UserError(f"there is no setting {quote(key)}. {advise(key, SETTING_NAMES)}")
        values[key.replace("-", "_")] = value
    return Settings(**values)


def _release_name(text: str) -> str:
    match = re.fullmatch(r"v?(\d+\.\d+)(?:\.\d\S*)?", text)
    name = match[1] if match else text
    if name not in RELEASE_NAMES:
        raise UserError(
            f"torch-version: {quote(text)} is not supported. Use {RELEASE_NAMES[1]} to {NEWEST}, or legacy."
        )
    return name


def find_settings(files: Files, path: Path, rule_names: Collection[str]) -> Settings:
    """The nearest settings above a file, up to the top of its repository."""
    for found in _settings_files(files, path.parent):
        text, is_pyproject = files.read(found).text, found.name == "pyproject.toml"
        if not is_pyproject or "shape-lsp" in text:
            try:
                table = _table(text, is_pyproject)
                if table is not None:
                    return parse_settings(table, found.parent, rule_names)
            except UserError as error:
                raise UserError(f"{found}: {error}") from None
    return Settings()


@lru_cache(maxsize=1)  # A check asks again for each source of a folder.
def _settings_files(files: Files, folder: Path) -> list[Path]:
    names = "shape-lsp.toml", "pyproject.toml"
    return list(filter(files.exists, (each / name for each in folders_up_from(folder) for name in names)))


def _table(text: str, is_pyproject: bool) -> Mapping[str, Any] | None:
    import tomllib  # Most runs have no settings, and the import takes 10 ms.

    # The time that tomllib takes for a key grows with the square of its parts.
    if key := re.search(f"(?:{_DOTTED_PART}){{{MAX_DEPTH}}}", text):
        line = text.count("\n", 0, key.start()) + 1
        raise UserError(f"line {line}: a key of more than {MAX_DEPTH} parts is nested too deeply to be read.")
    try:
        table: Any = tomllib.loads(text)
    except RecursionError:
        raise UserError("it is nested too deeply to be read.") from None
    except ValueError as error:  # Not only TOMLDecodeError: Python itself refuses an integer of 5,000 digits.
        raise UserError(_explained(text, error)) from None
    if is_pyproject:
        table = table["tool"].get("shape-lsp") if isinstance(table.get("tool"), dict) else None
    if table is not None and not isinstance(table, dict):
        raise UserError("write the settings as a table, under [tool.shape-lsp].")
    return table


def _explained(text: str, error: ValueError) -> str:
    """tomllib says where it stopped. Some causes are invisible there, or not about TOML at all."""
    place = re.search(r"at line (\d+), column (\d+)", str(error))
    rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :] if place else ""
    causes = {
        "<<<<<<<": MERGE_CONFLICT,
        "\xa0": NO_BREAK_SPACE,
        "```": "This is a Markdown fence, not TOML. Remove the line.",
    }
    for start, cause in causes.items():
        if place and rest.startswith(start):
            return f"line {place[1]}: {cause}"
    return f"not valid TOML: {error}."
