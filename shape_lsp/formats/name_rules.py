"""The rules for a file that names operators of native_functions.yaml."""

from __future__ import annotations

from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.model.symbols import without_namespace
from shape_lsp.rules.rule import HINT, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.syntax.spelling import closest
from shape_lsp.text import Location
from shape_lsp.workspace.project import Project

#: A search for a similar name takes about 20 ms, and a file that is checked against the wrong operators misses hundreds.
_MAX_SUGGESTIONS = 10
#: The Python modules that operators have moved to, as `qr` did to `linalg_qr`.
_MODULE_PREFIXES = ("linalg_", "special_", "fft_")


@rule("operators-not-found", HINT)
def operators_not_found(file: ParsedFile, project: Project) -> Reports:
    """A file names operators, but no native_functions.yaml was found to look them up in. The rest is still checked.

    Bad:
        - op: halve.out
    Good:
        - func: mine::halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - kernel_name: mine::halve_out
    """
    if project.operators is None and file.references:
        message = (
            "No native_functions.yaml was found, so the operators named in this file are not looked up. "
            "Point `--root` or the `root` setting at PyTorch, or activate an environment that has torch."
        )
        yield Report(file.references[0].location, message)


def is_unknown(name: str, operators: OperatorFile) -> bool:
    """An entry that cannot be read may be the operator, and has its own error."""
    return operators.find(name) is None and not operators.may_hide(OperatorName(name))


def unknown_operator_report(name: str, place: Location, operators: OperatorFile, earlier_misses: int) -> Report:
    message = f"There is no operator {quote(name)} in {operators.document.path.name}."
    text = without_namespace(name)
    # `add_out` is the C++ name of `add.out`.
    written = OperatorName(text if "." in text else text.replace("_out", ".out", 1))
    same = same_operator(written, operators)
    overloads = same or _overloads_near(written, operators, may_search=earlier_misses < _MAX_SUGGESTIONS)
    if not overloads:
        return Report(place, message + " Correct the name, or remove it here.")

    meant = _likeliest(written.overload, overloads)
    message += f" Did you mean {quote(meant.name)}?"
    if others := list(dict.fromkeys(quote(each.name) for each in overloads if each.name != meant.name)):
        message += f" There is also {', '.join(others[:5])}."
    related = ((meant.at_name(), "The nearest operator."),)
    # One that is only spelt alike computes something else, and an out variant is no stand-in for a functional one.
    is_same = same and (meant.schema.outs or not written.has_out_overload)
    return Report(place, message, related).replaced_by(meant.name if is_same else None, safe=False)


def same_operator(written: OperatorName, operators: OperatorFile) -> list[Operator]:
    """The overloads of the operator that is meant: under this name, or under the one that it has moved to."""
    names = (prefix + name for prefix in ("", *_MODULE_PREFIXES) for name in (written.name, written.name.lower()))
    return next(filter(None, (operators.overloads(OperatorName(name)) for name in names)), [])


def _overloads_near(written: OperatorName, operators: OperatorFile, may_search: bool) -> list[Operator]:
    """Its other variants, or else the overloads of a similar name."""
    name: str | None = written.name
    if not operators.group(written.base).operators:
        name = closest(written.name, operators.names()) if may_search else None
    group = operators.group(OperatorName(name).base).operators if name else []
    return [each for each in group if each.schema.name.name == name] or group


def _likeliest(overload: str, operators: list[Operator]) -> Operator:
    by_overload = {each.schema.name.overload: each for each in reversed(operators)}
    if overload and (similar := closest(overload, by_overload)):
        return by_overload[similar]
    outs = [each for each in operators if each.schema.outs]
    if "out" in overload and outs:
        return outs[0]
    return by_overload.get("") or next((each for each in operators if each not in outs), operators[0])
