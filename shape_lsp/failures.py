"""Where a bug in one rule is reported, so that the other rules can go on."""

from __future__ import annotations

from collections.abc import Callable


def _log(message: str, error: Exception) -> None:
    import logging  # A run without a failure never needs it.

    logging.getLogger(__name__).error(message, exc_info=error)


#: The command line puts its own in place, which prints one line and no traceback.
report: Callable[[str, Exception], None] = _log
