"""Times processes and edits, and words the figures."""

from __future__ import annotations

import statistics
import subprocess
import sys
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.client import Client

SHAPE_LSP = [sys.executable, "-m", "shape_lsp"]
#: Long enough for our server to finish what it does when the typing stops.
REST_SECONDS = 1.5
#: On Linux, a process's peak memory starts at its parent's. So a small one stands between the benchmark and a command.
_MEASURE = """
import os, sys, time
start = time.perf_counter()
no_output = (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[no_output]), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""

Row = tuple[str, str, str, str]


class Run(NamedTuple):
    seconds: float
    megabytes: float


def run_process(command: list[str], folder: Path) -> Run:
    done = subprocess.run([sys.executable, "-S", "-c", _MEASURE, *command], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{done.stderr}{' '.join(command)} failed")
    return Run(*map(float, done.stdout.split()))


def side_by_side(title: str, ours: list[str], peer: list[str], folder: Path, rounds: int, inverse: bool = False) -> Row:
    """Each round runs both, so that a slow moment of the machine slows both. The first round only warms the caches."""
    pairs = [(run_process(ours, folder), run_process(peer, folder)) for _ in range(rounds + 1)][1:]
    ratios = [a.seconds / b.seconds if inverse else b.seconds / a.seconds for a, b in pairs]

    def summary(runs: list[Run]) -> str:
        seconds = statistics.median(run.seconds for run in runs)
        return f"{seconds:.{3 if seconds < 0.2 else 2}f} s, {max(run.megabytes for run in runs):.0f} MB"

    ratio = spread(ratios, "the time" if inverse else "faster")
    return title, summary([a for a, _ in pairs]), summary([b for _, b in pairs]), ratio


def latencies(seconds: list[float]) -> str:
    p99 = sorted(seconds)[round(0.99 * (len(seconds) - 1))]
    return f"{statistics.median(seconds) * 1000:.1f} ms, p99 {p99 * 1000:.0f} ms"


def edits(client: Client, path: Path, anchor: str = "- func: ", breaking: str = ": [") -> Iterator[float]:
    """The time of each edit. Each odd one breaks the syntax at another place, and each even one fixes it."""
    lines = [number for number, line in enumerate(path.read_text("utf-8").split("\n")) if line.startswith(anchor)]
    for index in count():
        line = lines[index * 37 % len(lines)]
        yield client.edit(path, line, len(anchor) + 2, 0, breaking)
        yield client.edit(path, line, len(anchor) + 2, len(breaking), "")


def take(number: int, times: Iterator[float]) -> list[float]:
    return list(islice(times, number))


def spread(ratios: list[float], unit: str) -> str:
    return f"{statistics.median(ratios):.1f}x {unit} ({min(ratios):.1f} to {max(ratios):.1f})"
