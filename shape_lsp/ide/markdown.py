"""Puts users' text into Markdown so that it stays text."""

from __future__ import annotations

import re
from collections.abc import Callable
from urllib.parse import quote

from shape_lsp.text import Location

#: Control characters but for the tab and the line end, halves of surrogate pairs, and what turns the writing direction.
_UNSHOWABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
#: All the markup that this module and the hovers write.
_MARKUP = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|^(?P<fence>`{3,})\w*\n(?P<block>.*?)\n(?P=fence)$"
    r"|(?P<link>\[)?(?P<ticks>`+)(?P<pad> ?)(?P<code>.+?)(?P=pad)(?<!`)(?P=ticks)(?!`)"
    r"(?(link)\]\((?P<uri>file:[^)#]*)#L\d+\))"
    r"|\*\*",
    re.DOTALL | re.MULTILINE,
)


def visible(text: str) -> str:
    """An editor in a terminal would obey some characters, so each of those becomes one that it shows."""
    return _UNSHOWABLE.sub("\ufffd", text)


def as_plain_text(markdown: str) -> str:
    """Our own Markdown, for a client that would show the markup."""
    return _MARKUP.sub(lambda match: match["escaped"] or match["block"] or match["code"] or "", markdown)


def with_uris(markdown: str, respell: Callable[[str], str]) -> str:
    """Our own Markdown, with each link's file spelt another way."""

    def relinked(match: re.Match[str]) -> str:
        if not match["uri"]:
            return match[0]
        uri = quote(respell(match["uri"]), safe="/:%")
        return markdown[match.start() : match.start("uri")] + uri + markdown[match.end("uri") : match.end()]

    return _MARKUP.sub(relinked, markdown)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code_block(text: str, language: str) -> str:
    fence = _fence(text, 3)
    lines = re.sub(r"\r\n?", "\n", text)
    return f"{fence}{language}\n{lines}\n{fence}"


def inline_code(text: str) -> str:
    fence, padding = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{padding}{' '.join(text.splitlines())}{padding}{fence}"


def address(location: Location) -> str:
    """A link to a file and a line. An `__init__.py`, of which `torch/_refs` has several, comes with its package."""
    path = location.document.path
    name = f"{path.parent.name}/{path.name}" if path.name == "__init__.py" else path.name
    line = location.line_number
    # `as_uri` escapes the brackets and spaces that would end the link.
    return f"[{inline_code(f'{name}:{line}')}]({path.absolute().as_uri()}#L{line})"


def plain(text: str) -> str:
    """One line of prose in which nothing is taken for a link, an image or HTML."""
    return re.sub(r"[\\`*_\[\]<>&#!|~$:@]", r"\\\g<0>", " ".join(text.split()))
