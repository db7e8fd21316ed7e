"""The file as YAML, and as a list of entries."""

from __future__ import annotations

import re

from shape_lsp.limits import MAX_OVERLOADS
from shape_lsp.model.entry import Entry, Place
from shape_lsp.model.families import NameGroup
from shape_lsp.rules.rule import ERROR, WARNING, Breaks, Dialect, Report, Reports, rule
from shape_lsp.syntax.problem import Fault, quote
from shape_lsp.syntax.spelling import closest
from shape_lsp.syntax.yaml.nodes import string_of
from shape_lsp.text import Location, Span
from shape_lsp.workspace.snapshot import Snapshot


def _entry_problems(entry: Entry, fault: Fault) -> Reports:
    for problem in entry.problems:
        if problem.fault is fault:
            related = ((Place(entry, problem.first), "The first."),) if problem.first else ()
            yield Report(Place(entry, problem.span), problem.message, related).replaced_by(
                problem.replacement, safe=not problem.is_guess
            )


def lacks_dash(entry: Entry) -> bool:
    """Two entries have run together, because the second does not start with a dash."""
    return any(problem.span.of(entry.chunk.text) == "func" for problem in entry.problems)


@rule("yaml-syntax", ERROR, dialect=Dialect.BOTH)
def yaml_syntax(entry: Entry) -> Reports:
    """The file is not one well-formed YAML document. The other entries are still checked.

    Bad:
        - func: halve(Tensor self) -> Tensor
          variants function
    Good:
        - func: halve(Tensor self) -> Tensor
          variants: function
    """
    return _entry_problems(entry, Fault.YAML)


@rule("limit-exceeded", ERROR, dialect=Dialect.BOTH)
def limit_exceeded(entry: Entry) -> Reports:
    """Something is far larger than in any real file, and is not checked. This is the one error that is ours rather
    than PyTorch's; docs/performance.md lists the limits.

    Bad:
        - func: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    return _entry_problems(entry, Fault.LIMIT)


@rule("limit-exceeded", ERROR, dialect=Dialect.BOTH, breaks=Breaks.SCHEMA)
def schema_too_long(entry: Entry) -> Reports:
    for problem in entry.schema.problems if entry.schema else ():
        if problem.fault is Fault.LIMIT:
            yield Report(entry.in_schema(problem.span), problem.message)


@rule("limit-exceeded", ERROR)
def too_many_overloads(group: NameGroup) -> Reports:
    if len(group.operators) > MAX_OVERLOADS:
        message = f"More than {MAX_OVERLOADS} entries share this name, so they are not compared. Use other names."
        yield Report(group.operators[0].at_name(), message)


@rule("merge-conflict", ERROR, dialect=Dialect.BOTH)
def merge_conflict(entry: Entry) -> Reports:
    """The markers of a merge conflict are still in the file.

    Bad:
        <<<<<<< ours
        - func: halve(Tensor self) -> Tensor
        =======
        - func: halve(Tensor input) -> Tensor
        >>>>>>> theirs
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    return _entry_problems(entry, Fault.CONFLICT)


@rule("duplicate-key", ERROR, dialect=Dialect.BOTH, breaks=Breaks.ENTRY)
def duplicate_key(entry: Entry) -> Reports:
    """A mapping has one key twice. The 2019 parser keeps the last, so there it is a warning.

    Bad:
        - func: halve(Tensor self) -> Tensor
          variants: function
          variants: method
    Good:
        - func: halve(Tensor self) -> Tensor
          variants: function, method
    """
    reports = list(_entry_problems(entry, Fault.DUPLICATE_KEY))
    if lacks_dash(entry):
        message = "This `func` runs on from the entry above. Start a new entry with `- func:`."
        reports = [Report(each.place, message) for each in reports if each.place.span.of(entry.chunk.text) == "func"]
    return (report._replace(accepted=entry.release.is_legacy) for report in reports)


@rule("missing-func", ERROR, dialect=Dialect.BOTH)
def missing_func(entry: Entry) -> Reports:
    """Every entry is a mapping with its schema, as a string, under `func`.

    Bad:
        - halve(Tensor self) -> Tensor
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    if entry.node is None or entry.func or (entry.release.is_legacy and "<<" in entry.values):
        return
    if "func" in entry.values:
        yield Report(
            entry.at_value("func"), "`func` takes the schema as one string: `func: name(Tensor self) -> Tensor`."
        )
        return
    for key, value in entry.pairs:
        name = string_of(key) or ""
        if name not in entry.release.entry_keys and (closest(name, ["func"]) or "->" in (string_of(value) or "")):
            yield Report(entry.at(key), f"The schema goes under `func`, not {quote(name)}. Write `func:`.").replaced_by(
                "func", safe=False
            )
            return
    if typo := re.match(r"func\b:?", string_of(entry.node) or ""):
        span = Span(*typo.span()).shift(entry.node.start)
        yield Report(Place(entry, span), "A colon and a space follow the key. Write `func: `.")
    else:
        yield Report(entry.at_name(), "This entry has no `func` key. Start it with `- func: name(...) -> ...`.")


@rule("unsupported-release", WARNING)
def unsupported_release(snapshot: Snapshot) -> Reports:
    """The file is from a PyTorch after July 2019 and before 1.13. Its rules are not known, so nothing is checked.

    Bad:
        - func: halve(Tensor self) -> Tensor
          use_c10_dispatcher: full
        - func: halve.dim(Tensor self, int dim) -> Tensor
          use_c10_dispatcher: full
        - func: third(Tensor self) -> Tensor
          use_c10_dispatcher: full
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    if snapshot.project.is_unsupported:
        message = (
            "This file is from a PyTorch between 2019 and 1.13, which is unsupported, so it is not checked. "
            "Set `torch-version` to check it against a supported release."
        )
        yield Report(Location(snapshot.document, snapshot.document.line_span(0)), message)
