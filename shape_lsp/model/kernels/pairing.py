"""Tells which of the definitions with a kernel's name is meant for which entry."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.model.kernels.backends import HEADERS, device_of_file
from shape_lsp.model.kernels.expected import Expected
from shape_lsp.model.kernels.found import Definition, Role, Site
from shape_lsp.syntax.cpp.directives import exclude_each_other
from shape_lsp.syntax.cpp.functions import ANONYMOUS

_NOT_EXPORTED = ("static", "inline", "constexpr")


class Pair(NamedTuple):
    expected: Expected
    site: Site
    #: No other definition can be the kernel.
    is_proved: bool = True
    #: Another definition of the same function.
    twin: Site | None = None

    @property
    def is_plainly_right(self) -> bool:
        """It only saves reading the file again. The checks hold their whole conditions."""
        head, wanted = self.site.definition.head, self.expected.wanted
        is_odd = self.twin or head.words or head.defaults or head.has_wrong_result(wanted) or head.swapped(wanted)
        return not is_odd and is_linkable(self.site.definition, self.expected) and head.takes(wanted) is not False


def is_in_namespace(definition: Definition, expected: Expected) -> bool:
    """After `using namespace at`, the start of a qualified name may be left out."""
    scope, wanted = tuple(each for each in definition.scope if each != ANONYMOUS), expected.namespace
    is_shortened = definition.is_qualified and scope == wanted[len(wanted) - len(scope) :]
    return is_shortened or scope == wanted or (definition.is_qualified and scope[-len(wanted) :] == wanted)


def has_form(definition: Definition, expected: Expected) -> bool:
    """Whether it is written with the right macro, or rightly with none."""
    if expected.role is Role.PLAIN:
        return definition.role not in (Role.IMPL, Role.META)
    is_precomputed = expected.role is Role.META and expected.is_precomputed
    return definition.role is expected.role and definition.is_precomputed in (None, is_precomputed)


def hiding_word(definition: Definition) -> str | None:
    """What keeps other files from linking to it."""
    words = (word for word in definition.head.words if word in _NOT_EXPORTED)
    return next(words, ANONYMOUS if ANONYMOUS in definition.scope else None)


def is_linkable(definition: Definition, expected: Expected) -> bool:
    return has_form(definition, expected) and is_in_namespace(definition, expected) and not hiding_word(definition)


def pairs_for(expected: Expected, others: list[Expected], sites: list[Site], is_all_read: bool) -> list[Pair]:
    """`others` and `sites` are all that have its bare name. `is_all_read`: no macro or absent file hides another."""
    wanted = expected.wanted
    sites = [each for each in sites if "template" not in each.definition.head.words]
    if expected.role is not Role.PLAIN:
        # A class has one such member, so every definition of it has to fit.
        members = [each for each in sites if each.definition.role is expected.role]
        if members := [each for each in members if is_in_namespace(each.definition, expected)] or members:
            return list(_with_twins(expected, members))
    fitting = [each for each in sites if _serves(each, expected)]
    if fitting and len(fitting) == len(sites):
        return list(_with_twins(expected, fitting))
    spare = [each for each in sites if not any(_is_taken(each, other) for other in others)]
    if fitting:
        # The other branch of an `#if` is easily forgotten.
        stale = [each for each in spare if all(_are_alternatives(each, other) for other in fitting)]
        stale = [each for each in stale if is_linkable(each.definition, expected)]
        return [*_with_twins(expected, fitting), *(Pair(expected, each, False) for each in _nearest(stale, expected))]
    # A function of that name elsewhere is taken for the kernel only if nothing but its place is wrong.
    candidates = [
        each
        for each in spare
        if each.definition.role is not Role.META
        and expected.role is not Role.META
        and (is_linkable(each.definition, expected) or each.definition.head.takes(wanted))
    ]
    return [Pair(expected, each, is_all_read) for each in _nearest(candidates, expected)]


def _serves(site: Site, expected: Expected) -> bool:
    return is_linkable(site.definition, expected) and site.definition.head.takes(expected.wanted) is not False


def _is_taken(site: Site, expected: Expected) -> bool:
    return _serves(site, expected) or (expected.role is not Role.PLAIN and site.definition.role is expected.role)


def _nearest(sites: list[Site], expected: Expected) -> list[Site]:
    """The likeliest, and those that stand for it in other builds."""

    def rank(site: Site) -> tuple[tuple[int, int], bool, str]:
        return site.definition.head.distance(expected.wanted), not is_linkable(site.definition, expected), site.path

    best = min(sites, key=rank, default=None)
    return [each for each in sites if best and rank(each)[:2] == rank(best)[:2] and _is_like(each, best)]


def _is_like(one: Site, other: Site) -> bool:
    return one is other or _are_alternatives(one, other) or one.definition.head.types == other.definition.head.types


def _are_alternatives(one: Site, other: Site) -> bool:
    return one.path == other.path and exclude_each_other(one.definition.branches, other.definition.branches)


def _with_twins(expected: Expected, sites: list[Site]) -> Iterator[Pair]:
    for index, site in enumerate(sites):
        twins = (each for each in sites[:index] if _are_built_together(each, site))
        yield Pair(expected, site, twin=next((each for each in twins if _are_same(each, site, expected)), None))


def _are_same(one: Site, other: Site, expected: Expected) -> bool:
    return all(each.definition.head.takes(expected.wanted) for each in (one, other))


def _are_built_together(one: Site, other: Site) -> bool:
    if one.path == other.path:
        return one.definition.branches == other.definition.branches
    if any(each.definition.branches or each.path.endswith(HEADERS) for each in (one, other)):
        return False
    return device_of_file(one.path) == device_of_file(other.path)
