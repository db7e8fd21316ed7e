"""The notifications that the user sees."""

from __future__ import annotations

import re

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from shape_lsp.ide.markdown import visible

_FILE = re.compile(r"(?:[/\\]|[A-Za-z]:\\).*?(?=: )")
#: A full stop within backticks is the user's own text.
_SENTENCE = re.compile(r"(?:`[^`]*`|.)+?(?:(?<=[.?]) (?=[A-Z`])|\Z)", re.DOTALL)


def tell(server: LanguageServer, message: str, kind: types.MessageType = types.MessageType.Warning) -> None:
    server.window_show_message(types.ShowMessageParams(kind, visible(f"shape-lsp: {message}")))


def advice_first(error: str) -> str:
    """An error names a file, the trouble, and then what to do. An editor shows only the start of it."""
    file = _FILE.match(error)
    *trouble, advice = (each.strip() for each in _SENTENCE.findall(error[file.end() + 2 :] if file else error) or [""])
    trouble = [re.sub(r"^(?:there|line|the|it) ", lambda word: word[0].capitalize(), each) for each in trouble]
    return " ".join([advice, *trouble, *([f"({file[0]})"] if file else [])])
