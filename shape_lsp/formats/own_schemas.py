"""The schemas that a backend or ExecuTorch defines itself get the rules for one entry, not those for families."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from shape_lsp.formats.backends.file import BackendFile
from shape_lsp.formats.common_rules import forward, own_file
from shape_lsp.formats.executorch.file import ExecuTorchFile
from shape_lsp.formats.lists import SiblingFile
from shape_lsp.formats.native_functions.rules.entry_checker import EntryChecker
from shape_lsp.model.entry import Entry, Place
from shape_lsp.rules import rule
from shape_lsp.rules.rule import ERROR, Breaks, Report
from shape_lsp.rules.running import Result
from shape_lsp.text import Location
from shape_lsp.workspace.workspace import Snapshot

_SCOPES = (rule.entry_rule, rule.type_rule, rule.argument_rule, rule.return_rule, rule.prototype_rule, rule.schema_rule)

_latest: WeakKeyDictionary[SiblingFile, list[Result]] = WeakKeyDictionary()


def _results(snapshot: Snapshot) -> list[Result]:
    file = own_file(snapshot)
    if file is None:
        return []
    if file not in _latest:
        if isinstance(file, ExecuTorchFile):
            _latest[file] = _executorch_results(file)
        else:
            _latest[file] = _backend_results(file) if isinstance(file, BackendFile) else []
    return _latest[file]


def _executorch_results(file: ExecuTorchFile) -> list[Result]:
    checker = EntryChecker(file.listing.release)
    return [
        result._replace(report=_located(result.report, file.listing.locate(Place(entry, entry.node.span)), entry))
        for entry in file.listing.entries
        if entry.node and "func" in entry.values and not entry.chunk.parsed.problems
        for result in checker.check(entry)[0]
    ]


def _backend_results(file: BackendFile) -> list[Result]:
    """The keys beside these schemas are the vendor's own, so only what concerns the schema counts."""
    checker = EntryChecker(file.release)
    return [
        result._replace(report=_located(result.report, file.at(entry.node.span), entry))
        for entry in file.definitions
        if entry.node and entry.func
        for result in checker.check(entry)[0]
        if result.check.breaks is Breaks.SCHEMA
        or (result.severity is not ERROR and result.check not in rule.entry_rule.checks)
    ]


def _located(report: Report, whole: Location, entry: Entry) -> Report:
    """The checker would look for a `Place` in native_functions.yaml. `whole` is where the entry stands."""
    assert entry.node
    distance = whole.span.start - entry.node.start

    def locate(place: Place | Location) -> Location:
        return Location(whole.document, place.span.shift(distance)) if isinstance(place, Place) else place

    fix = None
    if report.fix and report.fix.can_be_written():
        fix = report.fix._replace(edits=tuple((locate(place), text) for place, text in report.fix.edits))
    related = tuple((locate(place), message) for place, message in report.related)
    return report._replace(place=locate(report.place), related=related, fix=fix)


# The rules for native_functions.yaml are loaded before this package.
forward((check.name for scope in _SCOPES for check in scope.checks), _results)
