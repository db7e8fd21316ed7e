"""What `torch.jit.script` refuses in the functions that mappings reach."""

from __future__ import annotations

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.script.program import program_of
from shape_lsp.formats.shape_functions.script.refusal import Reason
from shape_lsp.formats.shape_functions.script.top_level import unbound_names
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import span_of
from shape_lsp.text import Location


def _refused(file: ShapeFile, reason: Reason) -> Reports:
    for compiled in program_of(file).compiled.values():
        for refusal in compiled.facts.refusals + compiled.facts.traps:
            if refusal.reason is not reason:
                continue
            related = tuple((compiled.locate(region), note) for region, note in refusal.related)
            report = Report(compiled.locate(refusal.region), refusal.message, related, refusal.is_accepted)
            if rewrite := refusal.rewrite:
                edit = compiled.locate(rewrite.region), rewrite.text
                report = report.fixed_by(rewrite.title, edit, safe=rewrite.is_safe)
            yield report


@rule("script-unsupported", ERROR)
def script_unsupported(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A shape function uses Python that TorchScript lacks. Among that are `try`, `lambda`, sets, filters in
    comprehensions, `//=`, recursion and constants at the top level of the file.

    Bad:
        def shape(self: list[int]):
            return [size for size in self if size != 1]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    Good:
        def shape(self: list[int]):
            out: list[int] = []
            for size in self:
                if size != 1:
                    out.append(size)
            return out
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    """
    return _refused(file, Reason.UNSUPPORTED)


@rule("script-undefined-name", ERROR)
def script_undefined_name(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A shape function reads a name that is not defined on every path. In TorchScript, a name that is first set in a
    loop, or in only one branch, is gone afterwards. An alias must be defined above its first use.

    Bad:
        def shape(self: list[int]):
            for size in self:
                last = size
            return [last]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    Good:
        def shape(self: list[int]):
            last = 1
            for size in self:
                last = size
            return [last]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    """
    module = program_of(file).module
    unbound = list(unbound_names(file, module))
    for node in unbound:
        if module.binds(node.id):
            message = f"{quote(node.id)} is not defined yet when Python runs this line. Move its definition above it."
        else:
            message = f"{quote(node.id)} is not defined. Import or define it."
        yield Report(Location(file.document, span_of(file.document, node)), message)
    reported = {node.id for node in unbound}
    for report in _refused(file, Reason.NAME):
        if report.place.span.of(file.document.text) not in reported:
            yield report


@rule("script-type", ERROR)
def script_type(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A value in a shape function has a type that TorchScript does not allow in its place. The usual causes are a bare
    `[]`, which holds tensors, an Optional that was not tested with `is None`, and `/`, which gives a float.
    The `len` of what is no list compiles, but is always 1; that is a warning.

    Bad:
        def shape(self: list[int]) -> list[int]:
            return [size / 2 for size in self]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    Good:
        def shape(self: list[int]) -> list[int]:
            return [size // 2 for size in self]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    """
    return _refused(file, Reason.TYPE)


@rule("script-call", ERROR)
def script_call(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A call in a shape function has the wrong number or types of arguments.

    Bad:
        def half(size: int):
            return size // 2
        def shape(self: list[int]):
            return [half(self)]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    Good:
        def half(size: int):
            return size // 2
        def shape(self: list[int]):
            return [half(self[0])]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    """
    return _refused(file, Reason.CALL)


@rule("shape-missing-return", ERROR)
def shape_missing_return(file: ShapeFile, operators: OperatorFile | None) -> Reports:
    """A path through a shape function ends without a `return`. TorchScript refuses that if the result is annotated.
    If it is not, the path gives None for a shape, which is a warning.

    Bad:
        def shape(self: list[int]) -> list[int]:
            if len(self) > 0:
                return [self[0] // 2]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    Good:
        def shape(self: list[int]) -> list[int]:
            assert len(self) > 0
            return [self[0] // 2]
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", shape)
    """
    yield from _refused(file, Reason.NO_RETURN)
    # With several results, it is a wrong number of them.
    single = {use.function for mapping in file.mappings if len(mapping.schema.returns) == 1 for use in mapping.uses}
    optional = {use.function for mapping in file.mappings if mapping.schema.text.endswith("?") for use in mapping.uses}
    for function, compiled in program_of(file).compiled.items():
        if function in single and compiled.facts.can_reach_end:
            message = "A path through this returns nothing, so it gives no shape. End it with `return` or `raise`."
            yield Report(function.name_location, message, accepted=True)
        elif function in single - optional and not compiled.facts.refusals:
            empty = [node for node, value in compiled.facts.returns if value.type.name == "None"]
            # If it never returns anything else, the type of its result is what is wrong.
            for node in empty if len(empty) < len(compiled.facts.returns) else ():
                message = "This path returns nothing, so it gives no shape. Return one, or `raise`."
                yield Report(compiled.locate(node), message, accepted=True)
