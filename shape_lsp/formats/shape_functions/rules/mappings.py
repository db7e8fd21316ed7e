"""The schema strings that attach shape functions to operators, where they reach none."""

from __future__ import annotations

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import Mapping, MappingFile
from shape_lsp.formats.shape_functions.matching import (
    candidates,
    compared_type,
    mapping_string,
    reaches,
    same_signature,
)
from shape_lsp.formats.shape_functions.positions import still_fits
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.formats.shape_functions.rules.mapping_support import (
    authored_mappings,
    unmatched,
    with_edits,
    with_schema_of,
)
from shape_lsp.model.difference import Difference, Parameter, Parameters, distance, parameter_difference
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import Fault, quote
from shape_lsp.syntax.schema.nodes import Argument, OperatorName, Schema
from shape_lsp.syntax.spelling import closest, did_you_mean, similar
from shape_lsp.text import Edit, Span
from shape_lsp.workspace.project import Project

#: Those that start in lowercase need no listing: the JIT reads any such word as a type variable.
_JIT_TYPES = """
    Any AnyClassType AnyEnumType Capsule ConstQuantizerPtr Device DeviceIndex Dimname Generator Layout MemoryFormat None
    NoneType QScheme Quantizer Scalar ScalarType Storage Stream SymBool SymInt Tensor
"""


@rule("mapping-syntax", ERROR)
def mapping_syntax(file: MappingFile, project: Project) -> Reports:
    """A mapping's string is not a schema to the JIT. PyTorch's generator copies it unread, and then no shape function
    loads.

    Bad:
        add_shape_compute_mapping("aten::halve(Tensor self -> Tensor", same)
    Good:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
    """
    for mapping in file.mappings:
        schema = mapping.schema
        if _is_too_long(schema):
            continue
        if schema.problems:
            problem = schema.problems[0]
            report = Report(mapping.locate(problem.span), problem.message)
            if problem.replacement is not None:
                edit = Edit(problem.span, problem.replacement)
                report = with_edits(report, "Fix the schema", mapping, [edit], safe=not problem.is_guess)
            yield _as_meant(report, mapping, project)
        elif unknown := _unknown_type(schema, project.operators):
            advice = did_you_mean(unknown.type.base, _JIT_TYPES.split()) or "Write the operator's own type."
            message = f"The JIT knows no type {quote(unknown.type.base)}. {advice}"
            yield _as_meant(Report(mapping.locate(unknown.base_span), message), mapping, project)
        elif isinstance(file, ShapeFile) and (uncopied := next((char for char in '"\n' if char in schema.text), None)):
            at = schema.text.index(uncopied)
            advice = "Use single quotes." if uncopied == '"' else "Use several literals instead."
            what = "double quote" if uncopied == '"' else "line break"
            message = f"PyTorch's generator copies this {what} into a C++ string unescaped, which ends it. {advice}"
            yield Report(mapping.locate(Span(at, at + 1)), message, accepted=True)


@rule("limit-exceeded", ERROR)
def mapping_too_long(file: MappingFile, project: Project) -> Reports:
    for mapping in file.mappings:
        if _is_too_long(mapping.schema):
            problem = mapping.schema.problems[0]
            yield Report(mapping.locate(problem.span), problem.message)


def _is_too_long(schema: Schema) -> bool:
    return any(each.fault is Fault.LIMIT for each in schema.problems)


def _unknown_type(schema: Schema, operators: OperatorFile | None) -> Argument | None:
    known = {*_JIT_TYPES.split(), *(operators.release.types if operators else ())}
    for each in schema.arguments + schema.returns:
        if each.type.base.isidentifier() and each.type.base[0].isupper() and each.type.base not in known:
            return each
    return None


def _as_meant(report: Report, mapping: Mapping, project: Project) -> Report:
    """With the schema of the overload that a broken string names, as its fix."""
    operators, name = project.modern_operators, mapping.schema.name.text.removesuffix(".default")
    named = [each for each in candidates(mapping.schema, operators) if each.name == name] if operators else []
    if not named or (report.fix and report.fix.is_safe):
        return report
    is_certain = mapping.schema.is_complete and same_signature(mapping.schema, named) is not None
    return with_schema_of(report, mapping, named[0], safe=is_certain)


@rule("mapping-without-namespace", ERROR)
def mapping_without_namespace(file: MappingFile, project: Project) -> Reports:
    """A mapping names its operator with the namespace. Without it, no shape function loads.

    Bad:
        add_shape_compute_mapping("halve(Tensor self) -> Tensor", same)
    Good:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
    """
    operators = project.operators
    for mapping in file.mappings:
        schema = mapping.schema
        if not schema.problems and not schema.namespace and not _unknown_type(schema, operators):
            overloads = candidates(schema, operators) if operators else []
            meant = same_signature(schema, overloads)
            message = f"Without its namespace this matches no operator. Write {quote('aten::' + schema.name.text)}."
            related = ((meant.at_name(), "The operator."),) if meant else ()
            report = Report(mapping.locate(schema.name_span), message, related)
            insertion = Edit(Span(schema.name_span.start, schema.name_span.start), "aten::")
            yield with_edits(report, "Add `aten::`", mapping, [insertion], safe=bool(overloads))


def _parameters(schema: Schema) -> Parameters:
    return [
        (Parameter(each.name, compared_type(each.type), None, each in schema.keyword_only), each)
        for each in schema.arguments
    ]


def _distance(schema: Schema, operator: Operator) -> int:
    return distance(_parameters(schema), _parameters(operator.schema))


