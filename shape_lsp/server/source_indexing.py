"""Reads each project's C++ and Python in a thread, and keeps that current. Open files are checked meanwhile."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import logging
import sys
import threading
import time
from collections.abc import Callable

from pygls.lsp.server import LanguageServer

from shape_lsp.server.capabilities import capability
from shape_lsp.server.progress import ProgressBar
from shape_lsp.workspace.custom_files import read_all
from shape_lsp.workspace.files import Files
from shape_lsp.workspace.snapshot import Snapshot
from shape_lsp.workspace.source_tree import Progress, Scope, read_tree
from shape_lsp.workspace.sources import Known
from shape_lsp.workspace.workspace import Workspace

_IDLE_SECONDS = 3.0
#: A look for changed files is followed by a rest this many times as long.
_REST_FACTOR = 30
#: Fewer files are read before a progress bar could be.
_WORTH_SHOWING = 200
#: After each look at the disk, a check waits this long for the reading thread to let it go on. The default is 5 ms.
_SWITCH_SECONDS = 0.0002
#: The event loop may have stopped for good.
_MAX_GIVING_WAY_SECONDS = 1.0

logger = logging.getLogger(__name__)


class _Watch:
    def __init__(self) -> None:
        self.is_read = asyncio.Event()
        self.is_due = asyncio.Event()
        #: The event loop itself holds a task only weakly.
        self.task: asyncio.Task[None] | None = None
        self.bar: ProgressBar | None = None


class SourceIndexer:
    def __init__(self, server: LanguageServer, workspace: Workspace, on_change: Callable[[], None]) -> None:
        self._server = server
        self._workspace = workspace
        self._cache = workspace.parses.sources
        self._on_change = on_change
        self._watches: dict[Scope, _Watch] = {}
        self._cache.on_wanted = self._start
        sys.setswitchinterval(_SWITCH_SECONDS)
        # Of `HEAD`, only the open files are compared.
        workspace.parses.base.sources.on_wanted = lambda _: None

    @property
    def is_reading(self) -> bool:
        """Whether some project is being read for the first time."""
        return not all(watch.is_read.is_set() for watch in self._watches.values())

    async def with_sources(self, snapshot: Snapshot) -> Snapshot:
        """The same texts, once their project has been read."""
        if not snapshot.has_custom or snapshot.project.sources.is_complete:
            return snapshot
        for scope, watch in list(self._watches.items()):
            if scope.root == snapshot.project.sources.root:
                await watch.is_read.wait()
        return snapshot.edited()

    def hurry(self) -> None:
        """Saved files may have changed."""
        for watch in self._watches.values():
            watch.is_due.set()

    def _start(self, scope: Scope) -> None:
        if scope not in self._watches:
            watch = self._watches[scope] = _Watch()
            watch.task = asyncio.create_task(self._keep_current(scope, watch))
        elif self._watches[scope].is_read.is_set():  # Its last file was closed, and another has been opened.
            self._watches[scope].is_read.clear()
            self._watches[scope].is_due.set()

    async def _keep_current(self, scope: Scope, watch: _Watch) -> None:
        while known := self._cache.known.get(scope):
            watch.is_due.clear()
            seconds = await self._refresh(scope, known, watch)
            # Meanwhile its last file may have been closed and another opened, which starts it afresh.
            current = self._cache.known.get(scope)
            if current is not known and current and current.tree is None:
                continue
            watch.is_read.set()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(watch.is_due.wait(), max(_IDLE_SECONDS, _REST_FACTOR * seconds))
        watch.is_read.set()
        del self._watches[scope]
        gc.unfreeze()

    async def _refresh(self, scope: Scope, known: Known, watch: _Watch) -> float:
        """How long it took to find that nothing has changed, or else 0."""
        loop, started = asyncio.get_running_loop(), time.monotonic()

        def tell(share: float, count: int) -> None:
            if known.tree is None:
                loop.call_soon_threadsafe(self._show, watch, share, count)
            # Threads share one interpreter, so this one rests while the event loop checks an edit.
            is_idle = threading.Event()
            loop.call_soon_threadsafe(is_idle.set)
            is_idle.wait(_MAX_GIVING_WAY_SECONDS)

        try:
            newer = await asyncio.to_thread(_read, scope, known, self._workspace.files(), tell)
        except Exception:
            logger.exception("Could not index %s", scope.root)
            return float("inf")
        finally:
            if watch.bar:
                watch.bar.end()
                watch.bar = None
        if newer is known:
            return time.monotonic() - started
        if known.tree is None:
            # A collection that walked the whole index would hold up the typing for seconds.
            gc.freeze()
        self._cache.known[scope] = newer
        self._on_change()
        return 0

    def _show(self, watch: _Watch, share: float, count: int) -> None:
        if watch.bar is None and count >= _WORTH_SHOWING and capability(self._server, "window.work_done_progress"):
            watch.bar = ProgressBar(self._server, "Indexing custom operators")
        if watch.bar:
            watch.bar.show(int(100 * share))


def _read(scope: Scope, known: Known, files: Files, tell: Progress) -> Known:
    """It changes nothing that the other thread reads. Listing and parsing each count as half of the work."""
    tree = read_tree(scope, files.storage, known.tree, lambda share, count: tell(share / 2, count))
    if tree is known.tree:
        return known
    newer = known.with_tree(tree)
    read_all(newer.sources(files, scope, lambda: tree), lambda share, count: tell((1 + share) / 2, count))
    return newer
