"""What `custom_op` and `define` demand of a schema, given their tags and devices."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.formats.python_operators.evaluation.operations import items_of
from shape_lsp.formats.python_operators.inference.schemas import ALL_TENSORS, tag_name, tags_in
from shape_lsp.formats.python_operators.registered import Argument as GivenArgument
from shape_lsp.formats.python_operators.registered import LibraryCall, PythonDeclaration
from shape_lsp.formats.python_operators.texts import Text, known_text
from shape_lsp.formats.python_operators.values import Items, Value
from shape_lsp.model.release import Release
from shape_lsp.rules.engine import Checks, FirstOf
from shape_lsp.rules.rule import ERROR, Related, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import span_of
from shape_lsp.syntax.schema.nodes import Argument
from shape_lsp.syntax.spelling import advise, closest
from shape_lsp.text import Location, Span


class Definition(NamedTuple):
    """One whose schema is readable."""

    declaration: PythonDeclaration
    release: Release

    @property
    def tags(self) -> list[str | None]:
        call = self.declaration.call
        if call.name == "triton_op" or (call.name == "custom_op" and "tags" not in self.release.custom_op_keywords):
            return []
        return [each if each in self.release.tags else None for each in tags_in(call.arguments.get("tags"))]

    def locate(self, argument: Argument | None) -> Location:
        """An argument's name, or for None the results."""
        declaration, function = self.declaration, self.declaration.function
        if declaration.string:
            return declaration.locate(argument.name_span if argument else declaration.schema.returns_span)
        if not function or isinstance(function.node, ast.Lambda):
            return declaration.location
        if argument is None:
            return function.module.locate(function.node.returns or function.node)
        parameters = (*function.node.args.args, *function.node.args.kwonlyargs)
        document, (start, _) = function.module.locate(next(each for each in parameters if each.arg == argument.name))
        return Location(document, Span(start, start + len(argument.name or "")))

    @property
    def tags_location(self) -> Location:
        return self.declaration.call.arguments["tags"].location

    @property
    def tag(self) -> Related:
        return ((self.tags_location, "The tag."),)


@rule("tag-mismatch", ERROR)
def inplace_mismatch(definition: Definition) -> Reports:
    """An operator with the tag `inplace` mutates only its first argument, a tensor, and returns it. One with the tag
    `out` mutates only keyword-only tensors, and returns each of them. No operator has both. This holds for `define` as
    well as `custom_op`.

    Bad:
        @torch.library.custom_op("mylib::double_", mutates_args=("x",), tags=torch.Tag.inplace)
        def double_(x: Tensor) -> None:
            x.mul_(2)
    Good:
        @torch.library.custom_op("mylib::double_", mutates_args=("x",), tags=torch.Tag.inplace)
        def double_(x: Tensor) -> Tensor:
            return x.mul_(2)
    """
    if "inplace" not in definition.tags:
        return
    declaration = definition.declaration
    schema, mutates_args = declaration.schema, declaration.call.arguments.get("mutates_args")
    first = next(iter(schema.positional), None)
    other = next((each for each in schema.arguments if each.is_write and each is not first), None)
    opening = "An operator with the tag `inplace`"
    if "out" in definition.tags:
        yield Report(definition.tags_location, "The tags `inplace` and `out` exclude each other. Keep one.")
    elif first is None or first.type.text not in ("Tensor", "Any"):
        place = definition.locate(first) if first else definition.tags_location
        yield Report(place, f"{opening} takes a plain tensor first. Put one there, or remove the tag.", definition.tag)
    elif mutates_args and not declaration.string and (other or not first.is_write or _is_all(mutates_args)):
        wanted = f'("{first.name}",)'
        report = Report(mutates_args.location, f"{opening} mutates only its first parameter. Write {quote(wanted)}.")
        yield report.replaced_by(wanted if mutates_args.node and not other else None, safe=False)
    elif other or not first.is_write:
        message = f"{opening} mutates its first argument and no other. Mark only that one, or remove the tag."
        yield Report(definition.locate(other or first), message, definition.tag)
    elif not _returns(definition, [first]):
        yield _wrong_results(definition, f"{opening} returns its first argument.", [first])


def _is_all(mutates_args: GivenArgument) -> bool:
    return known_text(mutates_args.value) == ALL_TENSORS


