"""Completion in a `TORCH_LIBRARY` block: dispatch keys, the names of operators, and the words of a schema."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import takewhile

from shape_lsp.formats.cpp_operators import recognises
from shape_lsp.formats.cpp_operators.blocks import Block
from shape_lsp.formats.cpp_operators.file import CppFile
from shape_lsp.formats.custom_registrations.completion import extended_over, schemas_in
from shape_lsp.formats.custom_schemas.completion import complete_schema
from shape_lsp.model.completion import Completion
from shape_lsp.syntax.cpp.tokens import COMMENT_STARTS, TOKEN
from shape_lsp.text import Span
from shape_lsp.workspace.snapshot import Snapshot

_STRING_STARTS = ('"', 'R"')
#: More than a head or a call has before the cursor, if adjacent literals count as one.
_TOKENS_NEEDED = 24
#: The devices that have a constant such as `torch::kCUDA`, and a dispatch key.
_DEVICES = ("CPU", "CUDA", "HIP", "MPS", "Meta", "XLA", "XPU", "HPU", "IPU", "MTIA", "Lazy", "PrivateUse1")
# These match the last tokens before the word at the cursor, joined by spaces. Literals are written `"`.
_KEY_OF_BLOCK = r"(?:^| )(?P<stable>STABLE_)?TORCH_LIBRARY_IMPL\w* \( \w+ ,$"
_LITERAL = r'(?P<method>def|impl) \( (?:TORCH_SELECTIVE_\w+ \( )?"'
_KEY_OF_CALL = (
    rf"{_LITERAL}(?: \))? ,(?P<dispatch> torch :: dispatch \()?"
    r"(?P<scope> (?:c10|torch|at) ::)?(?P<enum> DispatchKey ::)?$"
)


def completions(snapshot: Snapshot, offset: int) -> list[Completion]:
    """It goes by the tokens before the cursor, because what follows them may not be written yet."""
    file, text, release = snapshot.file(CppFile), snapshot.document.text, snapshot.project.release
    if file is None or not (file.blocks or recognises(file.document)):
        return []
    tokens = list(re.compile(TOKEN).finditer(text, 0, offset))
    if tokens and tokens[-1].end() == offset and tokens[-1][0].startswith((*COMMENT_STARTS, "#")):
        return []
    tokens = [each for each in tokens if not each[0].startswith(COMMENT_STARTS)]
    if tokens and offset in (tokens[-1].end("plain"), tokens[-1].end("raw")):
        return _in_literal(snapshot, file, tokens, offset)
    is_in_word = bool(tokens) and tokens[-1].end() == offset and tokens[-1][0].isidentifier()
    span = extended_over(text, Span(tokens.pop().start() if is_in_word else offset, offset), r"\w*")
    before = _joined(tokens)
    if head := re.search(_KEY_OF_BLOCK, before):
        return _keys(release.string_dispatch_keys if head["stable"] else release.cpp_dispatch_keys, span)
    call = re.search(_KEY_OF_CALL, before)
    block = _block_of_call(file, tokens) if call else None
    if not (call and block) or block.is_stable or (call["method"] == "def" and not call["dispatch"]):
        return []
    if call["enum"]:
        return _keys(release.cpp_dispatch_keys, span)
    if block.key != "":  # The block has the key, so this is the kernel.
        return []
    if call["scope"]:
        return _keys((f"k{each}" for each in _DEVICES if each in release.cpp_dispatch_keys), span)
    return _keys(release.cpp_dispatch_keys, span, "c10::DispatchKey::")


def _in_literal(snapshot: Snapshot, file: CppFile, tokens: list[re.Match[str]], offset: int) -> list[Completion]:
    call = re.search(f"{_LITERAL}$", _joined(tokens))
    block = _block_of_call(file, tokens) if call else None
    if not (call and block):
        return []
    literals = list(takewhile(lambda each: each[0].startswith(_STRING_STARTS), reversed(tokens)))
    typed = "".join(each["plain"] or each["raw"] or "" for each in reversed(literals))
    if call["method"] == "def":
        # A word that was begun in an earlier literal cannot be replaced.
        found = complete_schema(typed, offset, snapshot.project.release)
        return [each for each in found if each.span.start > literals[0].start()]
    name = re.fullmatch(r"(?:(?P<namespace>\w+)::)?(?P<name>[\w.]*)", typed)
    if name is None or len(literals) > 1:
        return []
    span = extended_over(snapshot.document.text, Span(offset - len(name["name"]), offset), r"[\w.]*")
    schemas = schemas_in(snapshot.project, name["namespace"] or block.namespace)
    # An operator has one kernel for the key of a block.
    others = (each for each in file.registrations if each.block is block and not each.location.span.touches(offset))
    taken = {each.id.text for each in others} if block.key else set()
    return [Completion(each, span, each, "operator", schema) for each, schema in schemas.items() if each not in taken]


def _joined(tokens: list[re.Match[str]]) -> str:
    words: list[str] = []
    for token in reversed(tokens):
        word = '"' if token[0].startswith(_STRING_STARTS) else token[0]
        words += [] if word == '"' and words[-1:] == ['"'] else [word]
        if len(words) == _TOKENS_NEEDED:
            break
    return " ".join(reversed(words))


def _block_of_call(file: CppFile, tokens: list[re.Match[str]]) -> Block | None:
    """That of the last `def` or `impl`. None for one of pybind11 or of a custom class."""
    method = next((each.span() for each in reversed(tokens) if each[0] in ("def", "impl")), None)
    return next((block for block in file.blocks if any(call.method.span == method for call in block.calls)), None)


def _keys(keys: Iterable[str], span: Span, scope: str = "") -> list[Completion]:
    return [Completion(key, span, scope + key, "key") for key in sorted(keys, key=lambda key: (len(key), key))]
