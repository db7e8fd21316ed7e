"""Compares a checkout's entries with its C++, name by name. Both kinds of file take their findings from here."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from shape_lsp.formats.kernels.comparing import SIGNATURE, Comparison
from shape_lsp.formats.kernels.file import KernelFile
from shape_lsp.formats.kernels.rules import PLACEMENT, STRAYS, Placed
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.kernels.expected import Expected, ExpectedKernels
from shape_lsp.model.kernels.found import Role, Site
from shape_lsp.model.kernels.pairing import Pair, is_linkable, pairs_for
from shape_lsp.rules.engine import Result
from shape_lsp.rules.rule import Related
from shape_lsp.syntax.cpp.tokens import UNKNOWN
from shape_lsp.syntax.problem import quote
from shape_lsp.workspace.kernel_index import KernelIndex

#: How many sources with findings stay scanned.
_KEPT_FILES = 32
#: Pairing takes the square of this. PyTorch's most used name has about 30 definitions.
_MAX_NAMESAKES = 200


class Mistake(NamedTuple):
    expected: Expected
    #: Its place is in the C++.
    result: Result


class Verdict(NamedTuple):
    mistakes: list[Mistake]
    #: Those that no function is meant for, although the checkout should have one.
    undefined: list[Expected]


class Checkout:
    """It reads a source again only to place a finding in it."""

    def __init__(self, index: KernelIndex) -> None:
        self.index = index
        self.expected = ExpectedKernels()
        self._files: dict[str, tuple[int, KernelFile]] = {}
        #: For each name that was all right, what that was judged from.
        self._valid: dict[str, tuple[list[Expected], list[Site]]] = {}

    def verdict(self, operators: OperatorFile, name: str) -> Verdict:
        self.expected.update(operators)
        everything, sites = self.expected.named(name), self.index.namesakes(name)
        verdict = Verdict([], [])
        if self._valid.get(name) == (everything, sites) or max(len(everything), len(sites)) > _MAX_NAMESAKES:
            return verdict
        is_valid = True
        paired: list[Pair] = []
        for expected in everything:
            # Two structured kernels with one name are a mistake of the entries.
            if expected.role is Role.IMPL and self.first_with_name(expected) is not expected:
                continue
            if (pairs := pairs_for(expected, everything, sites, False)) and all(
                each.is_plainly_right for each in pairs
            ):
                continue
            is_valid, is_all_read = False, self._is_all_read(expected)
            pairs = pairs_for(expected, everything, sites, is_all_read and "::" not in expected.name)
            doubtful = [each for each in pairs if not each.is_plainly_right]
            paired += [each for each in doubtful if is_all_read or each.is_proved]
            if not pairs and is_all_read and "::" not in expected.name:
                verdict.undefined.append(expected)
        if is_valid:
            self._valid[name] = everything, sites
        self._judge(operators, paired, verdict)
        return verdict

    def _judge(self, operators: OperatorFile, pairs: list[Pair], verdict: Verdict) -> None:
        """A function that several entries claim is judged by the nearest. Its fix then shows what else is missing."""
        judged: list[Site] = []
        for pair in sorted(pairs, key=lambda each: each.site.definition.head.distance(each.expected.wanted)):
            if pair.site not in judged and not self.repeats_native(pair.expected):
                judged.append(pair.site)
                verdict.mistakes.extend(Mistake(pair.expected, each) for each in self._check(operators, pair))

    def _is_all_read(self, expected: Expected) -> bool:
        is_due = any(self.index.should_define(expected.bare_name, key) for key in expected.dispatch_keys)
        return is_due and not self.index.may_hide(expected.bare_name)

    def first_with_name(self, expected: Expected) -> Expected:
        """The first structured kernel that has the name and namespace of this one."""
        named = (each for each in self.expected.named(expected.bare_name) if each.role is Role.IMPL)
        return next(each for each in named if each.namespace == expected.namespace)

    def repeats_native(self, expected: Expected) -> bool:
        """Whether the entry writes the `native` that the generator adds, and no function is in `native::native`."""
        if expected.namespace[-2:] != ("native", "native"):
            return False
        return not any(is_linkable(site.definition, expected) for site in self.index.namesakes(expected.bare_name))

    def _check(self, operators: OperatorFile, pair: Pair) -> list[Result]:
        expected, (path, definition), is_proved, twin = pair
        file, twin_file = self._file(path), self._file(twin.path) if twin else None
        if file is None:
            return []
        base = re.escape(expected.operator.schema.name.base)
        header = re.search(rf"ATen/(NativeFunctions|ops/_*{base}_*_native)\.h", file.document.text)
        is_declared = expected.role is not Role.PLAIN or header is not None
        function, related = file.scanned.functions[definition.number], _related(operators, expected)
        comparison = Comparison(file, function, expected.wanted, related, is_proved, is_declared)
        placed = Placed(pair, comparison, twin_file.at(twin.definition.span) if twin and twin_file else None)
        return PLACEMENT.run(placed) or (SIGNATURE.run(comparison) if is_linkable(definition, expected) else [])

    def stray(self, operators: OperatorFile, site: Site) -> list[Result]:
        """The findings for a structured function that no entry names."""
        if not self._is_stray(operators, site) or not (file := self._file(site.path)):
            return []
        undefined = (each for other in self.expected.names() for each in self._without_namesake(other))
        meant = next((each for each in undefined if self.stray_for(operators, each) == site), None)
        return STRAYS.run(file, site.definition, meant, _related(operators, meant) if meant else ())

    def stray_for(self, operators: OperatorFile, expected: Expected) -> Site | None:
        """A structured function that has the right parameters, and a name that no entry has."""
        sites = self.index.sites_of(expected.role) if expected.role is not Role.PLAIN else []
        strays = (each for each in sites if self._is_stray(operators, each))
        return next((each for each in strays if each.definition.head.takes(expected.wanted)), None)

    def _without_namesake(self, name: str) -> list[Expected]:
        roles = {site.definition.role for site in self.index.namesakes(name)}
        return [each for each in self.expected.named(name) if each.role not in roles and self._is_all_read(each)]

    def _is_stray(self, operators: OperatorFile, site: Site) -> bool:
        self.expected.update(operators)
        role, name = site.definition.role, site.definition.bare_name
        if role not in (Role.IMPL, Role.META) or UNKNOWN in name or self.expected.entries(name):
            return False
        # The class may be written by hand, and an entry that cannot be read may name it.
        file, by_hand = self._file(site.path), rf"(?:struct|class)\s+(?:\w+\s+)?structured_{re.escape(name)}\b"
        if file is None or re.search(by_hand, file.document.text):
            return False
        return all(entry.is_readable() for entry in operators.entries)

    def _file(self, path: str) -> KernelFile | None:
        """None if it has changed since it was indexed."""
        version = self.index.version_of(path)
        if path not in self._files or self._files[path][0] != version:
            document = self.index.document_of(path)
            if document is None:
                return None
            if len(self._files) >= _KEPT_FILES:
                del self._files[next(iter(self._files))]
            self._files[path] = version, KernelFile(document)
        return self._files[path][1]


@lru_cache(maxsize=4)
def checkout_of(index: KernelIndex) -> Checkout:
    return Checkout(index)


def _related(operators: OperatorFile, expected: Expected) -> Related:
    return ((operators.locate(expected.operator.at_name()), f"The entry of {quote(expected.operator.name)}."),)
