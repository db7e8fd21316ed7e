"""A project's C++ and Python files, for the formats whose meaning depends on other files."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, TypeVarTuple, cast

from shape_lsp.text import Document
from shape_lsp.workspace.files import Files, Storage, UserError
from shape_lsp.workspace.formats import SOURCE_SUFFIXES, Language
from shape_lsp.workspace.source_tree import Progress, Scope, SourceTree, ignore_progress, read_tree, scope_of

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")
_NOT_ASKED = object()


class _Question:
    """There is one for each function and arguments, so it goes by identity. Hashing its paths would slow each edit."""

    __slots__ = ("arguments", "function")

    def __init__(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> None:
        self.function = function
        #: Those after the `Sources`.
        self.arguments = arguments


class _Remembered(NamedTuple):
    answer: object
    #: What the function asked in turn, in order, with the answers that it got.
    asked: dict[_Question, object]


class _Memory(NamedTuple):
    """Outlives the `Sources` that fill it."""

    questions: dict[tuple[object, ...], _Question]
    latest: dict[_Question, _Remembered]


class Sources:
    """A value, like the `Files` that it reads. The project is listed only when `named` or `containing` is asked."""

    def __init__(self, files: Files, root: Path, tree: Callable[[], SourceTree | None], memory: _Memory) -> None:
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
        key = function, arguments
        question = self._memory.questions.get(key)
        if question is None:
            question = self._memory.questions[key] = _Question(function, arguments)
        answer = self._answer(question)
        if self._asked:
            self._asked[-1][question] = answer
        return cast(Answer, answer)

    def _answer(self, question: _Question) -> object:
        answer = self._answers.get(question, _NOT_ASKED)
        if answer is _NOT_ASKED:
            if question.function in _ABOUT_FILES:
                answer = question.function(self, *question.arguments)
            else:
                known = self._memory.latest.get(question)
                answer = known.answer if known and self._still_holds(known) else self._work_out(question)
            self._answers[question] = answer
        return answer

    def _still_holds(self, known: _Remembered) -> bool:
        for question, then in known.asked.items():
            if self._answers.get(question, _NOT_ASKED) is not then:
                now = self._answer(question)
                if now is not then and now != then:
                    return False
        return True

    def _work_out(self, question: _Question) -> object:
        asked: dict[_Question, object] = {}
        self._asked.append(asked)
        try:
            answer = question.function(self, *question.arguments)
        finally:
            self._asked.pop()
        self._memory.latest[question] = _Remembered(answer, asked)
        return answer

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


class Known:
    """What is kept of one project from one snapshot to the next."""

    def __init__(self) -> None:
        self.tree: SourceTree | None = None
        self._memory = _Memory({}, {})
        self._latest: Sources | None = None

    def with_tree(self, tree: SourceTree) -> Known:
        """A copy, which another thread may fill."""
        newer = Known()
        newer.tree, newer._memory = tree, _Memory(self._memory.questions.copy(), self._memory.latest.copy())
        return newer

    def sources(self, files: Files, scope: Scope, tree: Callable[[], SourceTree | None]) -> Sources:
        if self._latest is None or self._latest.files is not files:
            self._latest = Sources(files, scope.root, tree, self._memory)
        return self._latest


class SourceCache:
    """Hands out `Sources`. It only saves time: an answer is the same with or without it."""

    def __init__(self) -> None:
        #: If set, it is told of a project that has not been read, and the question is answered without waiting.
        self.on_wanted: Callable[[Scope], None] | None = None
        self.progress: Progress = ignore_progress
        self.known: dict[Scope, Known] = {}

    def sources(self, files: Files, folder: Path, named: Collection[Path]) -> Sources:
        """Those of the project that a folder is in."""
        scope = scope_of(folder, named, files.storage)
        known = self.known.setdefault(scope, Known())

        def tree() -> SourceTree | None:
            if known.tree is None and self.on_wanted:
                self.on_wanted(scope)
            elif known.tree is None:
                known.tree = read_tree(scope, files.storage, None, self.progress)
            return known.tree

        return known.sources(files, scope, tree)

    def expire(self, storage: Storage) -> None:
        """Saved files may have changed."""
        for scope, known in self.known.items():
            if known.tree:
                self.known[scope] = known.with_tree(read_tree(scope, storage, known.tree))

    def retain(self, paths: Collection[Path]) -> None:
        """Frees the projects that have none of these files."""
        kept = [scope for scope in self.known if any(path.is_relative_to(scope.root) for path in paths)]
        self.known = {scope: self.known[scope] for scope in kept}
