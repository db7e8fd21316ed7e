"""A shape function's parameters and results against the schema that it is mapped to."""

from __future__ import annotations

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.script.schema_check import MismatchKind, mismatches
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote


def _mismatches_of(file: ShapeFile, operators: OperatorFile | None, kind: MismatchKind) -> Reports:
    for mismatch in mismatches(file, operators):
        if mismatch.kind is kind:
            report = Report(mismatch.location, mismatch.message, mismatch.related, accepted=not mismatch.stops_loading)
            if mismatch.edit:
                report = report.fixed_by(f"Write {quote(mismatch.edit[1].strip())}", mismatch.edit, safe=False)
            yield report


@rule("shape-parameter-count", ERROR)
def shape_parameter_count(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A shape function has more parameters than its operator has arguments. Then no shape function loads. It may have
    fewer.

    Bad:
        def shape(self: list[int], dim: int):
            return [self[dim] // 2]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    Good:
        def shape(self: list[int]):
            return [self[0] // 2]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    """
    return _mismatches_of(file, operators, MismatchKind.PARAMETER_COUNT)


@rule("shape-parameter-order", WARNING)
def shape_parameter_order(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A parameter is named after an argument in another position. PyTorch passes the arguments by position, so the
    function loads and computes with the wrong one.

    Given:
        - func: grid(Tensor self, int cols, int rows) -> Tensor
    Bad:
        def shape(self: list[int], rows: int, cols: int):
            return [rows, cols]
        add_shape_compute_mapping("aten::grid(Tensor self, int cols, int rows) -> Tensor", shape)
    Good:
        def shape(self: list[int], cols: int, rows: int):
            return [rows, cols]
        add_shape_compute_mapping("aten::grid(Tensor self, int cols, int rows) -> Tensor", shape)
    """
    return _mismatches_of(file, operators, MismatchKind.PARAMETER_ORDER)


@rule("shape-parameter-type", WARNING)
def shape_parameter_type(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A parameter cannot take the operator's argument in the same position. A `Tensor` arrives as `list[int]`, and a
    `Scalar` needs `Union[int, float, complex]` or `Any`. The table loads, but PyTorch's lint refuses the function.

    Given:
        - func: trim(Tensor self, int? count) -> Tensor
    Bad:
        def shape(self: list[int], count: int):
            return [self[0] - count]
        add_shape_compute_mapping("aten::trim(Tensor self, int? count) -> Tensor", shape)
    Good:
        from typing import Optional
        def shape(self: list[int], count: Optional[int]):
            return [self[0] - (1 if count is None else count)]
        add_shape_compute_mapping("aten::trim(Tensor self, int? count) -> Tensor", shape)
    """
    return _mismatches_of(file, operators, MismatchKind.PARAMETER_TYPE)


@rule("shape-result-count", ERROR)
def shape_result_count(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A shape function gives another number of results than its operator. If the operator has several and the function
    returns no tuple, no shape function loads. A tuple of the wrong length loads, and is a warning.

    Given:
        - func: halves(Tensor self) -> (Tensor, Tensor)
    Bad:
        def shape(self: list[int]):
            return [self[0] // 2]
        add_shape_compute_mapping("aten::halves(Tensor self) -> (Tensor, Tensor)", shape)
    Good:
        def shape(self: list[int]):
            return [self[0] // 2], [self[0] // 2]
        add_shape_compute_mapping("aten::halves(Tensor self) -> (Tensor, Tensor)", shape)
    """
    return _mismatches_of(file, operators, MismatchKind.RESULT_COUNT)


@rule("shape-result-type", WARNING)
def shape_result_type(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A shape function's result is not of the type that its operator needs: `list[int]` for a `Tensor`. The table
    loads, but PyTorch's lint refuses the function.

    Bad:
        def shape(self: list[int]):
            return self[0] // 2
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    Good:
        def shape(self: list[int]):
            return [self[0] // 2]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    """
    return _mismatches_of(file, operators, MismatchKind.RESULT_TYPE)
