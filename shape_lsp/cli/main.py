"""Parses the command line and starts a command."""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

from shape_lsp import __version__, failures
from shape_lsp.cli.terminal import complain, printable, progress
from shape_lsp.workspace.files import UserError

COULD_NOT_RUN = 2
#: Each command's module has `add_arguments(parser)` and `run(options)`.
COMMANDS = {
    "check": "Report every mistake in the given files.",
    "show": "Print what is known of an operator.",
    "references": "List every place that names or implements an operator.",
    "diff": "Compare the operators of two versions.",
    "coverage": "List the operators that a backend still lacks.",
    "eval": "Run an operator's shape function or fake.",
    "generate": "Write Declarations.yaml or the serialized shape registry.",
    "rule": "Explain a rule, or list all rules.",
    "server": "Run the language server over standard input and output.",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # No abbreviations: each would become a spelling that later options have to keep working.
        # A fixed width: to ask for the terminal's, argparse would import three compression libraries on every run.
        super().__init__(allow_abbrev=False, formatter_class=partial(argparse.HelpFormatter, width=80), **options)

    def error(self, message: str) -> NoReturn:
        self.exit(COULD_NOT_RUN, f"{self.prog}: error: {printable(message)} (see `{self.prog} --help`)\n")


class _Failures:
    """A rule that fails leaves the check incomplete, which must not pass for a clean one."""

    status = 0

    def report(self, message: str, error: Exception) -> None:
        if not self.status:
            complain(f"{message} This is a bug in shape-lsp: {error!r}")
        self.status = COULD_NOT_RUN


def _parser(chosen: str) -> argparse.ArgumentParser:
    """Only the chosen command is imported, so that `--help` is instant and `check` loads no protocol library."""
    parser = _Parser(prog="shape-lsp", description="Checks PyTorch's operators, and custom ones in C++ and Python.")
    parser.add_argument("--version", action="version", version=f"shape-lsp {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in [chosen] if chosen in COMMANDS else COMMANDS:
        command = commands.add_parser(name, help=COMMANDS[name], description=COMMANDS[name])
        if name == chosen:
            module = import_module(f"shape_lsp.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(arguments: list[str]) -> int:
    options = _parser(next(iter(arguments), "")).parse_args(arguments)
    failed = _Failures()
    if "stdio" not in options:  # The server's standard error is a log, and gets the whole traceback.
        failures.report = failed.report
    try:
        return max(int(options.run(options)), failed.status)
    except UserError as error:
        complain(str(error))
        return COULD_NOT_RUN
    finally:
        progress.erase()


def run() -> NoReturn:
    # A check builds many long-lived objects and no garbage; collecting would double its time.
    gc.disable()
    if sys.stdout is None or sys.stderr is None:  # Started with one of them closed.
        os._exit(COULD_NOT_RUN)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = COULD_NOT_RUN
    try:
        status = _finished(sys.argv[1:])
        sys.stderr.flush()
    except OSError:  # Not even the complaint could be written.
        pass
    # Skips freeing every object one by one, which takes a tenth of a check.
    os._exit(status)


def _finished(arguments: list[str]) -> int:
    """The exit status, once all output is written."""
    try:
        status = main(arguments)
        if not sys.stdout.closed:  # The server closes it.
            sys.stdout.flush()
    except BrokenPipeError:
        return COULD_NOT_RUN
    except OSError as error:  # Such as output that is sent to a full disk.
        complain(f"could not finish: {error}.")
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        return 130
    return status
