"""Ends the server with its editor, even if another process keeps standard input open."""

from __future__ import annotations

import asyncio
import os
import sys

_POLL_SECONDS = 1.0

if sys.platform == "win32":
    import _winapi

    def is_running(pid: int) -> bool:
        """Not with `os.kill`: on Windows, signal 0 is Ctrl+C."""
        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        except OSError as error:
            return isinstance(error, PermissionError)
        try:
            return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
        finally:
            _winapi.CloseHandle(handle)

else:

    def is_running(pid: int) -> bool:
        try:
            os.kill(pid, 0)
        except OSError as error:
            return isinstance(error, PermissionError)
        return True


def exit_with(pid: int | None) -> None:
    """An editor that cannot be seen at the start is outside our container, or on another machine."""
    if pid and pid > 0 and is_running(pid):
        _watch(pid)


def _watch(pid: int) -> None:
    if not is_running(pid):
        # An orderly exit would wait for the thread that reads standard input. The server has nothing to save.
        os._exit(1)
    asyncio.get_running_loop().call_later(_POLL_SECONDS, _watch, pid)
