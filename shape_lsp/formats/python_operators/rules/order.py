"""Registrations that are refused for what the operator is, or for what came before them."""

from __future__ import annotations

from collections.abc import Iterator

from shape_lsp.formats.python_operators import registered
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.registered import PythonDeclaration, PythonRegistration
from shape_lsp.formats.python_operators.rules.reporting import title_of
from shape_lsp.formats.python_operators.values import Constant
from shape_lsp.limits import MAX_OVERLOADS
from shape_lsp.model.custom_operators import CustomDeclaration, Registration, is_known, table_key_of
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.workspace.project import Project

_IMPLICIT = table_key_of("")


def _siblings(file: PythonFile, registration: PythonRegistration) -> Iterator[PythonRegistration]:
    """The file's earlier registrations for the same operator."""
    for each in file.references_named(registration.id.name)[:MAX_OVERLOADS]:
        if (
            isinstance(each, PythonRegistration)
            and each.id == registration.id
            and each.call.order < registration.call.order
        ):
            yield each


def _surely_earlier(file: PythonFile, registration: PythonRegistration) -> list[PythonRegistration]:
    """Those that are in force whenever it is reached."""
    guard = registration.call.guard
    if guard.is_tested or not is_known(registration.id.namespace):
        return []
    lasting = (each for each in _siblings(file, registration) if each.guard in (None, each.call.guard.conditions))
    return [each for each in lasting if each.call.guard.follows_from(guard)]


@rule("registration-order", ERROR)
def registered_too_early(file: PythonFile, project: Project) -> Reports:
    """A fake, a `Meta` kernel or a gradient is registered above the definition of its operator. PyTorch looks the
    operator up at once, and fails.

    Bad:
        @torch.library.register_fake("mylib::halve")
        def _(x):
            return torch.empty_like(x)

        torch.library.define("mylib::halve", "(Tensor x) -> Tensor")
    Good:
        torch.library.define("mylib::halve", "(Tensor x) -> Tensor")

        @torch.library.register_fake("mylib::halve")
        def _(x):
            return torch.empty_like(x)
    """
    first = {each.id: each for each in reversed(file.definitions)}
    for each in file.registrations:
        definition, guard = first.get(each.id), each.call.guard
        if not (definition and each.spelling and each.needs_operator) or definition.call.order <= each.call.order:
            continue
        # Which of two functions runs first is unknown.
        later = definition.call.guard
        is_ordered = not later.may_never_run or later.conditions[:1] == guard.conditions[:1]
        if not is_ordered or guard.runs_later or guard.is_tested or later.is_tested or guard.excludes(later):
            continue
        # A kernel for another key makes the name known, which is enough for a fake.
        if each.is_fake and any(other.kind == registered.KERNEL for other in _siblings(file, each)):
            continue
        others = [
            other for other in project.custom_operators.resolve(each) if other.location.document is not file.document
        ]
        if not others and project.sources.is_complete:
            message = f"{quote(each.id.qualified)} does not exist yet. Move this below its definition."
            yield from guard.weakened(Report(each.location, message, ((definition.location, "The definition."),)))


@rule("conflicting-kernels", ERROR)
def fake_of_composite(file: PythonFile, project: Project) -> Reports:
    for each in file.registrations:
        if not each.is_fake or each.kind == registered.META_FUNCTION or each.call.guard.is_tested:
            continue
        declarations = project.custom_operators.resolve(each)
        if not declarations or any(map(_is_custom_op, declarations)):
            continue
        own = [other for other in _surely_earlier(file, each) if _is_implicit(other)]
        # C++ is loaded before its operators get fakes, though perhaps not from this very source.
        in_cpp = [
            other
            for other in project.custom_operators.references_to(declarations[0])
            if isinstance(other, Registration) and not isinstance(other, PythonRegistration) and _is_implicit(other)
            if other.id == each.id and not other.branches and other.guard is None
        ]
        if kernel := next(iter(own or in_cpp), None):
            message = (
                f"{quote(each.id.text)} has a `CompositeImplicitAutograd` kernel, after which PyTorch refuses a fake. "
                "Remove the fake, or register that kernel for `CompositeExplicitAutograd`."
            )
            yield from each.call.guard.weakened(
                Report(each.location, message, ((kernel.location, "The kernel."),), not own)
            )


def _is_implicit(registration: Registration) -> bool:
    return registration.kind == registered.KERNEL and registration.table_key == _IMPLICIT


def _is_custom_op(declaration: CustomDeclaration) -> bool:
    return isinstance(declaration, PythonDeclaration) and declaration.is_custom_op


@rule("conflicting-kernels", ERROR)
def registered_again(file: PythonFile, project: Project) -> Reports:
    for each in file.registrations:
        slot, allowed = _slot(each), each.call.value("allow_override")
        in_table = each.kind in (registered.META_FUNCTION, registered.DECOMPOSITION)
        replaces = project.release.replaces_python_kernels if allowed is None else allowed != Constant(False)
        if slot is None or (replaces and not in_table) or (each.call.guard.conditions and not each.call.is_direct):
            continue
        earlier = next((other for other in _surely_earlier(file, each) if _slot(other) == slot), None)
        declarations = project.custom_operators.resolve(each) if earlier else []
        if earlier and (in_table or (declarations and not any(map(_is_custom_op, declarations)))):
            what = (
                "a function in this table"
                if in_table
                else "a fake"
                if each.is_fake
                else f"a kernel for {quote(slot or _IMPLICIT)}"
            )
            message = (
                f"{quote(each.id.text)} already has {what}, and {project.release.title} refuses another. Remove one."
            )
            yield from each.call.guard.weakened(Report(each.location, message, ((earlier.location, "The first."),)))


def _slot(registration: PythonRegistration) -> str | None:
    """What it takes up: a dispatch key, or a row of a table."""
    call = registration.call
    if registration.kind == registered.DECOMPOSITION:
        return None if call.arguments.keys() & {"registry", "type"} else registration.kind
    if registration.kind == registered.KERNEL:
        return registration.dispatch_key
    return {registered.FAKE: "Meta", registered.BACKWARD: "Autograd", registered.META_FUNCTION: registration.kind}.get(
        registration.kind
    )


@rule("invalid-registration", ERROR)
def gradient_is_refused(file: PythonFile, project: Project) -> Reports:
    for each in file.registrations:
        declarations = project.custom_operators.resolve(each) if each.kind == registered.BACKWARD else []
        reasons = [_why_no_gradient(declaration) for declaration in declarations]
        if reasons and all(reasons) and not each.call.mismatch:
            message = f"{title_of(each.call)} refuses {quote(each.id.text)}, which {reasons[0]}"
            is_guess = not is_known(declarations[0].id.namespace)
            report = Report(each.location, message, ((declarations[0].location, "The operator."),), is_guess)
            yield from each.call.guard.weakened(report)


def _why_no_gradient(declaration: CustomDeclaration) -> str | None:
    schema = declaration.schema
    if not declaration.is_readable:
        return None
    if written := next((each for each in schema.arguments if each.is_write), None):
        return f"writes to {quote(written.name or '')}. Give the gradient to an operator that returns a new tensor."
    if not schema.returns:
        return "returns nothing. Remove the gradient."
    if _is_custom_op(declaration):
        return None
    if any(each.annotation for each in schema.returns):
        return "returns a view. Return a new tensor."
    keyword = next((each for each in schema.keyword_only if "Tensor" in each.type.text), None)
    return f"takes the tensor {quote(keyword.name or '')} only by keyword. Move it before the `*`." if keyword else None
