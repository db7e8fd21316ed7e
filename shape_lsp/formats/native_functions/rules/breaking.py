"""Changes since the base revision that break an operator's callers. It is loaded only when there is a base."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from shape_lsp.formats.native_functions.rules.defaults import default_type_mismatch
from shape_lsp.model.changes import full_name, operators_of
from shape_lsp.model.compatibility import Break, backward_break
from shape_lsp.model.entry import Entry, Place
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.engine import Checks, Result
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.text import Location, Span
from shape_lsp.workspace.allow_list import AllowList, find_allow_list
from shape_lsp.workspace.project import Project


class Broken(NamedTuple):
    old: Operator
    place: Place | Location
    #: None if the operator is gone.
    cause: Break | None


@rule("breaking-change", WARNING)
def breaking_change(broken: Broken, allowed: AllowList | None) -> Reports:
    """An operator was removed, or is no longer backward compatible. Saved programs and callers that were written for
    the old schema would fail, and so does PyTorch's CI. It compares with the revision of `check --since`, or with
    `HEAD` in an editor, and honours the checkout's `ALLOW_LIST`. In the examples, that revision has
    `blur(Tensor self, int radius=1) -> Tensor`.

    Bad:
        - func: blur(Tensor self, bool wrap=False, int radius=1) -> Tensor

    Good:
        - func: blur(Tensor self, int radius=1, bool wrap=False) -> Tensor
    """
    old, place, cause = broken
    if allowed and allowed.protects_core and "core" in old.entry.tags and not old.is_generated:
        allowed = None
    if message := explain_break(full_name(old), old.namespace, old.schema, cause, allowed, old.is_generated):
        yield Report(place, message)


def explain_break(
    name: str, namespace: str, old: Schema, cause: Break | None, allowed: AllowList | None, is_generated: bool = False
) -> str | None:
    """Without a cause, the operator is gone. None if the list excuses it."""
    if cause:
        message = f"{quote(name)} is no longer backward compatible: {cause.reason}. {cause.advice}"
    else:
        kept = "Keep it under `autogen`, or write it out" if is_generated else "Keep it beside what replaces it"
        message = f"{quote(name)} was removed, which breaks its callers. {kept}."
    if allowed is None:
        return message
    schema = f"{namespace}::{old.text[old.name_span.start :]}"
    if allowed.excuses(schema):
        return None
    message += " If the break is meant, add it to `ALLOW_LIST` in check_forward_backward_compatibility.py."
    return f"{message} {obstacle}" if (obstacle := allowed.obstacle(schema)) else message


BROKEN = Checks(breaking_change)


class AgainstBase:
    """After an edit, it compares again only the names of the changed entries."""

    def __init__(self, base: OperatorFile) -> None:
        self.base = base
        self._file: OperatorFile | None = None
        #: The entries whose schemas cannot be compared, with the roots that they may be meant to have.
        self._unreadable: dict[Entry, set[str]] = {}
        #: Both by base name, and only for those that have any.
        self._changed: dict[str, list[Broken]] = {}
        self._gone: dict[str, list[Operator]] = {}
        #: A result that an edit leaves alone stays one object.
        self._results: dict[tuple[Broken, AllowList | None], list[Result]] = {}

    def check(self, file: OperatorFile, within: Mapping[Entry, list[Result]], project: Project) -> list[Result]:
        """`within` is what the checks of single entries have found."""
        previous, self._file = self._file, file
        removed, added = file.yaml.changes_since(previous.yaml if previous else None)
        for entry in removed:
            self._unreadable.pop(entry, None)
        for entry in added:
            if not entry.is_readable() or any(_is_schema_error(entry, each) for each in within.get(entry, ())):
                self._unreadable[entry] = file.possible_roots(entry)
        names = _base_names(removed + added) if previous else _names_that_differ(self.base, file)
        for name in names:
            self._compare(file, name, within)

        broken = [each for found in self._changed.values() for each in found]
        broken += self._removals(file) if self._gone and not file.problems else []
        allowed = find_allow_list(project) if broken else None
        keys = [(each, allowed) for each in broken]
        self._results = {key: self._results.get(key) or BROKEN.run(*key) for key in keys}
        return [result for found in self._results.values() for result in found]

    def _compare(self, file: OperatorFile, name: str, within: Mapping[Entry, list[Result]]) -> None:
        self._changed.pop(name, None)
        self._gone.pop(name, None)
        operators = operators_of(file, name)
        # The generator makes nothing for a family with a mistake, which has its own finding.
        asked_for = {word.text for entry in file.entries_named(name) for word in entry.autogen}
        for key, old in operators_of(self.base, name).items():
            new = operators.get(key)
            if not old.entry.is_readable():
                continue
            if new is None:
                if old.name not in asked_for:
                    self._gone.setdefault(name, []).append(old)
            elif new.entry not in self._unreadable and (cause := backward_break(old.schema, new.schema)):
                if cause.culprit and _has_bad_default(new.entry, cause.culprit.name, within.get(new.entry, [])):
                    continue
                place = new.at(cause.culprit.span) if cause.culprit else new.at_name()
                self._changed.setdefault(name, []).append(Broken(old, place, cause))

    def _removals(self, file: OperatorFile) -> Iterator[Broken]:
        """Each is shown on the entry that now stands in its place."""
        # Without a name, an entry's neighbours decide, and those may have changed.
        roots = (known if entry.has_name else file.possible_roots(entry) for entry, known in self._unreadable.items())
        hidden = set[str]().union(*roots)
        successors: dict[int, Entry | None] = {}
        gone = [each for found in self._gone.values() for each in found]
        for old in sorted(gone, key=lambda each: self._indexes[each.entry]):
            index = self._indexes[old.entry]
            entry = _namesake(file, old.entry) or successors.setdefault(index, self._successor(file, index, successors))
            # Its name may be what is being typed.
            is_typed = entry in self._unreadable and not self._is_known(entry)
            if not is_typed and file.root_of(old.schema.name) not in hidden:
                yield Broken(old, entry.at_name() if entry else file.at(Span(0, 0)), None)

    def _successor(self, file: OperatorFile, index: int, known: Mapping[int, Entry | None]) -> Entry | None:
        """The entry after the nearest earlier one that is still there."""
        for earlier in reversed(range(index)):
            if earlier in known:
                return known[earlier]
            if survivor := _namesake(file, self.base.entries[earlier]):
                return file.around(survivor)[-1]
        return file.entries[0] if file.entries else None

    def _is_known(self, entry: Entry | None) -> bool:
        """Whether it has the name of an operator of the base, even if its YAML is broken."""
        written = re.search(r"func:\W*([\w.]+)\(", entry.text) if entry else None
        return written is not None and self.base.find(written[1]) is not None

    @cached_property
    def _indexes(self) -> dict[Entry, int]:
        return {entry: index for index, entry in enumerate(self.base.entries)}


def _is_schema_error(entry: Entry, result: Result) -> bool:
    return result.severity is ERROR and entry.func is not None and result.report.place.span.overlaps(entry.func.span)


def _has_bad_default(entry: Entry, name: str | None, results: list[Result]) -> bool:
    """The generator lets a half-written default through, such as `Tru`. It has its own warning."""
    arguments = [each for each in entry.schema.arguments if each.name == name] if entry.schema else []
    spans = [each.report.place.span for each in results if each.check is default_type_mismatch]
    return any(span.overlaps(entry.in_schema(each.span).span) for span in spans for each in arguments)


def _namesake(file: OperatorFile, entry: Entry) -> Entry | None:
    if entry.schema is None:
        return None
    name = entry.schema.name
    return next((each for each in file.entries_named(name.base) if each.schema and each.schema.name == name), None)


def _base_names(entries: list[Entry]) -> set[str]:
    return {entry.schema.name.base for entry in entries if entry.schema}


def _names_that_differ(old: OperatorFile, new: OperatorFile) -> set[str]:
    ours, theirs = ({(each.text, each.schema.text): each for each in f.entries if each.schema} for f in (old, new))
    return _base_names([ours.get(key) or theirs[key] for key in ours.keys() ^ theirs.keys()])
