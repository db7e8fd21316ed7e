"""`shape-lsp server`"""

from __future__ import annotations

import gc
from argparse import ArgumentParser, Namespace

from shape_lsp.server.handlers import create_server


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted for clients that pass it")


def run(options: Namespace) -> int:
    server = create_server()
    # What start-up has built lives for good, so later collections need not visit it.
    gc.collect()
    gc.freeze()
    gc.enable()
    server.start_io()
    return 0 if server.is_shut_down else 1
