"""The signature that a generator declares for a kernel, and how the head of a definition differs from it."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from shape_lsp.model.cpp.equality import without_aliases
from shape_lsp.model.cpp.parameters import Parameter
from shape_lsp.syntax.cpp.functions import Function


class Equality(Protocol):
    def are_equal(self, one: str, other: str) -> bool | None:
        """Whether a written type can stand for a wanted one. None if a name is unknown."""


class Wanted(NamedTuple):
    """The types are spelled as a fix should write them."""

    #: As a message shows it.
    name: str
    #: None where a macro writes it.
    result: str | None
    #: One has a default if the generated declaration gives it one.
    parameters: tuple[Parameter, ...]
    types: Equality


class Head(NamedTuple):
    """What is compared of a definition, with its file's aliases written out. It keeps no text alive."""

    result: str
    types: tuple[str, ...]
    names: tuple[str, ...]
    #: The indices of the parameters that have a default.
    defaults: tuple[int, ...]
    #: Those that it has of `static`, `inline`, `constexpr`, `template` and `noexcept`, and `const` for a const result.
    words: tuple[str, ...]
    #: A macro or an `#if` among the parameters may stand for any number of them.
    is_open: bool

    @staticmethod
    def of(function: Function, aliases: Mapping[str, str]) -> Head:
        types, names, defaults = function.parameter_list()
        is_open = function.has_directive or any(
            not name and (type_.partition("(")[0].isupper() or "." in type_)
            for type_, name in zip(types, names, strict=True)
        )
        if aliases:
            types = tuple([sys.intern(without_aliases(each, aliases)) for each in types])
        result = sys.intern(without_aliases(function.result(), aliases))
        return Head(result, types, names, defaults, function.specifiers(), is_open)

    def takes(self, wanted: Wanted) -> bool | None:
        """Whether it is the overload that the generator declares. None if an unknown type or a macro hides that."""
        if self.is_open:
            return None
        if len(self.types) != len(wanted.parameters):
            return False
        pairs = zip(self.types, wanted.parameters, strict=True)
        answers = {wanted.types.are_equal(type_, parameter.type) for type_, parameter in pairs}
        return False if False in answers else None if None in answers else True

    def has_wrong_result(self, wanted: Wanted) -> bool:
        if wanted.result is None:
            return False
        is_equal = wanted.types.are_equal(self.result, wanted.result)
        return is_equal is False or (is_equal is True and "const" in self.words)

    def repeated_defaults(self, wanted: Wanted) -> list[int]:
        declared = [index for index, each in enumerate(wanted.parameters) if each.default is not None]
        return [index for index in self.defaults if index in declared]

    def swapped(self, wanted: Wanted) -> tuple[int, int] | None:
        """Two parameters of one type that have each other's names."""
        names = [each.name for each in wanted.parameters]
        if len(names) == len(self.names):
            for index, name in enumerate(self.names):
                other = names.index(name) if name in names else index
                is_exchanged = other > index and self.names[other] == names[index]
                if is_exchanged and wanted.types.are_equal(self.types[index], self.types[other]):
                    return index, other
        return None

    def partners(self, wanted: Wanted) -> list[int | None]:
        """For each wanted parameter, the written one that is meant for it: by name, else by type, else by position."""
        parameters, count = wanted.parameters, len(self.types)
        found: list[int | None] = [None] * len(parameters)

        def pair(index: int, candidates: list[int]) -> None:
            if found[index] is None:
                found[index] = next((each for each in candidates if each not in found), None)

        def gap(index: int) -> range:
            """The written parameters between the partners of its neighbours."""
            before = next((each for each in reversed(found[:index]) if each is not None), -1)
            return range(before + 1, next((each for each in found[index + 1 :] if each is not None), count))

        def fits(index: int, written: int) -> bool:
            return bool(wanted.types.are_equal(self.types[written], parameters[index].type))

        for index, parameter in enumerate(parameters):
            pair(index, [each for each, name in enumerate(self.names) if name == parameter.name])
        if count == len(parameters) and all(each in (None, index) for index, each in enumerate(found)):
            return list(range(count))
        for index in range(len(parameters)):
            pair(index, [each for each in gap(index) if fits(index, each)])
        for index in range(len(parameters)):
            pair(index, [each for each in range(count) if fits(index, each)])
        for index in range(len(parameters)):
            pair(index, list(gap(index)))
        return found

    def distance(self, wanted: Wanted) -> tuple[int, int]:
        """For choosing the overload that was meant: how many parameters need an edit, and how many have other names."""
        partners = list(zip(self.partners(wanted), wanted.parameters, strict=True))
        kept = sum(at is not None and bool(wanted.types.are_equal(self.types[at], each.type)) for at, each in partners)
        return max(len(self.types), len(partners)) - kept, sum(each.name not in self.names for _, each in partners)
