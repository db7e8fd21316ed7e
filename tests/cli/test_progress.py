"""Long work shows one line at a terminal, and nothing anywhere else."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

pty = pytest.importorskip("pty")

ERASE = "\r\033[K"
#: The real command, whose quiet time is set by the test rather than left to the speed of the machine.
COMMAND = """
import sys
from shape_lsp.cli import main, terminal
terminal._QUIET_SECONDS, terminal._SECONDS_PER_UPDATE = float(sys.argv.pop(1)), 0
terminal.progress.__init__()
main.run()
"""


def start(folder, quiet_seconds, stream, term="xterm"):
    (folder / "ops.py").write_text('import torch\ntorch.library.define("mine::f", "(Tensor x) -> Tensor")\n')
    command = [sys.executable, "-c", COMMAND, str(quiet_seconds), "check", str(folder)]
    environment = {**os.environ, "TERM": term, "NO_COLOR": "1"}
    return subprocess.Popen(command, stdout=stream, stderr=stream, env=environment)


def at_terminal(folder, quiet_seconds, term="xterm"):
    ours, theirs = pty.openpty()
    written = b""
    with start(folder, quiet_seconds, theirs, term), suppress(OSError):
        os.close(theirs)
        while data := os.read(ours, 4096):
            written += data
    os.close(ours)
    return written.decode().replace("\r\n", "\n")


def test_progress_is_one_line_that_is_erased_before_the_findings(tmp_path):
    shown, _, left = at_terminal(tmp_path, 0).rpartition(ERASE)
    assert all(action in shown for action in ("Searching", "Reading", "Checking"))
    assert "\n" not in shown
    piped, _ = start(tmp_path, 0, subprocess.PIPE).communicate()
    assert left == piped.decode() != ""


def test_short_work_a_dumb_terminal_and_a_pipe_get_no_progress(tmp_path):
    assert ERASE not in at_terminal(tmp_path, 3600)
    assert ERASE not in at_terminal(tmp_path, 0, "dumb")
    assert start(tmp_path, 0, subprocess.PIPE).communicate()[1] == b""