def _nearest(schema: Schema, overloads: list[Operator]) -> Operator:
    """The overload that a mapping names wins over one that is a single argument closer."""

    def remoteness(operator: Operator) -> float:
        is_named = operator.schema.name.overload == schema.name.overload
        return _distance(schema, operator) + (0 if is_named else 1.5)

    return min(overloads, key=remoteness)


def _is_on_numbers(schema: Schema, overloads: list[Operator]) -> bool:
    """The JIT adds overloads on plain numbers, such as `aten::add.int`, that are not in the YAML."""
    has_tensors = "Tensor" in schema.text[schema.name_span.end :]
    return not has_tensors and all(each.name != schema.name.text for each in overloads)


def _first_difference(schema: Schema, operator: Operator) -> Difference:
    other = operator.schema
    if difference := parameter_difference(schema, _parameters(schema), other, _parameters(other)):
        return difference
    message = f"{quote(operator.name)} returns {quote(other.returns_span.of(other.text))}."
    return Difference(schema.returns_span, other.returns_span, message)


@rule("mapping-mismatch", ERROR)
def mapping_mismatch(file: MappingFile, project: Project) -> Reports:
    """A mapping matches no overload of its operator. PyTorch compares the arguments' names and types, the place of `*`
    and the return types. After one such mapping, no shape function loads.

    Given:
        - func: trim(Tensor self, int dim, int count) -> Tensor
    Bad:
        add_shape_compute_mapping("aten::trim(Tensor self, int dim) -> Tensor", same)
    Good:
        add_shape_compute_mapping("aten::trim(Tensor self, int dim, int count) -> Tensor", same)
    """
    operators, mappings = project.modern_operators, file.mappings
    for mapping, overloads in unmatched(mappings, operators) if operators else ():
        schema = mapping.schema
        if not overloads or _is_on_numbers(schema, overloads) or _unknown_type(schema, operators):
            continue
        nearest = _nearest(schema, overloads)
        difference = _first_difference(schema, nearest)
        message = f"This matches no overload. {difference.message} The nearest schema is `{mapping_string(nearest)}`."
        related = ((nearest.at(difference.other_span), "The nearest overload."),)
        # A string that names the overload most like it, which no other reaches, has merely fallen behind the YAML.
        distances = {each.name: _distance(schema, each) for each in overloads}
        names_the_nearest = distances.get(schema.name.text) == min(distances.values())
        is_stale = names_the_nearest and not any(
            reaches(each.schema, nearest.schema, nearest.namespace) for each in mappings
        )
        functions = (use.function or Registry(project).definition_of(use) for use in mapping.uses)
        fits = all(still_fits(function, schema, nearest.schema) for function in functions)
        if is_stale and not fits:
            message += " Its function takes the arguments by position, so compare its parameters too."
        report = Report(mapping.locate(difference.span), message, related)
        yield with_schema_of(report, mapping, nearest, safe=is_stale and fits)


@rule("mapping-unknown-operator", WARNING)
def mapping_unknown_operator(file: MappingFile, project: Project) -> Reports:
    """A mapping names an `aten` operator that is not in the YAML, or puts one in another namespace. It is a warning
    because C++ registers more operators, such as those of `prim` and `quantized`.

    Given:
        - func: halve(Tensor self) -> Tensor
    Bad:
        add_shape_compute_mapping("aten::havle(Tensor self) -> Tensor", same)
    Good:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
    """
    operators = project.modern_operators
    if operators is None:
        return
    for mapping, overloads in unmatched(authored_mappings(file, project), operators):
        if not overloads and not _unknown_type(mapping.schema, operators):
            check = _unknown_name if mapping.schema.namespace == "aten" else _wrong_namespace
            yield from check(mapping, operators)


def _unknown_name(mapping: Mapping, operators: OperatorFile) -> Reports:
    schema = mapping.schema
    place = mapping.locate(schema.name_span)
    message = f"There is no operator {quote(schema.name.name)} in {operators.document.path.name}."
    names = similar(schema.name.name, operators.names(), count=3)
    alike = [operators.overloads(OperatorName(name)) for name in names]
    overloads = next((each for each in alike if same_signature(schema, each)), alike[0]) if alike else []
    if overloads:
        nearest = _nearest(schema, overloads)
        message += f" Did you mean `{mapping_string(nearest)}`?"
        report = Report(place, message, ((nearest.at_name(), "The nearest operator."),))
        # A name that is merely spelt alike is no reason to rewrite the mapping.
        yield with_schema_of(report, mapping, nearest, safe=False) if same_signature(schema, [nearest]) else report
    else:
        yield Report(place, message + " Add it there, or remove this mapping.")


def _wrong_namespace(mapping: Mapping, operators: OperatorFile) -> Reports:
    """Other namespaces are registered in C++, so only one that looks like a typo for `aten` is reported."""
    schema = mapping.schema
    overloads = operators.overloads(schema.name, "aten")
    meant = same_signature(schema, overloads)
    if overloads and (meant or closest(schema.namespace, ["aten"])):
        start = schema.text.index(schema.namespace)
        span = Span(start, start + len(schema.namespace))
        message = f"{quote(schema.name.name)} is an operator of `aten`, not of {quote(schema.namespace)}. Write `aten`."
        report = Report(mapping.locate(span), message, (((meant or overloads[0]).at_name(), "The operator."),))
        yield with_edits(report, "Write `aten`", mapping, [Edit(span, "aten")], safe=False)
