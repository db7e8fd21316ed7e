"""The limits on a run, and the exceptions that end it without a result."""

from __future__ import annotations

from typing import Any

from shape_lsp.text import Location

MAX_STEPS = 1_000_000
MAX_CALL_DEPTH = 40
MAX_LENGTH = 10_000
#: Wider than TorchScript's 64, since Python lets a sum pass 2**63 on its way to a small result.
MAX_INTEGER_BITS = 128
MAX_NESTING = 16


class Stop(Exception):
    """Ends a run without a result."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        #: Where it stopped, then each call that led there.
        self.traceback: list[Location] = []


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
        elif isinstance(value, (list, tuple, dict)):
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
    elif isinstance(value, (list, tuple, str, dict)):
        check_length(len(value))
    return value
