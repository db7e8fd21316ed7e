"""The schemas that ExecuTorch's generator cannot write C++ for."""

from __future__ import annotations

from shape_lsp.formats.executorch.file import ExecuTorchFile
from shape_lsp.formats.executorch.signatures import CPP_TYPES, listed_operators
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.text import Span
from shape_lsp.workspace.project import Project

_CUSTOM_OPERATORS = "custom_ops.yaml"


@rule("executorch-schema", ERROR)
def unsupported_schema(file: ExecuTorchFile, project: Project) -> Reports:
    """ExecuTorch has C++ types only for `Tensor`, `Scalar`, `int`, `SymInt`, `float`, `bool`, `str`, `ScalarType` and
    `MemoryFormat`. An operator needs a result or an out argument. In custom_ops.yaml, a result that is no tensor needs
    an argument of its type, which the generated stub returns. The generator that PyTorch 2.3 to 2.7 ship also refuses
    an operator that is both a function and a method.

    Given:
        - func: halve(Tensor self) -> Tensor
    Bad:
        - func: demo::move.out(Tensor self, Device target, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: demo::move_out
    Good:
        - func: demo::move.out(Tensor self, int target, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: demo::move_out
    """
    for entry, operator in listed_operators(file, project.operators):
        schema = operator.schema
        found = _without_cpp_type(schema)
        if not (found or schema.returns or schema.outs) and (entry.is_set("kernels") or entry.has_table):
            found = schema.returns_span, "ExecuTorch needs a result or an out argument.", "Add one."
        is_function = not entry.variants() or any(word.text == "function" for word in entry.variants())
        if not found and is_function and file.document.path.name == _CUSTOM_OPERATORS:
            found = _without_stub(schema)
        if found is None:
            continue
        span, problem, advice = found
        if operator.entry is entry:
            yield Report(file.locate(operator.at(span)), f"{problem} {advice}")
        else:
            message = (
                f"{problem} So {quote(operator.name)} cannot be listed; choose another overload, or define your own."
            )
            yield Report(file.locate(entry.at_value("op")), message, ((operator.at(span), "In its schema."),))


def _without_cpp_type(schema: Schema) -> tuple[Span, str, str] | None:
    if schema.options:
        span = Span(schema.options[0].span.start, schema.options[-1].span.end)
        return span, "ExecuTorch has no tensor options.", "Keep at most `dtype`."
    for each in schema.arguments + schema.returns:
        if each.type.base not in CPP_TYPES:
            problem = f"ExecuTorch has no C++ type for {quote(each.type.base)}."
            return each.base_span, problem, "Use a tensor, a number or a string."
    return None


def _without_stub(schema: Schema) -> tuple[Span, str, str] | None:
    results = [each.type.text for each in schema.returns]
    if len(results) == 1:
        can_return = bool(schema.outs) or results[0] in ("Tensor", *(each.type.text for each in schema.inputs))
    else:
        can_return = len(results) == len(schema.outs) or set(results) <= {"Tensor"}
    problem = "The stub that is generated for a custom operator cannot make up this result."
    return None if can_return else (schema.returns_span, problem, "Return tensors.")


@rule("executorch-schema", ERROR)
def function_and_method(file: ExecuTorchFile, project: Project) -> Reports:
    if file.release.executorch_wants_one_variant:
        for entry, _ in listed_operators(file, project.operators):
            if {word.text for word in entry.variants()} >= {"function", "method"}:
                message = f"The ExecuTorch generator of {file.release.title} takes `function` or `method`. Keep one."
                yield Report(file.locate(entry.at_value("variants")), message)
