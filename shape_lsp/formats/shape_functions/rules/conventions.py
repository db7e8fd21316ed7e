"""What compiles, but defeats the symbolic shape analysis that runs these functions, or is of no use to it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from shape_lsp.formats.shape_functions.callers import called_in, called_names
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.script.program import Compiled, program_of
from shape_lsp.formats.shape_functions.script.schema_check import mismatches
from shape_lsp.formats.shape_functions.script.unused import size_parameters, unused_functions, unused_parameters
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.rule import HINT, WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.text import Location, Span
from shape_lsp.workspace.project import Project


def _mapped(file: ShapeFile) -> list[Compiled]:
    return [compiled for function, compiled in program_of(file).compiled.items() if function in file.mapped_functions]


def _returned_inputs(file: ShapeFile) -> Iterator[tuple[Report, bool]]:
    """A report for each returned expression that may be a parameter, and whether that result always is."""
    called = called_in(file)
    for compiled in _mapped(file):
        facts = compiled.facts
        for statement, value in facts.returns if facts.is_complete else ():
            returned = statement.value or statement
            parts = value.parts or (value,)
            overall = facts.result.parts if len(facts.result.parts) == len(parts) else (facts.result,) * len(parts)
            is_spelt_out = isinstance(returned, ast.Tuple) and len(returned.elts) == len(value.parts)
            for position, part in enumerate(parts):
                always = overall[position].is_input
                if not always and not (part.inputs and part.type.members):
                    continue
                node = returned.elts[position] if is_spelt_out and isinstance(returned, ast.Tuple) else returned
                name = quote(facts.survey.parameters[min(part.inputs)].arg)
                what = f"is the input {name} itself" if part.is_input else f"can share its list with the input {name}"
                location = compiled.locate(node)
                is_shadowed = "list" in facts.survey.local
                can_copy = part.type.name == "list" and (is_spelt_out or not value.parts) and not is_shadowed
                copy = f"list({location.span.of(file.document.text)})" if can_copy else None
                # A caller may change the result, and count on that to change its own list.
                is_safe = compiled.function.name not in called
                yield Report(location, f"This {what}. Return a copy.").replaced_by(copy, safe=is_safe), always
                if not is_spelt_out:
                    break


@rule("shape-returns-input", WARNING)
def shape_returns_input(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A shape function always returns one of its parameters. Results must be new lists, and PyTorch's lint refuses it.

    Bad:
        def shape(self: list[int]):
            return self
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    Good:
        def shape(self: list[int]):
            return list(self)
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    """
    return (report for report, always in _returned_inputs(file) if always)


@rule("shape-may-return-input", HINT)
def shape_may_return_input(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A shape function returns one of its parameters on some paths. Results should be new lists, but PyTorch's lint
    does not notice this, and some of PyTorch's own functions do it.

    Bad:
        def shape(self: list[int]):
            if len(self) == 0:
                return self
            return [self[0] // 2]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    Good:
        def shape(self: list[int]):
            if len(self) == 0:
                return list(self)
            return [self[0] // 2]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    """
    return (report for report, always in _returned_inputs(file) if not always)


@rule("shape-changes-input", WARNING)
def shape_changes_input(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A shape function changes a list that it was given, itself or through a helper. PyTorch forbids that, but does not
    check it.

    Bad:
        def shape(self: list[int]):
            self[0] = self[0] // 2
            return list(self)
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    Good:
        def shape(self: list[int]):
            out = list(self)
            out[0] = self[0] // 2
            return out
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    """
    for compiled in _mapped(file):
        reported: set[int] = set()
        for node, positions in compiled.facts.changes:
            if unreported := positions - reported:
                reported |= positions
                name = compiled.facts.survey.parameters[min(unreported)].arg
                message = f"The input {quote(name)} can be changed here. Work on a copy: {quote(f'list({name})')}."
                yield Report(compiled.locate(node), message)


@rule("shape-irregular-loop", WARNING)
def shape_irregular_loop(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A shape function has a `while`, or leaves a `for` by `break` or `return`. PyTorch cannot unroll such a loop, so
    it may fail to work out shapes that are partly symbolic; its lint warns.

    Bad:
        def shape(self: list[int]):
            for size in self:
                if size == 0:
                    return [0]
            return [1]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    Good:
        def shape(self: list[int]):
            length = 1
            for size in self:
                if size == 0:
                    length = 0
            return [length]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    """
    for compiled in program_of(file).compiled.values():
        for node in compiled.facts.irregular_loops:
            keyword = type(node).__name__.lower()
            start = compiled.locate(node).span.start
            if isinstance(node, ast.While):
                message = "PyTorch cannot unroll a `while`. Write a `for` over a range."
            else:
                message = f"PyTorch cannot unroll a loop that `{keyword}` leaves. Set a flag, and let the loop finish."
            yield Report(Location(file.document, Span(start, start + len(keyword))), message)


@rule("shape-unused-function", HINT)
def shape_unused_function(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """No mapping uses a function, directly or through calls, so PyTorch never compiles or calls it. It is not checked either.

    Bad:
        def shape(self: list[int]):
            return [self[0] // 2]
    Good:
        def shape(self: list[int]):
            return [self[0] // 2]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    """
    for function in unused_functions(file, program_of(file).module):
        message = f"No mapping uses {quote(function.name)}. Pass it to `add_shape_compute_mapping`, or remove it."
        yield Report(function.name_location, message)


@rule("shape-unused-parameter", HINT)
def shape_unused_parameter(file: ShapeFile, project: Project) -> Reports:
    """A mapped function never reads its last parameters. Either the shape should depend on them, or they can be left
    off. One of them must always get integers, and have no default: flags, scalars, tensors and options often
    have no bearing on a shape. The first parameter is not reported, nor one whose name starts with `_`, nor a function
    that other code uses.

    Given:
        - func: trim(Tensor self, int count) -> Tensor
    Bad:
        def shape(self: list[int], count: int):
            return [self[0] - 1]
        add_shape_compute_mapping("aten::trim(Tensor self, int count) -> Tensor", shape)
    Good:
        def shape(self: list[int], count: int):
            return [self[0] - count]
        add_shape_compute_mapping("aten::trim(Tensor self, int count) -> Tensor", shape)
    """
    faulted = [mismatch.location.span for mismatch in mismatches(file, project.operators)]
    rows = (use for table in project.files_of(TableFile) if not table.is_generated for use in table.function_uses)
    shared = called_names(file, project).union(use.name for use in rows)
    for function, compiled in program_of(file).compiled.items():
        unread = [] if compiled.facts.refusals else unused_parameters(compiled.facts.survey)
        if not unread or compiled.function.name in shared:
            continue
        if size_parameters(file, function) & {each.arg for each in unread}:
            span = Span(compiled.locate(unread[0]).span.start, compiled.locate(unread[-1]).span.end)
            verb, them = ("is", "it") if len(unread) == 1 else ("are", "them")
            names = ", ".join(quote(each.arg) for each in unread)
            message = f"{names} {verb} never read. If the shape does not depend on {them}, leave {them} off."
            if not any(span.overlaps(each) for each in faulted):
                yield Report(Location(file.document, span), message)
