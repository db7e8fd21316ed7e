"""Kernels for operators that nothing defines. PyTorch takes them without a word, and never calls them."""

from __future__ import annotations

from collections.abc import Iterable

from shape_lsp.formats.custom_registrations import unread_sources
from shape_lsp.limits import MAX_UNKNOWN_NAMES
from shape_lsp.model.custom_operators import UNKNOWN, CustomDeclaration, CustomFile, Registration, is_known
from shape_lsp.model.symbols import ATEN, Declaration
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.syntax.spelling import closest, is_typo_of
from shape_lsp.text import Location
from shape_lsp.workspace.project import Project


@rule("unknown-operator", ERROR)
def registered_for_nothing(file: CustomFile, project: Project) -> Reports:
    reported: set[object] = set()
    for kernel in _unresolved(file, project)[:MAX_UNKNOWN_NAMES]:
        report = _of_aten(kernel, project) if kernel.id.namespace == ATEN else _of_project(kernel, project)
        if report and report.place not in reported and not _may_be_defined(kernel, project):
            reported.add(report.place)
            yield report._replace(accepted=True)


@rule("limit-exceeded", ERROR)
def too_many_unknown(file: CustomFile, project: Project) -> Reports:
    unresolved = _unresolved(file, project) if len(file.references) > MAX_UNKNOWN_NAMES else []
    # Kernels for the operators of another package have nothing to be compared with.
    namespaces = {ATEN, *(each.id.namespace for each in project.custom_operators.declarations)} if unresolved else ()
    if first := next((each for each in unresolved[MAX_UNKNOWN_NAMES:] if each.id.namespace in namespaces), None):
        yield unknown_names_limit_report(first.location)


def unknown_names_limit_report(place: Location) -> Report:
    message = f"After {MAX_UNKNOWN_NAMES} operators that nothing defines, no more are looked for. Split the file."
    return Report(place, message)


def _unresolved(file: CustomFile, project: Project) -> list[Registration]:
    named = [each for each in file.references if isinstance(each, Registration) and each.is_by_name]
    named = [
        each
        for each in named
        if not each.may_be_absent and each.id.namespace != "_" and UNKNOWN not in each.id.namespace
    ]
    own = {each.id for each in file.declarations}
    named = [each for each in named if each.id not in own]
    if not named or not project.sources.is_complete:
        return []
    return [each for each in named if not project.custom_operators.resolve(each) and not _is_native(each, project)]


def _may_be_defined(kernel: Registration, project: Project) -> bool:
    is_read = kernel.id.namespace == ATEN or project.custom_operators.overloads(UNKNOWN, kernel.id.name)
    return not is_read and unread_sources.has_schema_in_cpp(project.sources, kernel.id.name)


def _is_native(kernel: Registration, project: Project) -> bool:
    """Whether it is, or for all we know may be, an operator of native_functions.yaml."""
    if kernel.id.namespace != ATEN:
        return False
    operators = project.modern_operators
    return not operators or bool(operators.find(kernel.id.text)) or operators.may_hide(OperatorName(kernel.id.text))


def _of_aten(kernel: Registration, project: Project) -> Report | None:
    operators = project.modern_operators
    # An `#if` may choose another release, and the JIT defines `aten` operators of its own.
    if operators is None or kernel.branches or kernel.guard is not None:
        return None
    name = kernel.id.name
    meant = name if operators.declarations_named(name) else closest(name, operators.names())
    overloads = operators.declarations_named(meant.partition(".")[0]) if meant else []
    return _report(kernel, _likeliest(kernel, overloads), operators.document.path.name + " does not define")


def _of_project(kernel: Registration, project: Project) -> Report | None:
    operators, (namespace, name, _) = project.custom_operators, kernel.id
    if any(each.name == name for file in operators.files for each in file.hidden):
        return None
    defined = operators.in_namespace(namespace)
    if not defined and not operators.owners(namespace):
        return _of_other_namespace(kernel, project)
    if operators.may_hide(kernel.id):
        near = [each for each in defined if each.id.name == name or is_typo_of(name, each.id.name)]
        # Where the near operator has such a kernel already, this one is more likely for a generated sibling.
        meant = _likeliest(kernel, [each for each in near if not _has_kernel_like(kernel, each, project)])
        return _report(kernel, meant, "No source that could be read defines") if meant else None
    if not operators.overloads(namespace, name) and (namesakes := operators.overloads(UNKNOWN, name)):
        message = f"{quote(name)} is defined in {quote(namesakes[0].id.namespace)}, not in {quote(namespace)}."
        related = ((namesakes[0].location, "The operator."),)
        return Report(kernel.location, f"{message} Register this kernel in that namespace.", related)
    similar = name if operators.overloads(namespace, name) else closest(name, {each.id.name for each in defined})
    return _report(kernel, _likeliest(kernel, operators.overloads(namespace, similar or "")), "Nothing defines")


def _of_other_namespace(kernel: Registration, project: Project) -> Report | None:
    """Another package may own the namespace, unless a namesake has nearly that one, or is here and has no kernel."""
    namespace, operators = kernel.id.namespace, project.custom_operators
    if not is_known(namespace) or any(each.namespace == namespace for file in operators.files for each in file.hidden):
        return None
    namesakes = operators.overloads(UNKNOWN, kernel.id.name)
    meant = next((each for each in namesakes if is_typo_of(namespace, each.id.namespace, of_any_kind=True)), None)
    bare = (each for each in namesakes if not operators.references_to(each))
    meant = meant or next((each for each in bare if each.location.document is kernel.location.document), None)
    if meant is None:
        return None
    message = (
        f"Nothing defines operators in the namespace {quote(namespace)}. Did you mean {quote(meant.id.namespace)}?"
    )
    place = kernel.namespace_location or kernel.location
    report = Report(place, message, ((meant.location, "The operator."),))
    return report.replaced_by(meant.id.namespace if place.text == namespace else None, safe=False)


def _has_kernel_like(kernel: Registration, declaration: CustomDeclaration, project: Project) -> bool:
    others = project.custom_operators.references_to(declaration)
    return any(
        isinstance(each, Registration) and (each.kind, each.table_key) == (kernel.kind, kernel.table_key)
        for each in others
    )


def _likeliest(kernel: Registration, overloads: Iterable[Declaration]) -> Declaration | None:
    by_overload = {each.id.overload: each for each in overloads}
    overload = kernel.id.overload
    meant = overload if overload in by_overload else closest(overload, by_overload)
    return by_overload[meant] if meant is not None else by_overload.get("") or next(iter(by_overload.values()), None)


def _report(kernel: Registration, meant: Declaration | None, opening: str) -> Report:
    outcome = "PyTorch refuses to register this" if kernel.needs_operator else "this kernel is never called"
    message = f"{opening} {quote(kernel.id.text)}, so {outcome}."
    if meant is None:
        return Report(kernel.location, f"{message} Define the operator, or correct the name.")
    message += f" Did you mean {quote(meant.id.text)}?"
    report = Report(kernel.location, message, ((meant.location, "The nearest operator."),))
    # A constant that spells the name may serve other code too.
    edits = kernel.renamed(kernel.id, meant.id)
    edits = (
        edits
        if all(
            at.document is kernel.location.document and at.span.overlaps(kernel.location.span) for at, _ in edits[:1]
        )
        else []
    )
    return report.fixed_by(f"Write {quote(meant.id.text)}", *edits, safe=False) if edits else report
