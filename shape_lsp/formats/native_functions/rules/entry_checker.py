"""Checks one entry at a time, with the rules that need no other."""

from __future__ import annotations

from shape_lsp.formats.native_functions.rules import lists
from shape_lsp.formats.native_functions.rules.defaults import swallows_next
from shape_lsp.formats.native_functions.rules.document import lacks_dash
from shape_lsp.model.entry import Entry
from shape_lsp.model.release import Release
from shape_lsp.rules.engine import Checks, Result, without_repeats
from shape_lsp.rules.rule import ERROR, Breaks, Check, Dialect, Subject
from shape_lsp.syntax.problem import Fault
from shape_lsp.syntax.schema.nodes import Schema

#: Several times what a real file has. Every keystroke in a schema may add one.
_MAX_REMEMBERED = 20_000


def _with_causes(entry: Entry, schema: Schema, earlier: list[Result], later: list[Result]) -> list[Result]:
    """A faulty `, ` hides what follows, such as `*`. If torchgen refuses the schema for that, this is the error."""
    spans = [entry.in_schema(each.span).span for each in schema.arguments if swallows_next(each)] if later else []
    causes = [each for each in earlier if any(map(each.report.place.span.overlaps, spans))]
    if not causes:
        return earlier + later
    is_refused = any(each.severity is ERROR for each in later)
    return [each._replace(severity=ERROR) if is_refused and each in causes else each for each in earlier]


class EntryChecker:
    def __init__(self, release: Release, shortcuts: bool) -> None:
        self._release = release
        self._shortcuts = shortcuts
        self._entry_problems, self._schema_problems = map(
            self._of_dialect, (lists.ENTRY_PROBLEMS, lists.SCHEMA_PROBLEMS)
        )
        self._argument, self._return = map(self._of_dialect, (lists.ARGUMENT, lists.RETURN))
        self._argument_list, self._mutation = map(self._of_dialect, (lists.ARGUMENT_LIST, lists.MUTATION))
        self._entry, self._schema = self._of_dialect(lists.ENTRY), self._of_dialect(lists.SCHEMA)
        self._by_keys: dict[frozenset[str], tuple[Checks[[Entry]], Checks[[Entry, Schema]]]] = {}
        #: The arguments, returns and lists of both that have passed.
        self._passed: set[tuple[object, ...]] = set()

    def check(self, entry: Entry) -> tuple[list[Result], Breaks]:
        schema, results = entry.schema, []
        if entry.problems or schema is None or not self._shortcuts:
            results += self._entry_problems.run(entry)
        if schema is None or (entry.problems and lacks_dash(entry) and not self._release.is_legacy):
            return results, Breaks.SCHEMA
        if schema.problems or not self._shortcuts:
            results += self._schema_problems.run(entry)
        entry_checks, schema_checks = self._checks_for(frozenset(entry.values))
        results += entry_checks.run(entry)
        results += self._check_arguments(entry, schema)
        if schema.is_complete:
            results += schema_checks.run(entry, schema)
        if not results:
            return results, Breaks.NOTHING
        breaks = max((each.check.breaks for each in results if each.severity is ERROR), default=Breaks.NOTHING)
        return without_repeats(results), breaks

    def _of_dialect(self, checks: Checks[Subject]) -> Checks[Subject]:
        other = Dialect.MODERN if self._release.is_legacy else Dialect.LEGACY
        return checks.where(lambda check: check.dialect is not other)

    def _checks_for(self, keys: frozenset[str]) -> tuple[Checks[[Entry]], Checks[[Entry, Schema]]]:
        """A check of a key runs where the key is."""
        if keys not in self._by_keys:

            def applies(check: Check[...]) -> bool:
                return not (self._shortcuts and check.keys and keys.isdisjoint(check.keys))

            self._by_keys[keys] = self._entry.where(applies), self._schema.where(applies)
        return self._by_keys[keys]

    def _check_arguments(self, entry: Entry, schema: Schema) -> list[Result]:
        if len(self._passed) + len(self._by_keys) > _MAX_REMEMBERED or not self._shortcuts:
            self._passed, self._by_keys = set(), {}
        passed, results = self._passed, []
        whole = schema.text[schema.name_span.end :], schema.name.is_inplace, schema.name.has_out_overload
        if whole in passed:
            return []
        for checks, arguments in ((self._argument, schema.arguments), (self._return, schema.returns)):
            for argument in arguments:
                if (checks, argument.text) not in passed:
                    if found := checks.run(entry, argument):
                        results += found
                    else:
                        passed.add((checks, argument.text))
        if schema.is_complete:
            results += self._argument_list.run(entry, schema)
            if self._has_readable_aliasing(schema):
                results = _with_causes(entry, schema, results, self._mutation.run(entry, schema))
            if not (results or schema.problems):
                passed.add(whole)
        return results

    def _has_readable_aliasing(self, schema: Schema) -> bool:
        if self._release.is_legacy:
            return True
        if schema.problems and any(problem.fault is not Fault.SPACING for problem in schema.problems):
            return False
        types = self._release.types
        for each in schema.arguments:
            if each.type.base not in types and (each.annotation or each.name == "self" or "Ten" in each.text):
                return False
        return {result.type.base for result in schema.returns} <= types
