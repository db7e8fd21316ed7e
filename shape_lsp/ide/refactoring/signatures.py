"""Writes the signature of one variant into the schema of another, or of a mapping."""

from __future__ import annotations

from collections.abc import Collection

from shape_lsp.formats.shape_functions.matching import runtime_type, single_quoted
from shape_lsp.ide.refactoring.arguments import Renames
from shape_lsp.syntax.schema.nodes import ALIAS_LETTERS, Argument, Kind, Schema, has_implied_default


def renames_between(old: Schema, new: Schema) -> Renames:
    """An argument counts as renamed if one of the same type with an unheard-of name has taken its place."""
    renames: Renames = {}
    old_names = {each.name for each in old.inputs + old.returns}
    new_names = {each.name for each in new.inputs + new.returns}
    groups = [(old.positional, new.positional), (old.shared_keywords(), new.shared_keywords())]
    if old.kind is new.kind:
        groups.append((old.returns, new.returns))
    for before, after in groups:
        if len(before) != len(after):
            continue
        for one, other in zip(before, after, strict=True):
            is_swap = one.name not in new_names and other.name not in old_names
            if one.name and other.name and is_swap and runtime_type(one.type) == runtime_type(other.type):
                renames[one.name] = other.name
    return renames


def _assemble(schema: Schema, positional: list[str], keyword_only: list[str], returns: str) -> str:
    arguments = [*positional, "*", *keyword_only] if keyword_only else positional
    return f"{schema.text[: schema.name_span.end]}({', '.join(arguments)}) -> {returns}"


def _listed(returns: list[str]) -> str:
    return returns[0] if len(returns) == 1 else f"({', '.join(returns)})"


def carried_to_variant(model: Schema, variant: Schema) -> str:
    """The variant keeps what makes it one: its name, its annotations, and its out arguments or TensorOptions."""
    renames = renames_between(variant, model)
    counterparts = {renames.get(each.name or "", each.name): each for each in variant.inputs}

    def carried(argument: Argument) -> str:
        if has_implied_default(variant, argument):
            return "float p"
        if has_implied_default(model, argument) and "p" in counterparts:
            return counterparts["p"].text
        known = counterparts.get(argument.name)
        if known is None:
            annotation = None if variant.kind is Kind.FUNCTIONAL else argument.annotation
        else:
            annotation = known.annotation if argument.type.base == "Tensor" else None
        return argument.with_annotation(annotation and annotation.text)

    keywords = [carried(each) for each in model.shared_keywords()]
    if variant.options:
        # They stay behind the last keyword that preceded them.
        earlier = variant.keyword_only[: variant.keyword_only.index(variant.options[0])]
        names = [each.name for each in model.shared_keywords()]
        kept = [names.index(name) + 1 for each in earlier if (name := renames.get(each.name or "", each.name)) in names]
        at = max(kept, default=0)
        keywords[at:at] = [each.text for each in variant.options]
    outs, returns = _results(model, variant)
    return _assemble(variant, [carried(each) for each in model.positional], keywords + outs, returns)


def _results(model: Schema, variant: Schema) -> tuple[list[str], str]:
    """The out arguments and returns. They follow only between a functional and an out variant of plain tensors."""
    types = model.signature().results
    is_simple = set(types) == {"Tensor"} and not (model.mutated or variant.mutated or model.name.is_inplace)
    if types == variant.signature().results or not is_simple or variant.kind not in (Kind.FUNCTIONAL, Kind.OUT):
        return [each.text for each in variant.outs], variant.returns_span.of(variant.text)
    if variant.kind is Kind.FUNCTIONAL:
        return [], _listed([each.with_annotation(None) for each in model.returns] or list(types))

    taken = {alias for each in model.inputs if each.annotation for alias in each.annotation.aliases}
    letters = [letter for letter in ALIAS_LETTERS if letter not in taken]
    outs, returns = [], []
    for index, (result, letter) in enumerate(zip(model.returns, letters, strict=False)):
        fallback = variant.outs[index].name if index < len(variant.outs) else f"out{index}"
        outs.append(f"Tensor({letter}!) {result.name or fallback}")
        returns.append(f"Tensor({letter}!) {result.name or ''}".rstrip())
    return outs, _listed(returns)


def carried_to_mapping(model: Schema, mapping: Schema, new_defaults: Collection[str]) -> str:
    """What still matches keeps the mapping's own spelling, such as `int` for `SymInt`."""
    renames = renames_between(mapping, model)
    counterparts = {renames.get(each.name or "", each.name): each for each in mapping.arguments}

    def carried(argument: Argument) -> str:
        known = counterparts.get(argument.name)
        if known is None or runtime_type(known.type) != runtime_type(argument.type):
            return single_quoted(argument.text)
        default = known.default
        if argument.name in new_defaults:
            default = argument.default and single_quoted(argument.default)
        if known.name == argument.name and default == known.default:
            return known.text
        return f"{known.type_span.of(mapping.text)} {argument.name}" + (f"={default}" if default else "")

    is_same = [runtime_type(each.type) for each in model.returns] == [runtime_type(r.type) for r in mapping.returns]
    returns = mapping.returns_span.of(mapping.text) if is_same else model.returns_span.of(model.text)
    return _assemble(mapping, [*map(carried, model.positional)], [*map(carried, model.keyword_only)], returns)
