"""Checks one entry at a time, with the rules that need no other."""

from __future__ import annotations

from shape_lsp.operators.entry import Entry
from shape_lsp.operators.release import Release
from shape_lsp.rules import rule
from shape_lsp.rules.operators.traits import entry_traits
from shape_lsp.rules.rule import ERROR, Spoils
from shape_lsp.rules.running import NO_TRAITS, Result, plan, run, without_echoes


class EntryChecker:
    def __init__(self, release: Release) -> None:
        self._is_legacy = is_legacy = release.is_legacy
        on_types = plan(rule.type_rule, NO_TRAITS, is_legacy)
        self._argument_checks = on_types + plan(rule.argument_rule, NO_TRAITS, is_legacy)
        self._return_checks = on_types + plan(rule.return_rule, NO_TRAITS, is_legacy)
        self._clean_arguments: set[str] = set()
        self._clean_returns: set[str] = set()

    def check(self, entry: Entry) -> tuple[list[Result], Spoils]:
        traits, schema = entry_traits(entry), entry.schema
        results = run(plan(rule.entry_rule, traits, self._is_legacy), entry)
        if schema is None or "func" not in traits:
            return results, Spoils.SCHEMA
        for checks, arguments, clean in (
            (self._argument_checks, schema.arguments, self._clean_arguments),
            (self._return_checks, schema.returns, self._clean_returns),
        ):
            for argument in arguments:
                if argument.text not in clean:
                    if found := run(checks, entry, argument):
                        results += found
                    else:
                        clean.add(argument.text)
        if schema.is_complete:
            results += run(plan(rule.schema_rule, traits, self._is_legacy), entry, schema)
        if not results:
            return results, Spoils.NOTHING
        spoils = max((each.check.spoils for each in results if each.severity is ERROR), default=Spoils.NOTHING)
        return without_echoes(results), spoils
