"""Checks one entry at a time, with the rules that need no other."""

from __future__ import annotations

from shape_lsp.formats.native_functions.rules.traits import entry_traits, piece_traits, prototype_traits
from shape_lsp.model.entry import Entry
from shape_lsp.model.release import Release
from shape_lsp.rules import rule
from shape_lsp.rules.rule import ERROR, Breaks
from shape_lsp.rules.running import Result, plan, run, without_echoes
from shape_lsp.syntax.schema.nodes import Schema

#: Several times what a real file has. Every keystroke in a schema may add one.
_MOST_REMEMBERED = 20_000


class EntryChecker:
    def __init__(self, release: Release) -> None:
        self._is_legacy = release.is_legacy
        self._clean_arguments: set[str] = set()
        self._clean_returns: set[str] = set()
        self._clean_prototypes: set[tuple[str, bool, bool]] = set()

    def check(self, entry: Entry) -> tuple[list[Result], Breaks]:
        traits, schema = entry_traits(entry), entry.schema
        results = run(plan(rule.entry_rule, traits, self._is_legacy), entry)
        if schema is None or "unreadable" in traits:
            return results, Breaks.SCHEMA
        prototype = schema.text[schema.name_span.end :], schema.name.is_inplace, schema.name.says_out
        if prototype not in self._clean_prototypes:
            results += self._check_prototype(entry, schema, prototype)
        if schema.is_complete and (checks := plan(rule.schema_rule, traits, self._is_legacy)):
            results += run(checks, entry, schema)
        if not results:
            return results, Breaks.NOTHING
        breaks = max((each.check.breaks for each in results if each.severity is ERROR), default=Breaks.NOTHING)
        return without_echoes(results), breaks

    def _check_prototype(self, entry: Entry, schema: Schema, prototype: tuple[str, bool, bool]) -> list[Result]:
        if len(self._clean_prototypes) + len(self._clean_arguments) > _MOST_REMEMBERED:
            self._clean_arguments, self._clean_returns, self._clean_prototypes = set(), set(), set()
        results = []
        for scope, pieces, clean in (
            (rule.argument_rule, schema.arguments, self._clean_arguments),
            (rule.return_rule, schema.returns, self._clean_returns),
        ):
            for piece in pieces:
                if piece.text not in clean:
                    traits = piece_traits(piece, entry.release)
                    checks = plan(rule.type_rule, traits, self._is_legacy) + plan(scope, traits, self._is_legacy)
                    if checks and (found := run(checks, entry, piece)):
                        results += found
                    else:
                        clean.add(piece.text)
        if schema.is_complete:
            traits = prototype_traits(entry, schema)
            results += run(plan(rule.prototype_rule, traits, self._is_legacy), entry, schema)
            # Keywords are allowed for some operators, by name.
            if not (results or schema.problems or "keywords" in traits):
                self._clean_prototypes.add(prototype)
        return results
