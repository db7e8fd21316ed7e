"""The plain ways in which a function's body writes to one of its tensors."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import islice

from shape_lsp.syntax.cpp.tokens import COMMENT, DIRECTIVE, LITERAL
from shape_lsp.text import Span

_ASSIGNS = r"\s*+(?:[-+*/|&^]=|=(?!=))"
_INDEX = r"\s*+\[[^\[\];]{1,200}+\]"
_ARGUMENTS = r"\((?:[^();]|\([^();]{0,200}+\)){0,200}+\)"
_VIEW = rf"{_INDEX}|\s*+\.\s*+(?:view|view_as|select|narrow|slice|transpose|t|squeeze|unsqueeze|value)\s*+{_ARGUMENTS}"
#: A name that ends in one underscore. Those that are left out change no element.
_IN_PLACE = r"(?!(?:requires_grad|detach|rename|share_memory)_)[a-z]\w{0,50}(?<=[a-z0-9]_)"
#: Projects ask for a mutable pointer to their inputs too, so only a store through it counts.
_DATA = r"\s*+(?:\.|->)\s*+(?:template\s++)?(?:(?:mutable_)?data_ptr|accessor)\s*+<[\w\s:,]{1,50}+>\s*+\(\s*+\)"
#: Each may cost a search through the body.
_MAX_USES = 100
#: With more, it is not worth making sure that the name keeps its meaning.
_MAX_MENTIONS = 5_000
_LIBRARY = r"(?:at|torch|torch::stable)::"
_DISABLED = r"#\s*+if\s++0\b(?s:.*?)(?:#\s*+e(?:ndif|lse|lif)|\Z)"
#: What stands before a name that is declared as a tensor, or as a pointer to elements.
_DECLARING = (
    r"(?:Tensor>?|auto)[\s&*]*(?:\[[\w\s,]*)?$|\btie\([\w\s,:]*$"
    r"|(?:_t|\b(?:float|double|half|Half|BFloat16|int|char|bool|T))\s*\*\s*(?:(?:const|__restrict\w*)\s+)?$"
)


@lru_cache(maxsize=1)
def _without_text(body: str) -> str:
    """With spaces for comments, literals, directives and `#if 0`."""
    return re.sub(f"{COMMENT}|R?(?:{LITERAL})|{_DISABLED}|{DIRECTIVE}", lambda match: " " * len(match[0]), body)


# An edit leaves all other bodies as they are.
@lru_cache(maxsize=1024)
def first_write(body: str, name: str) -> Span | None:
    """Where a parameter is written to. None if its name may mean another tensor."""
    code = _without_text(body)
    mentions = (each for each in re.finditer(rf"{re.escape(name)}\b", code) if _is_variable(code, each.start()))
    uses = [*islice(mentions, _MAX_MENTIONS)]
    if next(mentions, None) or any(_is_set(code, each) for each in uses):
        return None
    return next((Span(*each.span()) for each in uses[:_MAX_USES] if _is_write(code, each)), None)


def _before(code: str, offset: int) -> str:
    return code[max(offset - 100, 0) : offset]


def _is_variable(code: str, offset: int) -> bool:
    before = _before(code, offset)
    return not (before[-1:].isalnum() or before.endswith("_") or before.rstrip().endswith((".", "->", "::")))


def _is_set(code: str, use: re.Match[str]) -> bool:
    """Whether the name is assigned to or declared again."""
    is_declared = re.search(_DECLARING, _before(code, use.start()))
    return bool(is_declared or re.compile(r"\s*+=(?!=)").match(code, use.end()))


def _is_write(code: str, use: re.Match[str]) -> bool:
    before = _before(code, use.start())
    method = rf"(?:{_VIEW}){{0,5}}\s*+(?:\.|->)\s*+{_IN_PLACE}\s*+\("
    if re.compile(rf"{method}|(?:{_DATA})?(?:{_INDEX}){{1,5}}{_ASSIGNS}|\s*+[-+*/]=").match(code, use.end()):
        return True
    if re.search(rf"\b{_LIBRARY}(?:{_IN_PLACE}|\w+_out)\s*\(\s*$", before):
        return re.compile(r"\s*+[,)]").match(code, use.end()) is not None
    if re.search(r"[;{]\s*\*\s*$", before) and re.compile(_DATA + _ASSIGNS).match(code, use.end()):
        return True
    if re.search(r"\b(?:memset|memcpy|std::fill|std::fill_n)\s*\(\s*$", before):
        return re.compile(r"\s*+\.\s*+(?:mutable_)?data_ptr\b").match(code, use.end()) is not None
    pointer = re.search(r"(?:\*|auto)\s*(?:__restrict\w*\s+)?\b(\w+)\s*=\s*$", before)
    return bool(pointer and re.compile(rf"{_DATA}\s*+;").match(code, use.end()) and _is_stored_to(code, pointer[1]))


def _is_stored_to(code: str, pointer: str) -> bool:
    """Whether a pointer is set once, and an element is assigned through it."""
    uses = [each.end() for each in re.finditer(rf"{pointer}\b", code) if _is_variable(code, each.start())]
    is_set_once = sum(bool(re.compile(r"\s*+=(?!=)").match(code, each)) for each in uses) == 1
    return is_set_once and any(re.compile(f"(?:{_INDEX}){{1,5}}{_ASSIGNS}").match(code, each) for each in uses)
