"""Hands a file's definitions to the rules of inferred schemas."""

from __future__ import annotations

from collections.abc import Iterator

from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.inference.function_rules import FUNCTION
from shape_lsp.formats.python_operators.inference.mutation_rules import MUTATION, WITH_SCHEMA
from shape_lsp.formats.python_operators.inference.option_rules import DEFINITION, TAGS, Definition
from shape_lsp.formats.python_operators.inference.schemas import Prototype
from shape_lsp.formats.python_operators.registered import Inference, LibraryCall
from shape_lsp.formats.python_operators.values import NONE, Function
from shape_lsp.model.release import Release
from shape_lsp.rules.engine import Result, without_repeats
from shape_lsp.rules.rule import ERROR, WARNING
from shape_lsp.text import Location
from shape_lsp.workspace.formats import PYTHON
from shape_lsp.workspace.project import Project

INFERENCE = (FUNCTION, MUTATION, WITH_SCHEMA, TAGS, DEFINITION)


def check_inference(file: PythonFile, project: Project) -> list[Result]:
    if not file.calls:
        return []
    evaluator, release = Evaluator(project.sources), project.release
    results: list[Result] = []
    for call in file.calls:
        found = TAGS.run(call, release)
        inference = _inference_of(call, release)
        if prototype := inference and Prototype.of(inference, evaluator, release, call.node):
            found += _unless_patched(FUNCTION.run(prototype), project) + MUTATION.run(prototype, call)
        results += _at(call, found)
    for each in file.definitions:
        if each.is_readable and not each.call.mismatch:
            results += _at(each.call, WITH_SCHEMA.run(each) or DEFINITION.run(Definition(each, release)))
    return without_repeats(results)


def _inference_of(call: LibraryCall, release: Release) -> Inference | None:
    if call.name == "infer_schema":
        function = call.value("prototype_function")
    elif call.makes_custom_op:
        ignores_schema = call.name == "triton_op" and not release.triton_op_uses_schema
        function = call.value("fn") if ignores_schema or call.value("schema") in (None, NONE) else None
    else:
        return None
    arguments = call.arguments.get("mutates_args"), call.arguments.get("tags")
    return Inference(function, *arguments) if isinstance(function, Function) else None


def _unless_patched(results: list[Result], project: Project) -> list[Result]:
    """A project may add its own types to PyTorch's tables."""
    tables = ("SUPPORTED_PARAM_TYPES", "SUPPORTED_RETURN_TYPES")
    paths = (path for table in tables for path in project.sources.containing(table, PYTHON))
    if results and any(path.name != "infer_schema.py" and "test" not in path.name for path in paths):
        return [_as_warning(each) if each.check.name == "unsupported-annotation" else each for each in results]
    return results


def _as_warning(result: Result) -> Result:
    return result._replace(severity=WARNING) if result.severity is ERROR else result


def _at(call: LibraryCall, results: list[Result]) -> Iterator[Result]:
    """It is the call that fails, so a finding in another file's function is shown there."""
    for result in results:
        report, place = result.report, result.report.place
        if isinstance(place, Location) and place.document.path != call.location.document.path:
            given = call.arguments.get("fn") or call.arguments.get("prototype_function")
            related = ((place, "In the function."), *report.related)
            report = report._replace(place=given.location if given else call.location, related=related, fix=None)
        for each in call.guard.weakened(report):
            yield _as_warning(result._replace(report=each)) if each.accepted else result._replace(report=each)
