"""Where a checkout's kernels are defined. Only names and offsets are kept; a look-up reads the files that it names."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from shape_lsp.limits import MAX_FILE_BYTES
from shape_lsp.model.cpp.names import is_name_of_generated_kernel, meta_name
from shape_lsp.model.kernels import backends
from shape_lsp.model.kernels.finding import calls_of, find_kernels, kernels_in
from shape_lsp.model.kernels.found import Found, Registration, Role, Site
from shape_lsp.model.kernels.hidden import HiddenNames
from shape_lsp.model.kernels.overloads import differences, kernel_types
from shape_lsp.syntax.cpp.tokens import UNKNOWN
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.text import Document, Location, Span
from shape_lsp.workspace.files import Files
from shape_lsp.workspace.formats import ATEN_SOURCES
from shape_lsp.workspace.processes import map_on_all_cores
from shape_lsp.workspace.source_tree import Progress, ignore_progress

_SUFFIXES = (".cpp", ".cc", ".cu", ".mm", ".hip", *backends.HEADERS)
#: What these define is not linked into the library, or not C++ yet.
_SKIPPED_FOLDERS = ("test", "benchmarks", "templates")
_SECONDS_PER_SLICE = 0.002
#: Through how many functions a kernel may reach its stub.
_MAX_HOPS = 3


class _File(NamedTuple):
    stamp: Hashable
    found: Found
    #: The hash of its text.
    version: int


class _Registered(NamedTuple):
    path: str
    registration: Registration


class KernelIndex:
    def __init__(self, tree: Path, current_files: Callable[[], Files], like: KernelIndex | None = None) -> None:
        """`like` is the index of another version of the tree. `refresh_at_once` scans no text that it has."""
        self._like = like
        self._current_files = current_files
        self.sources = tree / ATEN_SOURCES
        #: Every file that the last refresh saw has been scanned.
        self.is_complete = False
        #: Changes whenever an answer may have.
        self.generation = 0
        self._files: dict[str, _File] = {}
        self._sites: dict[Role, dict[str, list[Site]]] = {role: {} for role in Role}
        #: The definitions whose names are known only in part.
        self._patterns: list[Site] = []
        self._registrations: dict[str, list[_Registered]] = {}
        self._folders: set[str] = set()
        #: Every definition, by its name without namespaces.
        self._namesakes: dict[str, list[Site]] = {}
        #: With the generation that it is from.
        self._hidden: tuple[int, HiddenNames] | None = None

    def refresh(self) -> Iterator[tuple[int, int]]:
        """Scans new and changed files, and drops deleted ones.

        Yields (done, total) every few milliseconds. The total is 0 while the files are listed, and stays 0 if none
        needs a scan. A refresh may be abandoned: the next one does the rest.
        """
        deadline = 0.0
        for progress in self._update():
            if time.perf_counter() >= deadline or progress[0] == progress[1] > 0:
                yield progress
                deadline = time.perf_counter() + _SECONDS_PER_SLICE

    def refresh_at_once(self, progress: Progress = ignore_progress) -> None:
        """For a command, which has nothing else to do meanwhile and can use all cores."""
        new = {path: stamp for path in self._source_files() if path not in self._files and (stamp := self._stamp(path))}
        texts = {path: self._read(path) for path in new}
        known = {file.version: file.found for file in self._like._files.values()} if self._like else {}
        unknown = [text for text in texts.values() if hash(text) not in known]
        for done, (text, found) in enumerate(zip(unknown, map_on_all_cores(kernels_in, unknown), strict=True), 1):
            known[hash(text)] = found
            progress(done / len(unknown), len(unknown))
        for path, text in texts.items():
            self._remember(path, _File(new[path], known[hash(text)], hash(text)))
            self.is_complete = False
        for _ in self._update():
            pass

    def kernel_names(self, is_structured: bool | None = None) -> frozenset[str]:
        """What a dispatch table can name: `TORCH_IMPL_FUNC`s, plain functions, or by default both."""
        roles = (Role.PLAIN, Role.IMPL) if is_structured is None else (_role(is_structured),)
        return frozenset().union(*(self._sites[role] for role in roles))

    def definitions(
        self, kernel: str, dispatch_key: str, is_structured: bool, schema: Schema | None = None
    ) -> list[Location]:
        """The likeliest first: by backend and, given the operator's schema, by how well the parameters fit."""
        sites = self._ranked(kernel, dispatch_key, is_structured, schema)
        return self._locate((path, definition.span) for path, definition in sites)

    def meta_definitions(self, schema: Schema) -> list[Location]:
        """`schema` is that of the family's functional variant, which names the meta function."""
        sites = self._current(meta_name(schema), Role.META)
        return self._locate((path, definition.span) for path, definition in sites)

    def ufunc_definitions(self, name: str) -> list[Location]:
        """The overloads of the function that a loop of `ufunc_inner_loop` names."""
        return self._locate((path, definition.span) for path, definition in self._current(name, Role.UFUNC))

    def implementations(
        self, kernel: str, dispatch_key: str, is_structured: bool, schema: Schema | None = None
    ) -> list[Location]:
        """Where the stubs that a kernel calls are registered, the right backend's first."""
        sites = self._ranked(kernel, dispatch_key, is_structured, schema)
        stubs = self._stubs_behind(sites[:1] if schema else sites)
        self._rescan_changed(path for stub in stubs for path, _ in self._registrations[stub])
        # One file may register a stub once for each instruction set.
        firsts: dict[tuple[str, str], _Registered] = {}
        for stub in stubs:
            for place in sorted(self._registrations.get(stub, [])):
                firsts.setdefault((place.path, stub), place)
        device = backends.device_of_key(dispatch_key) or backends.CPU
        places = list(firsts.values())
        places.sort(key=lambda place: backends.device_of_registration(place.registration, place.path) != device)
        return self._locate((path, registration.span) for path, registration in places)

    def should_define(self, kernel: str, dispatch_key: str) -> bool:
        """Whether the tree has the sources of a key, and the kernel is one that people write."""
        folders = backends.source_folders(dispatch_key)
        has_sources = self.is_complete and folders is not None and self._folders.issuperset(folders)
        return has_sources and not is_name_of_generated_kernel(kernel, dispatch_key)

    def may_hide(self, name: str) -> bool:
        """Whether a macro that could not be expanded may define a function of this name."""
        if any(fnmatchcase(name, site.definition.bare_name.replace(UNKNOWN, "*")) for site in self._patterns):
            return True
        if self._hidden is None or self._hidden[0] != self.generation:
            self._hidden = self.generation, HiddenNames([file.found for file in self._files.values()])
        return name in self._hidden[1]

    def namesakes(self, name: str) -> list[Site]:
        """The functions of this name in any namespace, in the order of their files."""
        return sorted(self._namesakes.get(name, ()), key=lambda site: site.path)

    def sites_of(self, role: Role) -> list[Site]:
        return [site for sites in self._sites[role].values() for site in sites]

    def sites_in(self, document: Document) -> list[Site]:
        """The functions of one of its files. This text is the file's until the next refresh."""
        path = document.path.relative_to(self.sources).as_posix()
        if path not in self._files or self._files[path].version != hash(document.text):
            for _ in self._scan(path, document):
                pass
        return [Site(path, definition) for definition in self._files[path].found.definitions]

    def version_of(self, path: str) -> int:
        return self._files[path].version

    def document_of(self, path: str) -> Document | None:
        """The text that was indexed. None if the file has changed since."""
        stamp, _, version = self._files[path]
        document = stamp if isinstance(stamp, Document) else Document(self.sources / path, self._read(path))
        return document if hash(document.text) == version else None

    def location_of(self, site: Site) -> Location | None:
        document = self.document_of(site.path)
        return Location(document, site.definition.span) if document else None

    def _named(self, name: str, role: Role) -> list[Site]:
        return self._sites[role].get(name) or [
            site
            for site in self._patterns
            if site.definition.role is role and fnmatchcase(name, site.definition.name.replace(UNKNOWN, "*"))
        ]

    def _current(self, name: str, role: Role) -> list[Site]:
        """Offsets into a file that has changed since the last refresh would point at the wrong text."""
        self._rescan_changed(site.path for site in self._named(name, role))
        return self._named(name, role)

    def _ranked(self, kernel: str, dispatch_key: str, is_structured: bool, schema: Schema | None) -> list[Site]:
        device = backends.device_of_key(dispatch_key) or backends.CPU
        wanted = kernel_types(schema, kernel, is_structured) if schema else None

        def rank(site: Site) -> tuple[bool, tuple[int, ...], bool, int, str]:
            own = backends.device_of_file(site.path)
            return (
                own not in (device, backends.CPU),
                () if wanted is None else differences(site.definition.parameters, wanted),
                own != device,
                # Of two branches of an `#if`, the short one only says that a library is absent.
                -site.definition.body_length,
                site.path,
            )

        return sorted(self._current(kernel.removeprefix("at::"), _role(is_structured)), key=rank)

    def _stubs_behind(self, sites: list[Site]) -> list[str]:
        """The stubs that the fewest calls lead to."""
        seen: set[str] = set()
        paths = {site.path for site in sites}
        words = {word for site in sites for word in site.definition.name.split("_") if word}
        for _ in range(_MAX_HOPS + 1):
            calls = [(site.path, name) for site in sites for name in self._calls_of(site) if name not in seen]
            # A utility in another file may have a stub of its own. Only its name can tie that to the kernel.
            related = (name for path, name in calls if path in paths or not words.isdisjoint(name.split("_")))
            if stubs := [name for name in related if name in self._registrations]:
                return list(dict.fromkeys(stubs))
            seen.update(name for _, name in calls)
            sites = [callee for path, name in dict.fromkeys(calls) for callee in self._callees(path, name)]
        return []

    def _calls_of(self, site: Site) -> list[str]:
        document = self.document_of(site.path)
        return calls_of(site.definition, document.text) if document else []

    def _callees(self, path: str, name: str) -> list[Site]:
        sites = self._sites[Role.PLAIN].get(name, []) + self._sites[Role.HELPER].get(name, [])
        own = [site for site in sites if site.path == path]
        # Short names such as `empty` recur in many files, and mostly mean something else.
        return own or (sites if len(sites) == 1 else [])

    def _locate(self, places: Iterable[tuple[str, Span]]) -> list[Location]:
        documents: dict[str, Document] = {}
        locations = []
        for path, span in dict.fromkeys(places):
            if path not in documents:
                documents[path] = Document(self.sources / path, self._read(path))
            if span.end <= len(documents[path].text):
                locations.append(Location(documents[path], span))
        return locations

    def _update(self) -> Iterator[tuple[int, int]]:
        stamps: dict[str, Hashable] = {}
        for path in self._source_files():
            if stamp := self._stamp(path):
                stamps[path] = stamp
            yield 0, 0
        changed = [
            path for path, stamp in stamps.items() if path not in self._files or self._files[path].stamp != stamp
        ]
        changed += self._files.keys() - stamps.keys()
        if changed:
            # A kernel that moves between two files is in neither for a moment.
            self.is_complete = False
        for done, path in enumerate(changed):
            for _ in self._scan(path):
                yield done, len(changed)
        if not self.is_complete:
            # Headers alone, as in an installed `include/`, are not a backend's sources.
            folders = {path.rpartition("/")[0] for path in self._files if not path.endswith(backends.HEADERS)}
            self._folders = {"/".join(folder.split("/")[:2]) for folder in folders}
            self.is_complete = True
            self.generation += 1
        yield len(changed), len(changed)

    def _rescan_changed(self, paths: Iterable[str]) -> None:
        for path in set(paths):
            if self._files[path].stamp != self._stamp(path):
                for _ in self._scan(path):
                    pass

    def _scan(self, path: str, document: Document | None = None) -> Iterator[None]:
        stamp, found = document or self._stamp(path), Found()
        yield
        text = document.text if document else self._read(path) if stamp else ""
        yield from find_kernels(text, found)
        self._forget(path)
        if stamp:
            self._remember(path, _File(stamp, found, hash(text)))
        self.generation += 1

    def _remember(self, path: str, file: _File) -> None:
        self._files[path] = file
        for definition in file.found.definitions:
            if UNKNOWN not in definition.name:
                self._sites[definition.role].setdefault(definition.name, []).append(site := Site(path, definition))
                self._namesakes.setdefault(definition.bare_name, []).append(site)
            elif definition.name.strip(UNKNOWN + "_"):  # A name that is all unknown would stand for every kernel.
                self._patterns.append(Site(path, definition))
        for registration in file.found.registrations:
            self._registrations.setdefault(registration.stub, []).append(_Registered(path, registration))

    def _forget(self, path: str) -> None:
        file = self._files.pop(path, None)
        if file is None:
            return
        self._patterns = [site for site in self._patterns if site.path != path]
        for role, name in {(definition.role, definition.name) for definition in file.found.definitions}:
            if kept := [site for site in self._sites[role].pop(name, []) if site.path != path]:
                self._sites[role][name] = kept
        for name in {definition.bare_name for definition in file.found.definitions}:
            if kept := [site for site in self._namesakes.pop(name, []) if site.path != path]:
                self._namesakes[name] = kept
        for stub in {registration.stub for registration in file.found.registrations}:
            if others := [each for each in self._registrations.pop(stub) if each.path != path]:
                self._registrations[stub] = others

    # These three go past what `Files` remembers, which would keep thousands of sources in memory.
    def _stamp(self, path: str) -> Hashable:
        files, whole = self._current_files(), self.sources / path
        return files.overlay.get(whole) or files.storage.stamp(whole)

    def _read(self, path: str) -> str:
        files, whole = self._current_files(), self.sources / path
        if whole in files.overlay:
            return files.overlay[whole].text
        try:
            data = files.storage.read_bytes(whole)
        except OSError:
            return ""
        return data.decode("utf-8-sig", "replace") if len(data) <= MAX_FILE_BYTES else ""

    def _source_files(self, folder: str = "") -> Iterator[str]:
        for name, is_folder in sorted(self._current_files().storage.children(self.sources / folder).items()):
            if is_folder and name not in _SKIPPED_FOLDERS and name[0] != ".":
                yield from self._source_files(f"{folder}{name}/")
            elif not is_folder and name.endswith(_SUFFIXES):
                yield folder + name


def is_indexed(path: str) -> bool:
    """`path` is relative to `ATen/`, with `/`."""
    *folders, name = path.split("/")
    return name.endswith(_SUFFIXES) and not any(each in _SKIPPED_FOLDERS or each[0] == "." for each in folders)


def _role(is_structured: bool) -> Role:
    return Role.IMPL if is_structured else Role.PLAIN
