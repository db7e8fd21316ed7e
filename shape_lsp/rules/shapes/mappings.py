"""The schema strings that attach shape functions to operators."""

from __future__ import annotations

from collections.abc import Iterator

from shape_lsp.operators.difference import Difference, Parameter, Parameters, distance, parameter_difference
from shape_lsp.operators.families import Operator
from shape_lsp.operators.file import OperatorFile
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, shape_file_rule
from shape_lsp.shapes.file import Mapping, ShapeFile
from shape_lsp.shapes.matching import candidates, namespace_of, runtime_type, same_signature
from shape_lsp.syntax.problem import Fault, quote
from shape_lsp.syntax.schema import OperatorName, Schema
from shape_lsp.syntax.spelling import closest
from shape_lsp.text import Location


@shape_file_rule("python-syntax", ERROR)
def python_syntax(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A file of shape functions is not valid Python.

    Bad:
        def same(self: list[int])
            return list(self)
    Good:
        def same(self: list[int]):
            return list(self)
    """
    return (
        Report(Location(file.document, each.span), each.message) for each in file.problems if each.fault is Fault.SYNTAX
    )


@shape_file_rule("merge-conflict")
def conflict_in_python(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    return (
        Report(Location(file.document, each.span), each.message)
        for each in file.problems
        if each.fault is Fault.CONFLICT
    )


@shape_file_rule("mapping-syntax", ERROR)
def mapping_syntax(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A mapping's string is not a schema. PyTorch's generator copies it unread, and then no shape function loads.

    Bad:
        add_shape_compute_mapping("aten::halve(Tensor self -> Tensor", same)
    Good:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
    """
    for mapping in file.mappings:
        for problem in mapping.schema.problems[:1]:
            yield Report(mapping.locate(problem.span), problem.message)


@shape_file_rule("mapping-without-namespace", ERROR)
def mapping_without_namespace(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A mapping names its operator with the namespace. Without it, no shape function loads.

    Bad:
        add_shape_compute_mapping("halve(Tensor self) -> Tensor", same)
    Good:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
    """
    for mapping in file.mappings:
        schema = mapping.schema
        if not schema.problems and not schema.namespace:
            meant = operators and same_signature(schema, candidates(schema, operators))
            message = f"Without its namespace this reaches no operator. Write {quote('aten::' + schema.name.text)}."
            yield Report(
                mapping.locate(schema.name_span), message, ((meant.at_name(), "The operator."),) if meant else ()
            )


def _unmatched(file: ShapeFile, operators: OperatorFile | None) -> Iterator[tuple[Mapping, list[Operator]]]:
    """Each well-formed mapping that reaches no entry, with the overloads of its name."""
    if operators and not operators.release.is_legacy:
        for mapping in file.mappings:
            schema = mapping.schema
            if schema.namespace and not schema.problems:
                overloads = candidates(schema, operators)
                if not same_signature(schema, overloads) and not operators.may_hide(schema.name):
                    yield mapping, overloads


def _parameters(schema: Schema) -> Parameters:
    return [
        (Parameter(each.name, runtime_type(each.type), None, each in schema.keyword_only), each)
        for each in schema.arguments
    ]


def _full_schema(operator: Operator) -> str:
    return f"{namespace_of(operator)}::{operator.schema.text[operator.schema.name_span.start :]}"


@shape_file_rule("mapping-mismatch", ERROR)
def mapping_mismatch(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A mapping matches no overload of its operator. PyTorch compares the arguments' names and types, the place of `*`
    and the return types. After one such mapping, no shape function loads.

    Given:
        - func: trim(Tensor self, int dim, int count) -> Tensor
    Bad:
        add_shape_compute_mapping("aten::trim(Tensor self, int dim) -> Tensor", same)
    Good:
        add_shape_compute_mapping("aten::trim(Tensor self, int dim, int count) -> Tensor", same)
    """
    for mapping, overloads in _unmatched(file, operators):
        schema = mapping.schema
        # The JIT adds overloads on plain numbers, such as `aten::add.int`, that are not in the YAML.
        is_jit_only = "Tensor" not in schema.text[schema.name_span.end :] and all(
            each.name != schema.name.text for each in overloads
        )
        if overloads and not is_jit_only:
            own = _parameters(schema)
            nearest = min(
                overloads,
                key=lambda each: distance(own, _parameters(each.schema)) + (each.name != schema.name.text) * 1.5,
            )
            other = nearest.schema
            difference = parameter_difference(schema, own, other, _parameters(other)) or Difference(
                schema.returns_span,
                other.returns_span,
                f"{quote(nearest.name)} returns {quote(other.returns_span.of(other.text))}.",
            )
            message = f"This matches no overload. {difference.message} The nearest schema is `{_full_schema(nearest)}`."
            yield Report(
                mapping.locate(difference.span),
                message,
                ((nearest.at(difference.other_span), "The nearest overload."),),
            )


@shape_file_rule("mapping-unknown-operator", WARNING)
def mapping_unknown_operator(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A mapping names an `aten` operator that is not in the YAML. It is a warning because C++ registers a few more.

    Given:
        - func: halve(Tensor self) -> Tensor
    Bad:
        add_shape_compute_mapping("aten::havle(Tensor self) -> Tensor", same)
    Good:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
    """
    for mapping, overloads in _unmatched(file, operators):
        schema = mapping.schema
        if overloads or not operators or schema.namespace != "aten" or schema.name.name.startswith("_no_grad_"):
            continue
        message = f"There is no operator {quote(schema.name.name)} in {operators.document.path.name}."
        name = closest(schema.name.name, operators.names())
        if name and (similar := operators.overloads(OperatorName.parse(name))):
            nearest = min(similar, key=lambda each: distance(_parameters(schema), _parameters(each.schema)))
            message += f" Did you mean `{_full_schema(nearest)}`?"
            yield Report(mapping.locate(schema.name_span), message, ((nearest.at_name(), "The nearest operator."),))
        else:
            yield Report(mapping.locate(schema.name_span), message + " Add it there, or remove this mapping.")
