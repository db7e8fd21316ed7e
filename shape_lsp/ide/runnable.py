"""From an operator's name to the shape functions or the meta function that can be run for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from shape_lsp.formats.python_operators.running.fakes import Fake, meta_function
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.jit_only import is_jit_name
from shape_lsp.formats.shape_functions.mappings import Definition, ShapeFunction
from shape_lsp.formats.shape_functions.matching import same_signature
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration, OperatorFile
from shape_lsp.model.symbols import with_namespace
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import OperatorName, Schema
from shape_lsp.syntax.spelling import did_you_mean
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.formats import SHAPES_NAME
from shape_lsp.workspace.snapshot import Snapshot


class Runnable(NamedTuple):
    namespace: str
    #: The operator's own, since a mapping's defaults may have drifted. For one that is not in the YAML, the mapping's.
    schema: Schema
    #: One function, or the lower and the upper bound, each with its definition if there is one.
    definitions: list[tuple[str, Definition | None]]

    def functions(self) -> list[ShapeFunction]:
        """Raises UserError unless each is written in Python."""
        functions = []
        for name, definition in self.definitions:
            if not isinstance(definition, ShapeFunction):
                function = f"its shape function {quote(name)}" if name else "its shape function"
                raise UserError(f"{self.schema.name.text}: {function} is not defined in {SHAPES_NAME}.")
            functions.append(definition)
        return functions


def runnables_named(
    snapshot: Snapshot, text: str, fits: Callable[[Schema], bool] = lambda schema: False
) -> list[Runnable | Fake]:
    """For `[namespace::]name[.overload]`. Without an overload: the unnamed one, then the others.

    Those with only a meta function come last. Finding them is slow, so they are left out if an earlier one `fits`.

    Raises UserError, with the reason, if there is none.
    """
    operators, registry = snapshot.operators, Registry(snapshot.project)
    assert operators
    if snapshot.project.unread:
        raise UserError(snapshot.project.unread[0])
    if not registry.python:
        raise UserError(f"found no {SHAPES_NAME} for {operators.document.path}.")
    # The generated table only repeats the Python.
    files: list[ShapeFile | TableFile] = [
        *registry.python,
        *(each for each in registry.tables if not each.is_generated),
    ]
    for file in files:
        if file.problems:
            problem = file.problems[0]
            line = file.document.line_of(problem.span.start) + 1
            raise UserError(f"{file.document.path}:{line}: {problem.message}")

    text = with_namespace(text).removesuffix(".default")
    namespace, _, rest = text.rpartition("::")
    namespace, name = namespace or "aten", OperatorName(rest)
    overloads = operators.overloads(name, namespace)
    found: dict[str, Runnable | Fake] = {
        each.schema.name.overload: each for each in _outside_the_yaml(registry, namespace, name, overloads)
    }
    for operator in overloads:
        # An operator that has a shape function needs no bounds.
        for binding in registry.bindings_of(operator, operators)[:1]:
            found[operator.schema.name.overload] = Runnable(namespace, operator.schema, binding.functions)
    is_served = "." not in rest and any(fits(each.schema) for each in found.values())
    for operator in () if is_served else overloads:
        overload = operator.schema.name.overload
        is_wanted = overload == name.overload or "." not in rest
        if (
            is_wanted
            and overload not in found
            and (meta := meta_function(snapshot.project, NativeDeclaration(operators, operator)))
        ):
            found[overload] = meta

    if "." not in rest and found:
        return sorted(found.values(), key=lambda each: (isinstance(each, Fake), bool(each.schema.name.overload)))
    if name.overload in found:
        return [found[name.overload]]
    raise UserError(_why_none(text, name, overloads, list(found.values()), operators, registry))


def _outside_the_yaml(
    registry: Registry, namespace: str, name: OperatorName, overloads: list[Operator]
) -> Iterator[Runnable]:
    """The mappings of this name that reach no entry, yet can be run. A later one replaces an earlier one."""
    mappings = [row for table in registry.tables if not table.is_generated for row in table.mappings]
    mappings += [mapping for file in registry.python for mapping in file.mappings]
    for mapping in mappings:
        schema = mapping.schema
        is_named = (schema.namespace or "aten", schema.name.name) == (namespace, name.name)
        if not is_named or schema.problems or not mapping.uses:
            continue
        definitions = [(use.name, registry.definition_of(use)) for use in mapping.uses]
        if not overloads or (is_jit_name(schema.name) and not same_signature(schema, overloads)):
            yield Runnable(namespace, schema, definitions)


def _why_none(
    text: str,
    name: OperatorName,
    overloads: list[Operator],
    others: list[Runnable | Fake],
    operators: OperatorFile,
    registry: Registry,
) -> str:
    exists = any(operator.name == name.text or not name.overload for operator in overloads)
    reason = f"{quote(text)} has no shape function." if exists else f"there is no operator {quote(text)}."
    if others:
        return f"{reason} These have one: {', '.join(quote(each.schema.name.text) for each in others)}."
    if not exists:
        mapped = (mapping.schema for file in registry.python for mapping in file.mappings)
        foreign = {f"{each.namespace}::{each.name.name}" for each in mapped if each.namespace not in ("", "aten")}
        known = {each.name for each in overloads} or operators.names() | foreign
        return f"{reason} {did_you_mean(text.removeprefix('aten::'), known) or ''}".rstrip()
    if not registry.tables:
        return f"{reason} Elementwise operators get theirs from C++ tables, which only a checkout has."
    return reason
