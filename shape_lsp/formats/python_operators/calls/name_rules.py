"""Names after `torch.ops` that lead to nothing."""

from __future__ import annotations

import ast

from shape_lsp.formats.custom_registrations import unread_sources
from shape_lsp.formats.python_operators.calls.resolving import PYTORCH_NAMESPACES, ResolvedUse
from shape_lsp.formats.python_operators.imports import find_module, imports_in
from shape_lsp.formats.python_operators.registered import OperatorUse, PythonDeclaration
from shape_lsp.model.custom_operators import UNKNOWN, is_known
from shape_lsp.model.symbols import ATEN, Declaration
from shape_lsp.rules.engine import Checks
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import closest, is_typo_of
from shape_lsp.text import Location, Span
from shape_lsp.workspace.formats import PYTHON
from shape_lsp.workspace.sources import Sources

#: The public attributes of what `custom_op` returns.
_MEMBERS = (
    *("register_kernel", "register_fake", "register_autograd", "register_autocast", "register_vmap"),
    *("register_torch_dispatch", "register_effect", "set_kernel_enabled"),
)


def _is_tested_anywhere(use: ResolvedUse) -> bool:
    """A project that asks whether an operator exists, or gives it a fake, expects some build to define it."""
    for each in use.project.custom_operators.references_named(use.id.name):
        if each.id.namespace != use.id.namespace or (each.id.overload != use.id.overload and use.overloads):
            continue
        if not isinstance(each, OperatorUse):
            # One that is given this very expression proves nothing.
            if each.location.document.path != use.file.document.path or getattr(each, "spelling", True):
                return True
        elif each.guard.is_tested or each.guard.is_caught:
            return True
    return False


def _is_complete(use: ResolvedUse) -> bool:
    """Whether the project's sources define all that the namespace has."""
    operators, namespace = use.project.custom_operators, use.id.namespace
    # Several packages may fill a name like `_C`, each for its own device.
    if namespace in PYTORCH_NAMESPACES or namespace.startswith("_") or operators.may_hide(use.id):
        return False
    if use.project.sources.remembered(_is_other_package, namespace):
        return False
    if operators.owners(namespace):
        return True
    # Without an owner, C++ is likely to add to another package's namespace. Several unknown names suggest that too.
    defined = operators.in_namespace(namespace)
    used = {each.id.name for file in operators.files for each in file.references if each.id.namespace == namespace}
    names = {each.id.name for each in defined}
    strangers = (each for each in used - names - {use.id.name} if not any(is_typo_of(each, one) for one in names))
    return all(isinstance(each, PythonDeclaration) for each in defined) and not any(strangers)


def _is_other_package(sources: Sources, name: str) -> bool:
    """For `Sources.remembered`. A package usually gives its name to its namespace."""
    for path in sources.containing(name, PYTHON) if name.isascii() and name.isidentifier() else ():
        if any(each.module.partition(".")[0] == name for each in sources.remembered(imports_in, path)):
            return find_module(sources, path, name) is None
    return False


def _nearest(meant: Declaration | None) -> tuple[tuple[Location, str], ...]:
    return ((meant.location, "The nearest operator."),) if meant else ()


@rule("unknown-operator", ERROR)
def unknown_operator(use: ResolvedUse) -> Reports:
    reference, (namespace, name, _) = use.reference, use.id
    if (
        use.overloads
        or not (namespace and reference.is_spelled)
        or name.startswith("__")
        or reference.guard.depends_on_release
    ):
        return
    operators = use.project.custom_operators
    if namespace == ATEN:
        native = use.project.modern_operators
        # PyTorch's releases and backends add operators, so only a near miss counts.
        names = native.names() if native and use.knows_aten_overloads else set()
        is_complete = False
    else:
        names = {each.id.name for each in operators.in_namespace(namespace)}
        is_complete = bool(names) and _is_complete(use)
    meant = next((each for each in sorted(names) if is_typo_of(name, each)), None)
    if not (meant or is_complete) or _is_tested_anywhere(use) or use.may_have_hidden_overload:
        return
    if unread_sources.has_schema_in_cpp(use.project.sources, name) or use.file.module.alterations.reassigns(name):
        return
    meant = meant or closest(name, names)
    advice = f"Did you mean {quote(meant)}?" if meant else "Define it, or correct the name."
    message = f"Nothing defines {quote(f'{namespace}::{name}')}. {advice}"
    related = _nearest(next(iter(operators.overloads(namespace, meant or "")), None))
    is_proved = is_complete and meant is not None and reference.guard.is_certain and _is_defined_here(use, meant)
    yield Report(reference.location, message, related, accepted=not is_proved).replaced_by(meant, safe=False)


