"""`shape-lsp server`"""

from __future__ import annotations

import gc
from argparse import Namespace

from shape_lsp.server.handlers import create_server


def run(options: Namespace) -> int:
    server = create_server()
    # What start-up has built lives for good, so later collections need not visit it.
    gc.collect()
    gc.freeze()
    gc.enable()
    server.start_io()
    return 0
