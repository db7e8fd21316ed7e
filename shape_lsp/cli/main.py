"""Parses the command line and starts a command."""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
from importlib import import_module
from typing import NoReturn

from shape_lsp import __version__

COULD_NOT_RUN = 2
OUTPUT_FORMATS = ("full", "concise", "json")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(COULD_NOT_RUN, f"{self.prog}: error: {message} (see `{self.prog} --help`)\n")


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _parser() -> argparse.ArgumentParser:
    # No abbreviations: each would become a spelling that later options have to keep working.
    parser = _Parser(
        prog="shape-lsp", description="Checks PyTorch's operator and shape-function files.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"shape-lsp {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    check = command("check", "Report every mistake in the given files.")
    check.add_argument("paths", nargs="*", metavar="PATH", help="files, folders to search, or - (default: this folder)")
    check.add_argument("--root", metavar="DIR", help="the checkout, site-packages or folder with the related files")
    check.add_argument("--torch-version", metavar="RELEASE", help="use the built-in tables of 2.13, legacy, ...")
    for option, summary in (("--select", "only these"), ("--extend-select", "these too"), ("--ignore", "not these")):
        check.add_argument(option, metavar="RULES", type=_names, action="extend", help=f"{summary}, joined by commas")
    check.add_argument("--error-on-warning", action="store_true", default=None, help="exit 1 on warnings too")
    check.add_argument("--exit-zero", action="store_true", help="exit 0 whatever is found")
    check.add_argument("--stdin-filename", metavar="PATH", help="the file that standard input stands for")
    check.add_argument("--output-format", choices=OUTPUT_FORMATS, default="full")

    rule = command("rule", "Explain a rule, or list all rules.")
    rule.add_argument("name", nargs="?", metavar="NAME")

    server = command("server", "Run the language server over standard input and output.")
    server.add_argument("--stdio", action="store_true", help="accepted for clients that pass it")
    return parser


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    # Imported late, so that `--help` is instant and `check` never loads the protocol libraries.
    from shape_lsp.cli.terminal import complain
    from shape_lsp.workspace.files import UserError

    try:
        return int(import_module(f"shape_lsp.cli.{options.command}").run(options))
    except UserError as error:
        complain(str(error))
        return COULD_NOT_RUN


def run() -> NoReturn:
    # A check builds many long-lived objects and no garbage; collecting would double its time.
    gc.disable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = main()
        sys.stdout.flush()
    except BrokenPipeError:
        status = COULD_NOT_RUN
    except KeyboardInterrupt:
        status = 130
    sys.stderr.flush()
    # Skips freeing every object one by one, which takes a tenth of a check.
    os._exit(status)
