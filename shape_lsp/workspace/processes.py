"""Spreads work over the machine's cores."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterator
from typing import TypeVar

Result = TypeVar("Result")

#: Starting a process takes longer than reading fewer characters than this.
_CHARACTERS_PER_PROCESS = 1_000_000
#: More would only wait for this process to take in their results.
_MAX_PROCESSES = 8
_TEXTS_PER_TASK = 20


def map_on_all_cores(function: Callable[[str], Result], texts: list[str]) -> Iterator[Result]:
    """Like `map`. The function and its results must be picklable."""
    count = min(os.cpu_count() or 1, _MAX_PROCESSES, sum(map(len, texts)) // _CHARACTERS_PER_PROCESS)
    if count < 2:
        yield from map(function, texts)
        return
    from multiprocessing import Pool  # Slow to import, and most runs read no C++.

    try:
        # Ctrl-C is left to this process, which ends the others.
        pool = Pool(count, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    except (ImportError, OSError):  # Some sandboxes have no semaphores.
        yield from map(function, texts)
        return
    with pool:
        yield from pool.imap(function, texts, _TEXTS_PER_TASK)
