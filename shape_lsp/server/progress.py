"""A progress bar in the editor."""

from __future__ import annotations

import uuid

from lsprotocol import types
from pygls.lsp.server import LanguageServer

_STEP = 5


class ProgressBar:
    """The work does not wait for the editor, and nothing is sent unless the editor has accepted the token."""

    def __init__(self, server: LanguageServer, title: str) -> None:
        self._progress = server.work_done_progress
        self._title = title
        self._token = str(uuid.uuid4())
        self._answer = server.window_work_done_progress_create(types.WorkDoneProgressCreateParams(self._token))
        self._shown: int | None = None

    def show(self, percentage: int) -> None:
        if not self._answer.done() or self._answer.cancelled() or self._answer.exception():
            return
        if self._shown is None:
            self._progress.begin(self._token, types.WorkDoneProgressBegin(self._title, percentage=percentage))
        elif percentage >= self._shown + _STEP:
            self._progress.report(self._token, types.WorkDoneProgressReport(percentage=percentage))
        else:
            return
        self._shown = percentage

    def end(self) -> None:
        if self._shown is None:
            # An editor keeps a token that it has accepted until the token's work has ended.
            self._answer.add_done_callback(lambda _: self._finish())
        else:
            self._finish()

    def _finish(self) -> None:
        self.show(100)
        if self._shown is not None:
            self._progress.end(self._token, types.WorkDoneProgressEnd())
