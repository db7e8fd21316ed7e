"""The rule for an operator that has no fake."""

from __future__ import annotations

from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.registered import PythonDeclaration, PythonRegistration
from shape_lsp.formats.python_operators.values import NONE, External, Items
from shape_lsp.model.custom_operators import CustomDeclaration, CustomOperators, Registration
from shape_lsp.rules.rule import WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.workspace.project import Project

_RETURNING_TAGS = (External("torch.Tag.inplace"), External("torch.Tag.out"))


def returns_its_inputs(declaration: CustomDeclaration) -> bool:
    """Whether it may have a tag which says that it returns the tensors that it writes to."""
    tags = declaration.call.value("tags") if isinstance(declaration, PythonDeclaration) else None
    items = tags.items if isinstance(tags, Items) else () if tags in (None, NONE) else (tags,)
    return any(each in _RETURNING_TAGS or not isinstance(each, External) for each in items)


def lacks_fake(operators: CustomOperators, declaration: CustomDeclaration) -> bool:
    """Whether an operator has results, and no registration that we can see tells their shapes."""
    if not (declaration.is_readable and declaration.schema.returns):
        return False
    if returns_its_inputs(declaration) and any(each.is_write for each in declaration.schema.arguments):
        return False
    is_custom_op = isinstance(declaration, PythonDeclaration) and declaration.is_custom_op
    for each in _registrations(operators, declaration):
        if isinstance(each, PythonRegistration) and (each.is_fake or each.call.name == "triton_op"):
            return False
        # A composite kernel serves meta tensors too, but `custom_op` puts a fake that raises in its way.
        is_composite = (each.table_key or "Composite").startswith("Composite") and not is_custom_op
        if each.kind == Registration.kind and (each.dispatch_key == "Meta" or is_composite):
            return False
    return True


def _registrations(operators: CustomOperators, declaration: CustomDeclaration) -> list[Registration]:
    return [each for each in operators.references_to(declaration) if isinstance(each, Registration)]


@rule("missing-fake", WARNING)
def missing_fake(declaration: PythonDeclaration, project: Project) -> Reports:
    """An operator that is defined and implemented in Python has results, and no fake to give their shapes. It works
    until `torch.compile` or `torch.export` meets it. The code action "Add a fake" writes one.

    Bad:
        @torch.library.custom_op("mylib::double", mutates_args=())
        def double(x: Tensor) -> Tensor:
            return x * 2
    Good:
        @torch.library.custom_op("mylib::double", mutates_args=())
        def double(x: Tensor) -> Tensor:
            return x * 2

        @double.register_fake
        def _(x):
            return torch.empty_like(x)
    """
    if not project.sources.is_complete or declaration.call.guard.is_caught:
        return
    operators = project.custom_operators
    if not lacks_fake(operators, declaration):
        return
    in_python = (each for each in _registrations(operators, declaration) if isinstance(each, PythonRegistration))
    kernels = [each for each in in_python if each.kind == Registration.kind]
    if kernels and _stands_alone(operators, declaration) and not _may_hide_fake(operators, declaration):
        name = quote(declaration.id.text)
        message = f"{name} has no fake, so `torch.compile` cannot trace it. Add one with `register_fake`."
        yield Report(declaration.location, message)


def _stands_alone(operators: CustomOperators, declaration: PythonDeclaration) -> bool:
    """Of several overloads, or of the operators of one loop, often only some are meant to be compiled."""
    if declaration.is_custom_op:
        return True
    others = (each for each in operators.in_namespace(declaration.id.namespace) if each is not declaration)
    return not any(
        each.id.name == declaration.id.name
        or (isinstance(each, PythonDeclaration) and each.call.node is declaration.call.node)
        for each in others
    )


def _may_hide_fake(operators: CustomOperators, declaration: PythonDeclaration) -> bool:
    """Code that was not followed may register it, and a fake for an unknown operator may be its own, misspelt."""
    namespace = declaration.id.namespace
    for file in (each for each in operators.files if isinstance(each, PythonFile)):
        if file.not_understood and (file.document.count(namespace) or file.document.count(declaration.id.name)):
            return True
        if any(call.mismatch for call in file.calls):
            return True
        fakes = (each for each in file.registrations if each.is_fake)
        if any(
            (each.id.namespace == namespace or each.id.name == declaration.id.name) and not operators.resolve(each)
            for each in fakes
        ):
            return True
    return False
