"""Hover in an entry."""

from __future__ import annotations

from shape_lsp.ide.cursor import operator_at, operator_named
from shape_lsp.ide.markdown import Hover, code_block, inline_code, plain
from shape_lsp.ide.operators import glossary
from shape_lsp.ide.operators.navigation import kernels_at
from shape_lsp.ide.operators.parts import Part, Role, part_at
from shape_lsp.ide.overview import kind_label, other_variants
from shape_lsp.model.cpp.signatures import function_signatures, meta_signature, method_signatures
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.vocabulary import read_tags
from shape_lsp.workspace.surroundings import Surroundings
from shape_lsp.workspace.workspace import Snapshot

_LONGEST_DESCRIPTION = 400


def hover(snapshot: Snapshot, offset: int, surroundings: Surroundings) -> Hover | None:
    file = snapshot.operators
    if file and (named := operator_at(snapshot, offset)):
        return Hover(named[0], _describe_operator(file, named[1]))
    part = part_at(snapshot, offset)
    markdown = _describe_part(file, part, surroundings) if file and part else None
    return Hover(part.span, markdown) if part and markdown else None


def _describe_operator(file: OperatorFile, operator: Operator) -> str:
    parts = [code_block(operator.schema.text, "text")]
    others = [] if file.release.is_legacy else other_variants(file, operator)
    variants = [f"{inline_code(each.name)} ({kind_label(each)})" for each in others]
    if variants:
        parts.append("**Variants** " + ", ".join(variants))
    # Only the usual overload of each; `shape-lsp show` lists the `_symint` and `_outf` ones too.
    if signatures := function_signatures(operator)[:1] + method_signatures(operator)[:1]:
        parts.append(code_block("\n".join(signatures), "cpp"))
    return "\n\n".join(parts)


def _describe_part(file: OperatorFile, part: Part, surroundings: Surroundings) -> str | None:
    match part.role:
        case Role.KEY:
            return glossary.KEYS.get(part.text)
        case Role.TYPE:
            return glossary.describe_type(part.text)
        case Role.ANNOTATION:
            return glossary.describe_annotation(part.text)
        case Role.DISPATCH_KEY:
            return glossary.describe_dispatch_key(part.text) if part.text in file.release.dispatch_keys else None
        case Role.TAG:
            tag = (read_tags(surroundings.tags.text) or {}).get(part.text) if surroundings.tags else None
            if tag is None:
                return glossary.TAGS.get(part.text)
            text = " ".join(tag.description.split())
            return plain(text if len(text) <= _LONGEST_DESCRIPTION else text[:_LONGEST_DESCRIPTION] + "…")
        case Role.DELEGATE:
            delegate = operator_named(file, part.text)
            return _describe_operator(file, delegate) if delegate else None
        case Role.KERNEL:
            uses = kernels_at(file, part)
            meta = [meta_signature(use.family) for use in uses if use.is_structured]
            signatures = dict.fromkeys(filter(None, [*meta, *(use.signature for use in uses)]))
            return code_block("\n\n".join(signatures), "cpp") if signatures else None
