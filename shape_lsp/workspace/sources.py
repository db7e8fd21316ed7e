"""A project's C++ and Python files, for the formats whose meaning depends on other files."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, TypeVarTuple, cast

from shape_lsp.text import Document
from shape_lsp.workspace.files import Files, UserError
from shape_lsp.workspace.formats import SOURCE_SUFFIXES, Language
from shape_lsp.workspace.source_tree import Scope, SourceTree, read_tree, scope_of

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")
#: A function, and its arguments after the `Sources`.
_Question = tuple[Callable[..., Any], tuple[Hashable, ...]]


class _Remembered(NamedTuple):
    answer: object
    #: What the function asked in turn, in order, with the answers that it got.
    asked: dict[_Question, object]


class Sources:
    """A value, like the `Files` that it reads. The project is listed only when `named` or `containing` is asked."""

    def __init__(
        self, files: Files, root: Path, tree: Callable[[], SourceTree | None], memory: dict[_Question, _Remembered]
    ) -> None:
        self.files = files
        self.root = root
        self._get_tree = tree
        self._memory = memory
        self._unsaved = {
            path: document
            for path, document in files.overlay.items()
            if path.name.endswith(SOURCE_SUFFIXES) and path.is_relative_to(root)
        }
        self._answers: dict[_Question, object] = {}
        #: One for each remembered function that is running.
        self._asked: list[dict[_Question, object]] = []

    def read(self, path: Path) -> Document | None:
        """None if there is no such file, or it is too large or not UTF-8."""
        return self.remembered(Sources._read, path)

    def exists(self, path: Path) -> bool:
        return self.remembered(Sources._exists, path)

    def named(self, name: str) -> tuple[Path, ...]:
        """The files with this name, in any folder."""
        return self.remembered(Sources._named, name)

    def containing(self, word: str, language: Language) -> tuple[Path, ...]:
        """`word` is made of letters, digits, `_` and `.`. It may stand in a longer word, a comment or a string."""
        return self.remembered(Sources._containing, word, language)

    @property
    def is_complete(self) -> bool:
        """False while the server still reads the project. `named` and `containing` then see only the open files."""
        return self.remembered(Sources._tree_is_read)

    def remembered(self, function: Callable[[Sources, *Arguments], Answer], *arguments: *Arguments) -> Answer:
        """`function(self, *arguments)`, which runs again only when something that it asked of `self` has changed.

        So it must read files through `self` alone, and never need its own answer. Nobody may change that answer.
        """
        question = cast(_Question, (function, arguments))
        answer = self._answer(question)
        if self._asked:
            self._asked[-1][question] = answer
        return cast(Answer, answer)

    def _answer(self, question: _Question) -> object:
        if question not in self._answers:
            function, arguments = question
            is_about_files = function in _ABOUT_FILES
            self._answers[question] = function(self, *arguments) if is_about_files else self._current(question).answer
        return self._answers[question]

    def _current(self, question: _Question) -> _Remembered:
        known = self._memory.get(question)
        if known and all((now := self._answer(each)) is then or now == then for each, then in known.asked.items()):
            return known
        function, arguments = question
        asked: dict[_Question, object] = {}
        self._asked.append(asked)
        try:
            known = self._memory[question] = _Remembered(function(self, *arguments), asked)
        finally:
            self._asked.pop()
        return known

    def _read(self, path: Path) -> Document | None:
        try:
            return self.files.read(path)
        except UserError:
            return None

    def _exists(self, path: Path) -> bool:
        return self.files.exists(path)

    def _tree_is_read(self) -> bool:
        return self._get_tree() is not None

    def _named(self, name: str) -> tuple[Path, ...]:
        saved = tree.named(name) if (tree := self._get_tree()) else []
        return tuple(sorted({*saved, *(path for path in self._unsaved if path.name == name)}, key=str))

    def _containing(self, word: str, language: Language) -> tuple[Path, ...]:
        saved = tree.containing(word, language) if (tree := self._get_tree()) else ()
        if not self._unsaved:
            return saved
        unsaved = (path for path, document in self._unsaved.items() if document.count(word))
        found = [path for path in saved if path not in self._unsaved]
        return tuple(sorted(found + [path for path in unsaved if re.search(language.suffix, path.name)], key=str))


_ABOUT_FILES = frozenset((Sources._read, Sources._exists, Sources._tree_is_read, Sources._named, Sources._containing))


class _Known:
    """What is kept of one project from one snapshot to the next."""

    def __init__(self) -> None:
        self.tree: SourceTree | None = None
        self.is_stale = True
        self.memory: dict[_Question, _Remembered] = {}
        self.latest: Sources | None = None


class SourceCache:
    """Hands out `Sources`. It only saves time: an answer is the same with or without it."""

    def __init__(self) -> None:
        #: If set, it is told of a project that has not been read, and the question is answered without waiting.
        self.on_wanted: Callable[[Scope], None] | None = None
        self._known: dict[Scope, _Known] = {}

    def sources(self, files: Files, folder: Path, named: Collection[Path]) -> Sources:
        """Those of the project that a folder is in."""
        scope = scope_of(folder, named, files.storage)
        known = self._known.setdefault(scope, _Known())
        if known.latest is None or known.latest.files is not files:
            tree = known.tree if self.on_wanted else None
            known.latest = Sources(files, scope.root, lambda: tree or self._wanted(scope, files), known.memory)
        return known.latest

    def _wanted(self, scope: Scope, files: Files) -> SourceTree | None:
        if self.on_wanted:
            self.on_wanted(scope)
            return None
        known = self._known[scope]
        if known.is_stale:
            known.tree, known.is_stale = read_tree(scope, files.storage, known.tree), False
        return known.tree

    def expire(self) -> None:
        """Saved files may have changed."""
        for known in self._known.values():
            known.is_stale, known.latest = True, None

    def retain(self, paths: Collection[Path]) -> None:
        """Frees the projects that have none of these files."""
        kept = [scope for scope in self._known if any(path.is_relative_to(scope.root) for path in paths)]
        self._known = {scope: self._known[scope] for scope in kept}
