"""Keeps the editor's diagnostics in step with the workspace."""

from __future__ import annotations

import asyncio
import gc
import json
import logging
import time
from collections.abc import Callable, Iterator
from typing import Any, cast

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from shape_lsp.ide.markdown import visible
from shape_lsp.rules.checker import Checker, Finding
from shape_lsp.rules.rule import ERROR, HINT, WARNING
from shape_lsp.server.capabilities import capability
from shape_lsp.server.documents import Buffer, Documents
from shape_lsp.server.indexing import Indexer
from shape_lsp.server.messages import advice_first, tell
from shape_lsp.server.protocol import Protocol
from shape_lsp.server.published import Published
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.heads import Heads
from shape_lsp.workspace.project import Inputs
from shape_lsp.workspace.snapshot import ALONE, Extent, Snapshot
from shape_lsp.workspace.workspace import Workspace

_SEVERITIES = {
    ERROR: types.DiagnosticSeverity.Error,
    WARNING: types.DiagnosticSeverity.Warning,
    HINT: types.DiagnosticSeverity.Hint,
}
#: Long enough for edits that are already waiting to be read first, so that a burst is checked once.
_SETTLE_SECONDS = 0.001
#: The files that depend on an edited one are checked when the typing pauses, so that they do not hold up the next key.
_PAUSE_SECONDS = 0.15
#: A full garbage collection takes a tenth of a second, so it waits for a longer rest.
_IDLE_SECONDS = 1.0
#: Polled, because editors watch only their own folders, and Neovim on Linux not even those.
_POLL_SECONDS = 1.0
#: In a large project, a poll is followed by a rest this many times as long.
_REST_FACTOR = 50

logger = logging.getLogger(__name__)


class Publisher:
    def __init__(
        self, server: LanguageServer, workspace: Workspace, checker: Checker, documents: Documents, indexer: Indexer
    ) -> None:
        self._server = server
        self._workspace = workspace
        self._documents = documents
        self._checker = checker
        self._indexer = indexer
        self._timer: asyncio.TimerHandle | None = None
        self._edited: set[str] = set()
        #: What the editor shows for each URI, and for which version of its text.
        self._published: dict[str, tuple[int | None, Published]] = {}
        self._notices: set[str] = set()
        #: The name of the release that each open file was last checked against.
        self._releases: dict[str, str | None] = {}

    def schedule(self, edited: Buffer | None = None) -> None:
        self._edited.update([edited.uri] if edited else [])
        self._later(_SETTLE_SECONDS, self._refresh_edited if self._edited else self._start_refresh)

    def _later(self, seconds: float, action: Callable[[], object]) -> None:
        """Takes the place of whatever was waiting."""
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, action)

    def watch_disk(self, heads: Heads) -> None:
        started = time.thread_time()
        if self._workspace.storage.has_changed() | heads.have_moved():
            self._indexer.sources.hurry()
            self.schedule()
        rest = max(_POLL_SECONDS, _REST_FACTOR * (time.thread_time() - started))
        asyncio.get_running_loop().call_later(rest, self.watch_disk, heads)

    def _refresh_edited(self) -> None:
        inputs = self._workspace.inputs()
        for uri in self._edited & self._documents.buffers.keys():
            # A file that is closed and opened again starts its versions anew, so it is always answered.
            self._check(uri, inputs, set(), always=True)
        self._edited.clear()
        self._later(_PAUSE_SECONDS, self._start_refresh)

    def _start_refresh(self) -> None:
        """One file at a time, with requests answered in between. Any change cancels the rest, and starts anew."""
        steps = self._refresh_all(self._workspace.inputs())

        def step() -> None:
            if next(steps, None):
                self._later(_SETTLE_SECONDS, step)
            else:
                self._later(_IDLE_SECONDS, self._collect_garbage)

        step()

    def _collect_garbage(self) -> None:
        # It would walk the growing index, and hold up the next key. A finished index is kept out of collections.
        if not self._indexer.sources.is_reading:
            gc.collect()

    def _refresh_all(self, inputs: Inputs) -> Iterator[str]:
        """Checks the open files, and those that depend on one of them. Yields each URI when it is done."""
        queue = [(uri, ALONE) for uri in self._documents.buffers]
        queued = set(self._workspace.open)
        needed = set(queued)
        notices: set[str] = set()
        shown: set[str] = set()
        for uri, extent in queue:
            if snapshot := self._check(uri, inputs, notices, extent):
                dependents = snapshot.dependents if uri in self._documents.buffers else []
                uris = [self._documents.uri_on_disk(each) for each in dependents if each not in queued]
                queue += [(each, Extent(has_custom=snapshot.has_custom)) for each in uris]
                queued.update(dependents)
                needed.update(dependents, filter(None, [snapshot.project.operators_path]))
                shown.add(uri)
            yield uri
        self._releases = {uri: name for uri, name in self._releases.items() if uri in self._documents.buffers}
        for uri in self._published.keys() - shown:
            del self._published[uri]
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        for notice in sorted(notices - self._notices):
            tell(self._server, advice_first(notice))
        self._notices = notices
        self._workspace.parses.retain(needed)
        self._checker.retain(needed)

    def _check(
        self, uri: str, inputs: Inputs, notices: set[str], extent: Extent = ALONE, always: bool = False
    ) -> Snapshot | None:
        """Publishes the findings of a file that is ours."""
        try:
            snapshot = self._documents.snapshot(uri, inputs, extent)
            if snapshot and snapshot.formats:
                notices.update(snapshot.notices)
                self._publish(uri, self._indexer.with_kernels(snapshot), always)
                self._note_release(uri, snapshot)
                return snapshot
        except UserError as error:
            notices.add(str(error))
        except Exception:
            logger.exception("Could not check %s", uri)
        return None

    def _note_release(self, uri: str, snapshot: Snapshot) -> None:
        name = snapshot.release_name
        if uri in self._documents.buffers and self._releases.setdefault(uri, name) != name:
            self._releases[uri] = name
            self._server.protocol.notify("shape-lsp/releaseChanged", {})

    def _publish(self, uri: str, snapshot: Snapshot, always: bool) -> None:
        buffer = self._documents.buffers.get(uri)
        version = buffer.version if buffer else None
        old_version, old = self._published.get(uri, (None, None))
        new = Published(snapshot, self._checker.reported(snapshot), self._as_json, old)
        # A file that is not open is mentioned only once it has a finding.
        if always or (version, new.json) != (old_version, old.json if old else "[]"):
            head = json.dumps({"uri": uri} if version is None else {"uri": uri, "version": version})
            params = f'{head[:-1]}, "diagnostics": {new.json}}}'
            cast(Protocol, self._server.protocol).notify_as_json(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
        elif old is None:
            return
        self._published[uri] = version, new

    def _as_json(self, finding: Finding) -> Any:
        return self._server.protocol._converter.unstructure(self.diagnostic(finding))

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        related = [
            types.DiagnosticRelatedInformation(self._documents.location(location), visible(message))
            for location, message in finding.related
            if capability(self._server, "text_document.publish_diagnostics.related_information")
        ]
        return types.Diagnostic(
            range=self._documents.range(finding.location),
            message=visible(finding.message),
            severity=_SEVERITIES[finding.severity],
            code=finding.rule,
            source="shape-lsp",
            related_information=related or None,
        )
