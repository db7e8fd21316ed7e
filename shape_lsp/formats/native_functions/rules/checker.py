"""Checks an operator file. After an edit, it checks again only the changed entries and what depends on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any

from shape_lsp.formats.native_functions.rules import lists
from shape_lsp.formats.native_functions.rules.entry_checker import EntryChecker
from shape_lsp.formats.native_functions.rules.links import EVERY_ROOT, OtherEntries
from shape_lsp.formats.native_functions.rules.name_groups import blamed, check_group, combined, places_of
from shape_lsp.formats.native_functions.rules.out_arguments import with_star_as_in
from shape_lsp.limits import MAX_FINDINGS
from shape_lsp.model.entry import Entry
from shape_lsp.model.families import NameGroup
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.checker import BREAKING_CHANGE
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.rules.problems import PROBLEMS
from shape_lsp.rules.rule import ERROR, Breaks
from shape_lsp.workspace.formats import OPERATORS_IN_CHECKOUT
from shape_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from shape_lsp.formats.native_functions.rules.breaking import AgainstBase
    from shape_lsp.formats.native_functions.rules.later_generators import LaterGenerators
    from shape_lsp.workspace.kernel_index import KernelIndex

ByRoot = dict[str, list[Entry]]
#: Only the entries that have any.
ResultsByEntry = dict[Entry, list[Result]]


class OperatorChecker(FileChecker):
    checks = (PROBLEMS, *(each for each in vars(lists).values() if isinstance(each, Checks)))

    def __init__(self, shortcuts: bool) -> None:
        super().__init__(shortcuts)
        self._within: _WithinEntries | None = None
        self._across = _AcrossEntries()
        self._against_base: AgainstBase | None = None
        self._kernels: Callable[[OperatorFile, KernelIndex], list[Result]] | None = None

    @classmethod
    def all_lists(cls) -> tuple[Checks[Any], ...]:
        from shape_lsp.formats.native_functions.rules.breaking import BROKEN
        from shape_lsp.formats.native_functions.rules.later_generators import LISTS

        return (*cls.checks, *LISTS, BROKEN)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file = snapshot.operators
        if file is None:
            return lists.RELEASE.run(snapshot)
        if self._within is None or self._within.release != file.release:
            self._within, self._across = _WithinEntries(file, self.shortcuts), _AcrossEntries()
        if not self._within.update(file) or file.release.is_legacy:
            return PROBLEMS.run(file) + _joined(self._within.results)
        results = PROBLEMS.run(file) + self._across.check(file, self._within, _later_generators(snapshot))
        results += self._check_against_base(snapshot, file, self._within.results)
        return results + self._check_kernels(file, snapshot.kernels) if snapshot.kernels else results

    def _check_against_base(self, snapshot: Snapshot, file: OperatorFile, within: ResultsByEntry) -> list[Result]:
        is_wanted = snapshot.settings.enables(BREAKING_CHANGE)
        base = snapshot.base.file(OperatorFile) if is_wanted and snapshot.base else None
        if base is None or base.release.is_legacy:
            self._against_base = None
            return []
        if self._against_base is None or self._against_base.base is not base:
            from shape_lsp.formats.native_functions.rules.breaking import AgainstBase

            self._against_base = AgainstBase(base)
        return self._against_base.check(file, within, snapshot.project)

    def _check_kernels(self, file: OperatorFile, index: KernelIndex) -> list[Result]:
        if self._kernels is None:  # Most runs read no C++, and need not load this.
            from shape_lsp.formats.native_functions.rules.kernel_checker import EntriesAgainstKernels

            self._kernels = EntriesAgainstKernels().check
        return self._kernels(file, index)


def _later_generators(snapshot: Snapshot) -> LaterGenerators | None:
    """A backend's file, a wheel's or a lone one never meets them."""
    if not snapshot.document.path.match(str(OPERATORS_IN_CHECKOUT)):
        return None
    from shape_lsp.formats.native_functions.rules.later_generators import LaterGenerators
    from shape_lsp.workspace.generators import find_generators

    return LaterGenerators(find_generators(snapshot.project))


def _joined(results: Mapping[Any, list[Result]]) -> list[Result]:
    return list(chain.from_iterable(results.values()))


class _WithinEntries:
    """The results of the checks that look at one entry."""

    def __init__(self, file: OperatorFile, shortcuts: bool) -> None:
        self.release = file.release
        self.results: ResultsByEntry = {}
        self.broken: dict[Entry, Breaks] = {}
        self._checker = EntryChecker(file.release, shortcuts)
        #: The last version, if all its entries were checked.
        self._file: OperatorFile | None = None

    def update(self, file: OperatorFile) -> bool:
        """Returns False if it has stopped early: suggestions for thousands of mistakes would take minutes."""
        previous, self._file = self._file, None
        removed, added = file.yaml.changes_since(previous.yaml if previous else None)
        checked = set(removed) if previous else self.results.keys()
        results, broken = self.results, self.broken
        gone = set(removed) if previous else {*results, *broken}
        self.results = {entry: found for entry, found in results.items() if entry not in gone}
        self.broken = {entry: breaks for entry, breaks in broken.items() if entry not in gone}
        count = sum(map(len, self.results.values()))
        for entry in added:
            if entry in checked:
                found, breaks = results.get(entry, []), broken.get(entry, Breaks.NOTHING)
            else:
                found, breaks = self._checker.check(entry)
            if breaks:
                self.broken[entry] = breaks
            if found:
                self.results[entry] = found
                count += len(found)
                if count > MAX_FINDINGS:
                    # The findings that are shown are the first in the file, wherever the edit was.
                    return self.update(file) if previous else False
        self._file = file
        return True


class _AcrossEntries:
    """The results of the checks that look at several entries. All is filed by the root of the entries' names."""

    def __init__(self) -> None:
        self._file: OperatorFile | None = None
        #: The entries whose schema can be trusted, and those of them that have no error at all that breaks them.
        self._readable: ByRoot = {}
        self._valid: ByRoot = {}
        #: The other entries, with the roots that they may be meant to have. Without a name, their neighbours decide.
        self._unreadable: dict[Entry, set[str]] = {}
        self._broken_roots: set[str] = set()
        self._link_results: ResultsByEntry = {}
        #: For each entry, the roots that its `LINKS` checks asked for, and the other way round.
        self._asked: dict[Entry, set[str]] = {}
        self._askers: dict[str, set[Entry]] = {}
        self._trouble: dict[str, tuple[list[Entry], list[Entry]]] = {}
        self._group_results: dict[str, list[Result]] = {}
        self._later: LaterGenerators | None = None

    def check(self, file: OperatorFile, within: _WithinEntries, later: LaterGenerators | None) -> list[Result]:
        """With the results within each entry, some of which these replace."""
        broken = within.broken
        removed, added = file.yaml.changes_since(self._file.yaml if self._file else None)
        self._file = file
        old, new = _with_roots(file, removed), _with_roots(file, added)
        readable = {entry: root for entry, root in new.items() if broken.get(entry) is not Breaks.SCHEMA}
        valid = {entry: root for entry, root in new.items() if entry not in broken}
        changed = set(file.refile(self._readable, old, readable))
        file.refile(self._valid, old, valid)

        doubtful = _with_roots(file, (entry for entry, breaks in broken.items() if breaks is Breaks.ENTRY))
        self._unreadable = unreadable = {
            entry: (entry.has_name and self._unreadable.get(entry)) or file.possible_roots(entry)
            for entry, breaks in broken.items()
            if breaks is Breaks.SCHEMA
        }
        broken_roots = set(doubtful.values()).union(*unreadable.values())
        links = self._check_links(file, removed, valid, changed | (broken_roots ^ self._broken_roots), broken_roots)

        trouble: dict[str, tuple[list[Entry], list[Entry]]] = {}
        for entry, root in (doubtful | _with_roots(file, blamed(links))).items():
            trouble.setdefault(root, ([], []))[0].append(entry)
        for entry, roots in unreadable.items():
            for root in filter(self._readable.__contains__, roots):
                trouble.setdefault(root, ([], []))[1].append(entry)
        changed.update(root for root in trouble.keys() | self._trouble if trouble.get(root) != self._trouble.get(root))
        self._trouble, self._broken_roots = trouble, broken_roots
        if later != self._later:
            self._later = later
            changed.update(self._readable)
        self._check_groups(file, changed, within.results)

        linked = set(_with_roots(file, (place.entry for each in links for place in places_of(each))).values())
        beside_links = [result for root in linked for result in self._group_results.get(root, ())]
        rest = [found for root, found in self._group_results.items() if root not in linked]
        for entry in unreadable:
            variants = self._readable.get(file.root_of(entry.schema.name), []) if entry.schema else []
            rest.append([with_star_as_in(variants, entry, each) for each in within.results.get(entry, ())])
        if later and not (unreadable or file.problems):
            rest.append(later.check_file(file, self._readable))
        return [*combined(beside_links, links), *chain.from_iterable(rest)]

    def _check_links(
        self, file: OperatorFile, removed: list[Entry], added: Iterable[Entry], changed: set[str], broken: set[str]
    ) -> list[Result]:
        affected = {entry for root in (*changed, EVERY_ROOT) for entry in self._askers.get(root, ())}
        for entry in affected.union(removed):
            self._link_results.pop(entry, None)
            for root in self._asked.pop(entry, ()):
                self._askers[root].discard(entry)
                if not self._askers[root]:
                    del self._askers[root]
        rest = OtherEntries(file, self._valid, broken)
        for entry in (*affected.difference(removed), *added):
            if found := lists.LINKS.run(entry, rest):
                self._link_results[entry] = found
            if rest.asked:
                self._asked[entry], rest.asked = rest.asked, set()
                for root in self._asked[entry]:
                    self._askers.setdefault(root, set()).add(entry)
        return _joined(self._link_results)

    def _check_groups(self, file: OperatorFile, changed: set[str], within: ResultsByEntry) -> None:
        for root in changed:
            self._group_results.pop(root, None)
            if entries := self._readable.get(root):
                own = [result for entry in entries for result in within.get(entry, ())]
                group = NameGroup(entries, file.release)
                across = check_group(group, *self._trouble.get(root, ([], [])))
                if (
                    self._later
                    and root not in self._trouble
                    and all(each.severity is not ERROR for each in own + across)
                ):
                    across += self._later.check_group(group)
                if own or across:
                    self._group_results[root] = combined(own, across)


def _with_roots(file: OperatorFile, entries: Iterable[Entry]) -> dict[Entry, str]:
    return {entry: file.root_of(entry.schema.name) for entry in entries if entry.schema}