def _is_defined_here(use: ResolvedUse, name: str) -> bool:
    """Its namespace is one that the project's Python makes."""
    defined = use.project.custom_operators.in_namespace(use.id.namespace)
    return any(each.id.name == name for each in defined) and all(
        isinstance(each, PythonDeclaration) for each in defined
    )


@rule("unknown-operator", ERROR)
def unknown_namespace(use: ResolvedUse) -> Reports:
    place, (namespace, name, _) = use.reference.namespace_location, use.id
    operators = use.project.custom_operators
    if use.overloads or place is None or operators.in_namespace(namespace) or operators.owners(namespace):
        return
    namesakes = (each for each in operators.overloads(UNKNOWN, name) if is_known(each.id.namespace))
    meant = next((each for each in namesakes if is_typo_of(namespace, each.id.namespace)), None)
    if meant and not _is_tested_anywhere(use):
        message = (
            f"Nothing defines operators in the namespace {quote(namespace)}. Did you mean {quote(meant.id.namespace)}?"
        )
        yield Report(place, message, _nearest(meant), accepted=True).replaced_by(meant.id.namespace, safe=False)


@rule("unknown-operator", ERROR)
def unknown_overload(use: ResolvedUse) -> Reports:
    reference, place = use.reference, use.reference.overload_location
    if place is None or not use.overloads or any(map(reference.has_overload_of, use.overloads)):
        return
    if use.id.namespace == ATEN and not use.knows_aten_overloads:
        return
    if use.may_have_hidden_overload or reference.guard.depends_on_release or _is_tested_anywhere(use):
        return
    overloads = {each.id.overload or "default": each for each in use.overloads}
    written = use.id.overload or "default"
    meant = next(iter(overloads)) if len(overloads) == 1 else closest(written, overloads)
    advice = f"Did you mean {quote(meant)}?" if meant else f"Use one of: {', '.join(overloads)}."
    message = f"{quote(use.id.name)} has no overload {quote(written)}. {advice}"
    is_proved = reference.guard.is_certain and _is_defined_here(use, use.id.name)
    is_proved = is_proved and not use.project.custom_operators.may_hide(use.id)
    report = Report(place, message, _nearest(overloads.get(meant or "")), accepted=not is_proved)
    yield report.replaced_by(meant, safe=False)


@rule("unknown-operator", ERROR)
def unknown_member(use: ResolvedUse) -> Reports:
    reference, member = use.reference, use.reference.member
    if not member or member in _MEMBERS or member.startswith("_") or not isinstance(reference.node, ast.Attribute):
        return
    if use.file.module.alterations.reassigns(member):
        return
    place = use.file.module.locate_name(reference.node)
    meant = "register_fake" if member in ("impl_abstract", "register_meta") else closest(member, _MEMBERS)
    if not (meant or member == "default" or reference.call):  # Any file may set an attribute.
        return
    advice = f"Did you mean {quote(meant)}?" if meant else "Call the object itself, or go through `torch.ops`."
    message = f"What `custom_op` returns has no attribute {quote(member)}. {advice}"
    report = Report(
        place, message, accepted=not (reference.guard.is_certain and (meant or member == "default"))
    ).replaced_by(meant, safe=False)
    dotted = Location(place.document, Span(place.span.start - 1, place.span.end))
    if member == "default" and reference.call and dotted.span.of(place.document.text) == ".default":
        report = report.fixed_by("Remove `.default`", (dotted, ""), safe=True)
    yield report


NAMES: Checks[[ResolvedUse]] = Checks(unknown_operator, unknown_namespace, unknown_overload, unknown_member)
