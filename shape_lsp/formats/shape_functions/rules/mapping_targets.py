"""Mappings that load, but do not say what they do."""

from __future__ import annotations

from shape_lsp.formats.shape_functions.mappings import Mapping, MappingFile
from shape_lsp.formats.shape_functions.matching import mapping_string
from shape_lsp.formats.shape_functions.rules.mapping_support import (
    authored_mappings,
    differences,
    matched,
    with_schema_of,
)
from shape_lsp.formats.shape_functions.staleness import identity_of
from shape_lsp.model.families import Operator
from shape_lsp.rules.rule import HINT, WARNING, Related, Report, Reports, rule
from shape_lsp.syntax.cpp.directives import exclude_each_other
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.word_diff import shown_span
from shape_lsp.workspace.project import Project


def _repeats(file: MappingFile, project: Project) -> dict[Mapping, Mapping]:
    """For each mapping that reaches the same operator as an earlier one, the last of those."""
    seen: dict[tuple[object, ...], list[Mapping]] = {}
    repeats = {}
    for mapping in authored_mappings(file, project):
        if mapping.schema.namespace and not mapping.schema.problems:
            earlier = seen.setdefault(identity_of(mapping), [])
            built_with = (each for each in reversed(earlier) if not exclude_each_other(each.branches, mapping.branches))
            if first := next(built_with, None):
                repeats[mapping] = first
            earlier.append(mapping)
    return repeats


def _misnamed(file: MappingFile, project: Project) -> dict[Mapping, tuple[Operator, Operator]]:
    """The overload that a mapping reaches and the other one that it names. One that it leaves out is mere drift."""
    found = {}
    for mapping, reached in matched(file, project):
        name = mapping.schema.name
        if name.overload and name.text != reached.name and project.operators:
            named = project.operators.find(name.text, mapping.schema.namespace)
            if named:
                found[mapping] = reached, named
    return found


@rule("mapping-other-overload", WARNING)
def mapping_other_overload(file: MappingFile, project: Project) -> Reports:
    """A mapping names one overload and has the signature of another. PyTorch goes by the signature, so the named
    overload gets no shape function.

    Given:
        - func: scale.Tensor(Tensor self, Tensor by) -> Tensor
        - func: scale.Scalar(Tensor self, Scalar by) -> Tensor
    Bad:
        add_shape_compute_mapping("aten::scale.Tensor(Tensor self, Scalar by) -> Tensor", same)
    Good:
        add_shape_compute_mapping("aten::scale.Scalar(Tensor self, Scalar by) -> Tensor", same)
    """
    misnamed = _misnamed(file, project)
    repeats = _repeats(file, project) if misnamed else {}
    for mapping, (reached, named) in misnamed.items():
        rival = repeats.get(mapping) or next((later for later, first in repeats.items() if first is mapping), None)
        related: Related = (
            (reached.at_name(), "The overload that it matches."),
            (named.at_name(), "The overload that it names."),
        )
        message = f"This has the signature of {quote(reached.name)}, so PyTorch applies it to that and not to {quote(named.name)}."
        if rival:
            related += ((rival.literal, "The other mapping."),)
            message += f" Another mapping matches it too, and only the later counts. Write `{mapping_string(named)}`."
        else:
            message += f" Write {quote(reached.name)} as the name, or else `{mapping_string(named)}`."
        report = Report(mapping.locate(mapping.schema.name_span), message, related)
        yield with_schema_of(report, mapping, named if rival else reached, safe=False)


@rule("mapping-duplicate", WARNING)
def mapping_duplicate(file: MappingFile, project: Project) -> Reports:
    """Two mappings in one file match the same operator. PyTorch keeps the later one, and says nothing.

    Bad:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
    Good:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
    """
    repeats = _repeats(file, project)
    misnamed = _misnamed(file, project) if repeats else {}
    for mapping, first in repeats.items():
        if mapping not in misnamed and first not in misnamed:
            line = first.literal.line_number
            message = f"This replaces the mapping of {quote(first.schema.name.text)} on line {line}. Keep one of them."
            yield Report(mapping.locate(mapping.schema.name_span), message, ((first.literal, "The earlier one."),))


@rule("mapping-drift", HINT)
def mapping_drift(file: MappingFile, project: Project) -> Reports:
    """A mapping's string differs from its schema in ways that PyTorch ignores: defaults, `int` for `SymInt`, alias
    marks, list sizes, names of returns, and an overload name that is missing or does not exist.

    Given:
        - func: trim(Tensor self, SymInt count=1) -> Tensor
    Bad:
        add_shape_compute_mapping("aten::trim(Tensor self, int count=1) -> Tensor", same)
    Good:
        add_shape_compute_mapping("aten::trim(Tensor self, SymInt count=1) -> Tensor", same)
    """
    reported = {*_misnamed(file, project), *_repeats(file, project)}
    for mapping, operator in matched(file, project):
        written, wanted = mapping.schema.text, mapping_string(operator)
        if mapping not in reported and _essence(written) != _essence(wanted):
            changes = differences(written, wanted)
            first = next(
                (each for each in changes if _essence(each.span.of(written)) != _essence(each.text)), changes[0]
            )
            message = f"This still matches {quote(operator.name)}, but differs from its schema. Write `{wanted}`."
            report = Report(mapping.locate(shown_span(first, written)), message, ((operator.at_name(), "The schema."),))
            yield with_schema_of(report, mapping, operator, safe=True)


def _essence(text: str) -> str:
    """Spacing and the choice of quotes are not worth a hint."""
    return "".join(text.split()).replace('"', "'")