@rule("tag-mismatch", ERROR)
def out_mismatch(definition: Definition) -> Reports:
    if "out" not in definition.tags:
        return
    schema, opening = definition.declaration.schema, "An operator with the tag `out`"
    mutated = [each for each in schema.arguments if each.is_write]
    wrong = next((each for each in mutated if each not in schema.outs or each.type.text != "Tensor"), None)
    if not mutated:
        message = f"{opening} mutates a keyword-only tensor. Declare one as mutated, or remove the tag."
        yield Report(definition.tags_location, message)
    elif wrong:
        advice = "Make it a plain tensor." if wrong in schema.outs else "Put it after `*`, or do not mutate it."
        message = f"{opening} mutates only keyword-only tensors, and {quote(wrong.name or '')} is not one. {advice}"
        yield Report(definition.locate(wrong), message, definition.tag)
    elif not _returns(definition, mutated):
        yield _wrong_results(definition, f"{opening} returns each tensor that it mutates.", mutated)


def _returns(definition: Definition, arguments: list[Argument]) -> bool:
    def described(each: Argument) -> object:
        return each.type.text, each.is_write, set(each.annotation.aliases if each.annotation else ())

    return [*map(described, definition.declaration.schema.returns)] == [*map(described, arguments)]


def _wrong_results(definition: Definition, reason: str, arguments: list[Argument]) -> Report:
    declaration = definition.declaration
    if declaration.string:
        wanted = ", ".join(each.type_span.of(declaration.schema.text) for each in arguments)
        advice = f"Write {quote(wanted if len(arguments) == 1 else f'({wanted})')}."
    elif [each.type.text for each in declaration.schema.returns] == ["Tensor"] * len(arguments):
        advice = "Give the tag to `infer_schema` too."
    else:
        wanted = ", ".join(["Tensor"] * len(arguments))
        advice = f"Write {quote(wanted if len(arguments) == 1 else f'tuple[{wanted}]')}."
    return Report(definition.locate(None), f"{reason} {advice}", definition.tag)


@rule("unsupported-parameter", ERROR)
def keyword_only_tensor(definition: Definition) -> Reports:
    if definition.declaration.is_custom_op and not {"out", None} & set(definition.tags):
        for each in definition.declaration.schema.keyword_only:
            if each.type.base == "Tensor":
                is_out = (
                    each.is_write
                    and "out" in definition.release.tags
                    and definition.declaration.call.name == "custom_op"
                )
                advice = "Move it before the `*`" + (", or add `tags=torch.Tag.out`." if is_out else ".")
                message = f"{quote(each.name or '')} is a tensor, which cannot be keyword-only. {advice}"
                yield Report(
                    definition.locate(each), message, ((definition.declaration.call.location, "The definition."),)
                )


@rule("unsupported-parameter", ERROR)
def missing_device(definition: Definition) -> Reports:
    declaration = definition.declaration
    given, arguments = declaration.call.arguments.get("device_types"), declaration.schema.arguments
    if not (given and isinstance(given.value, Text | Items) and definition.release.dispatches_on_device):
        return
    if not any(each.type.base in ("Tensor", "Any") or each.parameter[:2] == ("device", "Device") for each in arguments):
        other = next((each for each in arguments if each.type.base == "Device"), None)
        message = (
            "An operator with `device_types` and no tensor takes its device from a parameter. "
            f"{'Write this one as' if other else 'Add'} `device: torch.device`, or remove `device_types`."
        )
        yield Report(definition.locate(other) if other else given.location, message)


def _items(given: GivenArgument | None) -> Iterator[tuple[Value, Location, ast.expr | None]]:
    """A value, or each in a collection, with its place and with its expression if that is written there."""
    if given is None:
        return
    items, document = items_of(given.value), given.location.document
    nodes = given.node.elts if isinstance(given.node, ast.Tuple | ast.List | ast.Set) else []
    if items is None:
        yield given
    elif len(nodes) == len(items):
        for value, node in zip(items, nodes, strict=True):
            yield value, Location(document, span_of(document, node)), node
    else:
        yield from ((value, given.location, None) for value in items)


@rule("unknown-tag", ERROR)
def unknown_tag(call: LibraryCall, release: Release) -> Reports:
    if call.guard.is_tested or (call.name == "custom_op" and "tags" not in release.custom_op_keywords):
        return
    for value, place, node in _items(call.arguments.get("tags")):
        name = tag_name(value)
        # One that is not written here may be chosen by a test of the release.
        if name and isinstance(node, ast.Attribute) and release.tags and name not in release.tags:
            from shape_lsp.formats.native_functions.rules.types import other_releases  # A clean file never needs it.

            elsewhere = other_releases(name, "tags", release)
            place = Location(place.document, Span(place.span.end - len(name), place.span.end))
            report = Report(
                place, f"{release.title} has no tag {quote(name)}. {elsewhere or advise(name, release.tags)}"
            )
            yield report.replaced_by(None if elsewhere else closest(name, release.tags), safe=False)


TAGS: Checks[[LibraryCall, Release]] = Checks(unknown_tag)
DEFINITION: Checks[[Definition]] = Checks(FirstOf(inplace_mismatch, out_mismatch, keyword_only_tensor), missing_device)
