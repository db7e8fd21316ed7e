"""Indexes each checkout's kernels in the background, in slices between which requests are answered."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Callable
from pathlib import Path

from pygls.lsp.server import LanguageServer

from shape_lsp.model.file import OperatorFile
from shape_lsp.server.capabilities import capability
from shape_lsp.server.progress import ProgressBar
from shape_lsp.server.source_indexing import SourceIndexer
from shape_lsp.workspace.formats import KERNELS
from shape_lsp.workspace.kernel_index import KernelIndex
from shape_lsp.workspace.snapshot import Snapshot
from shape_lsp.workspace.workspace import Workspace

_IDLE_SECONDS = 3.0
#: A scan of fewer files is over before a progress bar could be read.
_WORTH_SHOWING = 50

logger = logging.getLogger(__name__)


class _Watch:
    def __init__(self, index: KernelIndex) -> None:
        self.index = index
        self.is_idle = asyncio.Event()
        self.is_due = asyncio.Event()
        #: The event loop itself holds a task only weakly.
        self.task: asyncio.Task[None] | None = None


class Indexer:
    def __init__(self, server: LanguageServer, workspace: Workspace, on_change: Callable[[], None]) -> None:
        self._server = server
        self._workspace = workspace
        self._on_change = on_change
        self._watches: dict[Path, _Watch] = {}
        self.sources = SourceIndexer(server, workspace, on_change)

    def with_kernels(self, snapshot: Snapshot) -> Snapshot:
        """Only an operator file and ATen's sources need the index."""
        needs_index = snapshot.file(OperatorFile) or (KERNELS in snapshot.formats and snapshot.operators)
        return snapshot.with_kernels(self.index_of(snapshot.project.tree)) if needs_index else snapshot

    def index_of(self, tree: Path | None) -> KernelIndex | None:
        """The index as it is now. The first call for a tree starts the work."""
        if tree is None:
            return None
        if tree not in self._watches:
            watch = self._watches[tree] = _Watch(KernelIndex(tree, self._workspace.files))
            watch.task = asyncio.create_task(self._keep_current(watch))
        return self._watches[tree].index

    async def wait_for(self, tree: Path | None) -> None:
        if tree and (index := self.index_of(tree)) and (not index.is_complete or self._watches[tree].is_due.is_set()):
            await self._watches[tree].is_idle.wait()

    async def with_all_kernels(self, snapshot: Snapshot) -> Snapshot:
        """For a request that lists kernels, whichever file it comes from."""
        await self.wait_for(snapshot.project.tree)
        return snapshot.with_kernels(self.index_of(snapshot.project.tree))

    def hurry(self) -> None:
        """The editor has seen files change."""
        self.sources.hurry()
        for watch in self._watches.values():
            watch.is_idle.clear()
            watch.is_due.set()

    async def _keep_current(self, watch: _Watch) -> None:
        while True:
            generation = watch.index.generation
            watch.is_idle.clear()
            try:
                await self._refresh(watch.index)
            except Exception:
                logger.exception("Could not index %s", watch.index.sources)
            watch.is_due.clear()
            watch.is_idle.set()
            if watch.index.generation != generation:
                self._on_change()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(watch.is_due.wait(), _IDLE_SECONDS)

    async def _refresh(self, index: KernelIndex) -> None:
        bar = None
        try:
            for done, total in index.refresh():
                if bar is None and total >= _WORTH_SHOWING and capability(self._server, "window.work_done_progress"):
                    bar = ProgressBar(self._server, "Indexing kernels")
                if bar:
                    bar.show(100 * done // total)
                # A real pause, so that the thread which reads the editor's messages gets its turn.
                await asyncio.sleep(0.0002)
        finally:
            if bar:
                bar.end()
