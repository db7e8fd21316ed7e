"""The limits on a run, and the exceptions that end it without a result."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from shape_lsp.text import Location

MAX_STEPS = 1_000_000
MAX_CALL_DEPTH = 40
MAX_LENGTH = 10_000
#: Wider than TorchScript's 64, since Python lets a sum pass 2**63 on its way to a small result.
MAX_INTEGER_BITS = 128
MAX_NESTING = 16
MAX_PRINTED_LINES = 100


class FailedCheck(NamedTuple):
    #: "`a == b` is false: 3 against 4"
    text: str
    #: Those in it that the code does not spell out.
    values: tuple[str, ...]


class Stop(Exception):
    """Ends a run without a result."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        #: Where it stopped, then each call that led there.
        self.traceback: list[Location] = []
        self.check: FailedCheck | None = None

    @property
    def summary(self) -> str:
        """The message, with the values of the failed check unless it has them already."""
        message = str(self).partition(": ")[2]
        values = self.check.values if self.check else ()
        if self.check and not all(re.search(rf"(?<![\w-]){re.escape(each)}(?!\w)", message) for each in values):
            return f"{self} ({self.check.text})"
        return str(self)


class Raised(Stop):
    """The function raised an exception. The message starts with its class."""


class LimitExceeded(Stop):
    """The function went over a limit."""


class Unsupported(Stop):
    """The function uses something that the interpreter does not know."""


class Budget:
    """Counts the steps of one run. A call into Python counts as many steps as its operands have items."""

    def __init__(self, steps: int = MAX_STEPS) -> None:
        self.steps = steps
        self.spent = 0
        #: The lines of `print`, up to the limit. Standard output belongs to the answer, or to the editor's protocol.
        self.printed: list[str] = []

    def print(self, text: str) -> None:
        self.printed += text.split("\n")
        if len(self.printed) > MAX_PRINTED_LINES:
            self.printed[MAX_PRINTED_LINES:] = ["..."]

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > self.steps:
            self.spent = self.steps
            raise LimitExceeded(f"Stopped after {self.steps:,} steps. Does a loop never end?")

    def weigh(self, value: Any, depth: int = 0) -> None:
        """Counts a step for each item of a value, at any depth. A few shared lists can nest into billions of items."""
        if isinstance(value, str):
            self.spend(len(value) // 16)
        elif isinstance(value, range):
            self.spend(len(value[: self.steps + 1]))
        elif isinstance(value, (list, tuple, dict, set)):
            if depth > MAX_NESTING:
                raise LimitExceeded(f"Stopped at a value that is nested more than {MAX_NESTING} deep.")
            self.spend(len(value))
            for item in value.items() if isinstance(value, dict) else value:
                if not isinstance(item, int):
                    self.weigh(item, depth + 1)


def check_length(length: int) -> None:
    if length > MAX_LENGTH:
        raise LimitExceeded(f"Stopped at a list or string of more than {MAX_LENGTH:,} items.")


def check_bits(bits: int) -> None:
    if bits > MAX_INTEGER_BITS:
        raise LimitExceeded(f"Stopped at an integer of more than {MAX_INTEGER_BITS} bits.")


def check_size(value: Any) -> Any:
    if isinstance(value, int):
        check_bits(value.bit_length())
    elif isinstance(value, (list, tuple, str, dict, set)):
        check_length(len(value))
    return value
