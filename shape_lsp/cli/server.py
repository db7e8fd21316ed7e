"""`shape-lsp server`"""

from __future__ import annotations

import gc
import logging
from argparse import ArgumentParser, Namespace

from shape_lsp.rules.all_rules import all_checks
from shape_lsp.server.handlers import create_server
from shape_lsp.server.protocol import is_refusal
from shape_lsp.syntax.schema.arguments import grammar_parser


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted for clients that pass it")


def run(options: Namespace) -> int:
    server = create_server()
    # A check on the command line loads these when it needs them. Here, that would delay a keystroke.
    all_checks()
    grammar_parser()
    # pygls warns of each request that is cancelled after its answer, which editors show as an error.
    logging.getLogger("pygls").setLevel(logging.ERROR)
    # A refusal that we send on purpose is an answer, and needs no traceback.
    logging.getLogger("pygls.protocol.json_rpc").addFilter(lambda record: not is_refusal(record))
    # What start-up has built lives for good, so later collections need not visit it.
    gc.collect()
    gc.freeze()
    # At the defaults, typing or indexing would set off full collections. `Publisher` makes those when all is idle.
    gc.set_threshold(20_000, 10, 30)
    gc.enable()
    server.start_io()
    return 0 if server.is_shut_down else 1
