"""The schemas that `autogen` produces."""

from __future__ import annotations

from shape_lsp.syntax.schema.nodes import ALIAS_LETTERS, FUNCTIONAL, INPLACE, MUTABLE, Argument, Schema
from shape_lsp.syntax.schema.parser import parse_schema


def out_name(base: Schema) -> str:
    return f"{base.name.base}.{base.name.overload}_out" if base.name.overload else f"{base.name.base}.out"


def functional_name(base: Schema) -> str:
    name = base.name.base + ("_functional" if base.kind is MUTABLE else "")
    return f"{name}.{base.name.overload}" if base.name.overload else name


def obstacle_to_out(base: Schema) -> tuple[Argument, str] | None:
    """The part of a schema from which no valid out variant can be made, and why."""
    if base.kind is INPLACE:
        return None
    for result in base.returns:
        if result.is_write:
            return result, "it returns an argument that it writes to, yet is not named as in-place"
        if result.type.base != "Tensor":
            return result, "it returns other values beside tensors"
        if result.type.text not in ("Tensor", "Tensor[]"):
            return result, f"`{result.type.text}` cannot be an out argument"
    if base.kind is FUNCTIONAL and base.self_argument and base.self_argument.is_write:
        return base.self_argument, "it writes to `self`, yet is not named as in-place"
    return None


def generate_out(base: Schema) -> Schema:
    if base.kind is INPLACE:
        assert base.self_argument
        positional = [_plain(each) if each is base.self_argument else each.text for each in base.positional]
        keywords = [each.text for each in base.keyword_only]
        outs = [base.self_argument.type_span.of(base.text) + " out"]
        return _assemble(out_name(base), positional, keywords + outs, [result.text for result in base.returns])

    taken = {alias for each in base.arguments if each.annotation for alias in each.annotation.aliases}
    letters = [letter for letter in ALIAS_LETTERS if letter not in taken]
    types = [result.annotated(letter + "!") for result, letter in zip(base.returns, letters, strict=False)]
    outs = [f"{type_} out{index if len(types) > 1 else ''}" for index, type_ in enumerate(types)]
    returns = types if all(result.type.text == "Tensor" for result in base.returns) else []
    spell = _plain if base.kind is FUNCTIONAL else lambda argument: argument.text
    keywords = [*map(spell, base.shared_keywords()), *outs]
    return _assemble(out_name(base), [*map(spell, base.positional)], keywords, returns)


def generate_functional(base: Schema) -> Schema:
    returns = [_plain(result) for result in base.returns]
    returns += [f"{argument.type.text} {argument.name}_out" for argument in base.written_results()]
    return _assemble(
        functional_name(base), [*map(_plain, base.positional)], [*map(_plain, base.shared_keywords())], returns
    )


def _plain(argument: Argument) -> str:
    return argument.type.text + argument.text[argument.layout.type.end :] if argument.annotation else argument.text


def _assemble(name: str, positional: list[str], keyword_only: list[str], returns: list[str]) -> Schema:
    arguments = [*positional, "*", *keyword_only] if keyword_only else positional
    results = returns[0] if len(returns) == 1 else f"({', '.join(returns)})"
    return parse_schema(f"{name}({', '.join(arguments)}) -> {results}")
