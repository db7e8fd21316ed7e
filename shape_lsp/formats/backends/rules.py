"""A backend's file: its keys, and its lists of operators."""

from __future__ import annotations

from shape_lsp.formats.backends import lazy_rules
from shape_lsp.formats.backends.file import FORWARD_LISTS, MODIFIER_LISTS, NPU, BackendFile
from shape_lsp.formats.backends.signatures import members_under
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.derivatives.inheritance import derivative_of
from shape_lsp.formats.listing import Listing
from shape_lsp.formats.name_rules import is_unknown, operators_not_found, unknown_operator_report
from shape_lsp.formats.native_functions.rules import lists
from shape_lsp.formats.native_functions.rules.entry_checker import EntryChecker
from shape_lsp.model.entry import IMPLICIT
from shape_lsp.model.families import Family, Operator
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.rules.problems import PROBLEMS
from shape_lsp.rules.rule import ERROR, HINT, WARNING, Breaks, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.syntax.spelling import advise, closest
from shape_lsp.syntax.yaml.nodes import Node, Scalar, items_of, string_of, value_under, visible_span
from shape_lsp.text import Location, Span
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot

_REQUIRED = {"backend": "XLA", "cpp_namespace": "torch_xla"}
_MAY_BE_EMPTY = ("supported", "symint")
_LAZY_LISTS = ("ir_gen", "non_native")
_NODE_PROPERTIES = """ShapePrecompute ShapeCompute ShapeCache Lower LowerDeclOnly CanBeReused CanBeReusedDeclOnly CreateFn
    CreateFnDeclOnly TreatScalarsAsConstants"""


def _unknown_keys(file: BackendFile) -> list[tuple[Node, str]]:
    named = ((key, key.value if isinstance(key, Scalar) else "") for key, _ in file.pairs)
    return [(key, name) for key, name in named if name not in file.dialect.keys]


@rule("missing-key", ERROR)
def missing_backend_key(file: BackendFile, project: Project) -> Reports:
    if not file.pairs:
        message = "A backend file is one mapping, with `backend`, `cpp_namespace` and lists such as `supported`."
        yield Report(file.at(file.document.line_span(0)), message)
        return
    misspelt = {closest(name, file.dialect.keys) for _, name in _unknown_keys(file)}
    for name, example in _REQUIRED.items():
        if name not in file.values and name not in misspelt:
            yield Report(file.at(file.pairs[0][0].span), f"The file lacks `{name}`. Add it, as in `{name}: {example}`.")
    for name in file.dialect.schema_lists:
        for item in items_of(file.values.get(name)):
            if string_of(value_under(item, "func")) is None:
                yield Report(_first_line(file, item), f"An item of `{name}` is written `- func: ` and a whole schema.")


def _first_line(file: BackendFile, node: Node) -> Location:
    document = file.document
    line = document.line_span(document.line_of(node.start))
    # An empty item has no text but its dash.
    return file.at(Span(node.start, min(node.end, line.end)) if node.end > node.start else line)


@rule("unknown-key", ERROR)
def unknown_backend_key(file: BackendFile, project: Project) -> Reports:
    free = [each for each in file.dialect.keys if each not in file.values]
    for key, name in _unknown_keys(file):
        report = Report(file.at(key.span), f"A backend file has no key {quote(name)}. {advise(name, free)}")
        yield report.replaced_by(closest(name, free), safe=False)


@rule("wrong-value-type", ERROR)
def wrong_type_in_backend(file: BackendFile, project: Project) -> Reports:
    known = file.dialect
    for name, value in file.values.items():
        place = file.at(visible_span(file.keys[name], value))
        is_null = value.type == "null"
        if name in known.texts and value.type != "str" and (name in _REQUIRED or not is_null):
            yield Report(place, f"`{name}` takes a name.")
        elif name in known.flags and value.type != "bool":
            yield Report(place, f"`{name}` takes `True` or `False`.")
        elif name in known.name_lists + known.schema_lists and value.type != "list":
            if not (is_null and name in _MAY_BE_EMPTY):
                # Only the generator for lazy tensors reads these, and only a file with `full_codegen` is for it.
                is_unread = name in _LAZY_LISTS and "full_codegen" not in file.values
                message = f"`{name}` takes a list. Start each item with `- `, or remove the key."
                yield Report(place, message, accepted=is_unread)
        elif name in known.name_lists:
            for item in items_of(value):
                if file.name_in(item) is None:
                    message = f"An item of `{name}` is the name of an operator, such as `add.Tensor`."
                    is_skipped = name == "symint" and isinstance(item, Scalar)
                    yield Report(_first_line(file, item), message, accepted=is_skipped)


@rule("wrong-value-type", ERROR)
def unknown_node_property(file: BackendFile, project: Project) -> Reports:
    for item in items_of(file.values.get("non_native")):
        for word in items_of(value_under(item, "properties")):
            name, choices = string_of(word) or "", _NODE_PROPERTIES.split()
            if name not in choices:
                report = Report(
                    file.at(word.span), f"An IR node has no property {quote(name)}. {advise(name, choices)}"
                )
                yield report.replaced_by(closest(name, choices), safe=False)


@rule("invalid-backend", ERROR)
def invalid_backend(file: BackendFile, project: Project) -> Reports:
    """`backend` is a dispatch key that native_functions.yaml does not use. With an `autograd` list, it needs an
    autograd key as well.

    Given:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve
          autogen: halve.out
    Bad:
        backend: Xla
        cpp_namespace: torch_xla
        supported:
          - halve
    Good:
        backend: XLA
        cpp_namespace: torch_xla
        supported:
          - halve
    """
    if file.backend is None or file.dialect is NPU:
        return
    backend, keys, place = file.backend, file.release.dispatch_key_names, file.at(file.values["backend"].span)
    has_kernels = any(items_of(file.values.get(name)) for name in FORWARD_LISTS)
    has_autograd = bool(items_of(file.values.get("autograd")))
    entries = project.operators.entries if project.operators and has_kernels else []
    if backend not in keys:
        meant = closest(backend, keys)
        advice = f"Did you mean {quote(meant)}?" if meant else "A backend without one of its own uses `PrivateUse1`."
        report = Report(
            place, f"{quote(backend)} is not a dispatch key. {advice}", accepted=not (has_kernels or has_autograd)
        )
        yield report.replaced_by(meant, safe=False)
    elif has_autograd and f"Autograd{backend}" not in keys:
        message = f"There is no dispatch key {quote('Autograd' + backend)} for these kernels. Move them to `supported`."
        yield Report(file.at(file.keys["autograd"].span), message)
    # XPU moved into native_functions.yaml while its own generator went on reading the backend file.
    elif backend != "XPU" and (entry := next((each for each in entries if backend in each.dispatch_keys), None)):
        message = f"{quote(backend)} has its kernels in native_functions.yaml. Add these there, under `dispatch`."
        yield Report(place, message, ((entry.at_name(), "One of them."),))


@rule("unknown-operator", ERROR)
def unknown_operator(file: BackendFile, project: Project) -> Reports:
    """A derivative, a backend or ExecuTorch names an operator that is neither written in native_functions.yaml nor
    produced by `autogen`. The overload is part of the name. Under `symint` and `ir_gen`, and in an ExecuTorch list
    without any kernel, the generator skips such a name, which makes it a warning. It is a warning too when a kernel is
    registered for a custom operator that nothing defines: PyTorch takes it, and never calls it.

    Given:
        - func: scale.Tensor(Tensor self, Tensor factor) -> Tensor
          dispatch:
            CPU: scale
          autogen: scale.Tensor_out
    Bad:
        backend: XLA
        cpp_namespace: torch_xla
        supported:
          - scale
    Good:
        backend: XLA
        cpp_namespace: torch_xla
        supported:
          - scale.Tensor
    """
    operators = project.operators
    if operators is None:
        return
    unknown = [each for each in file.references if is_unknown(each.name, operators)]
    unknown = [each for each in unknown if not any(map(each.refers_to, file.declarations_named(each.id.name)))]
    refused = {each.name for each in unknown if each.key not in MODIFIER_LISTS}
    for index, listing in enumerate(unknown):
        is_skipped = listing.key in MODIFIER_LISTS
        if not (is_skipped and listing.name in refused):
            yield unknown_operator_report(listing.name, listing.location, operators, index)._replace(
                accepted=is_skipped
            )


@rule("duplicate-listing", WARNING)
def duplicate_listing(file: BackendFile, project: Project) -> Reports:
    """A backend lists an operator twice, in one list or under both `supported` and `full_codegen`.

    Given:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve
          autogen: halve.out
    Bad:
        backend: XLA
        cpp_namespace: torch_xla
        supported:
          - halve
          - halve
    Good:
        backend: XLA
        cpp_namespace: torch_xla
        supported:
          - halve
    """
    seen: dict[tuple[str, str], Listing] = {}
    for listing in file.references:
        first = seen.setdefault((listing.name, "supported" if listing.key in FORWARD_LISTS else listing.key), listing)
        if first is listing:
            continue
        message = f"{quote(listing.name)} is already listed under `{first.key}`. Keep one."
        report = Report(listing.location, message, ((first.location, "The first."),))
        document = file.document
        row = document.line_of(listing.location.span.start)
        line = document.line_span(row)
        if first.key == listing.key and line.of(document.text).split() == ["-", listing.name]:
            with_line_end = Span(document.line_span(row - 1).end, line.end)
            report = report.fixed_by("Remove the repeat", (file.at(with_line_end), ""), safe=True)
        yield report


@rule("conflicting-lists", ERROR)
def conflicting_lists(file: BackendFile, project: Project) -> Reports:
    """An operator, with its in-place and out variants, goes either under `autograd` or under `supported` and
    `full_codegen`.

    Given:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve
          autogen: halve.out
    Bad:
        backend: XLA
        cpp_namespace: torch_xla
        supported:
          - halve.out
        autograd:
          - halve
    Good:
        backend: XLA
        cpp_namespace: torch_xla
        autograd:
          - halve
          - halve.out
    """
    operators = project.operators
    if file.dialect is NPU or "autograd" not in file.values:
        return

    def group_of(name: str) -> Family | str:
        operator = operators.find(name) if operators else None
        family = operators.family_of(operator) if operators and operator else None
        return family if family and family.is_group else name

    forward = {group_of(each.name): each for each in reversed(file.references) if each.key in FORWARD_LISTS}
    for listing in file.references:
        if listing.key == "autograd" and (other := forward.pop(group_of(listing.name), None)):
            clash = "It is also" if other.name == listing.name else f"Its variant {quote(other.name)} is"
            message = f"{quote(listing.name)} cannot be listed under `autograd`. {clash} under `{other.key}`; keep all variants in one of the two."
            yield Report(listing.location, message, ((other.location, f"Under `{other.key}`."),))


@rule("composite-loses-autograd", HINT)
def composite_loses_autograd(file: BackendFile, project: Project) -> Reports:
    """A CompositeImplicitAutograd operator has no formula: autograd follows the operators that it calls. A backend's
    own kernel replaces those calls, and so has no gradient unless it is listed under `autograd`.

    Given:
        - func: halve(Tensor self) -> Tensor
    Bad:
        backend: XLA
        cpp_namespace: torch_xla
        supported:
          - halve
    Good:
        backend: XLA
        cpp_namespace: torch_xla
        autograd:
          - halve
    """
    operators = project.operators
    # The generator for NPU moves such operators to `autograd` by itself.
    if operators is None or file.dialect is NPU:
        return
    reported = {each.name for each in file.references if each.key == "autograd"}
    for listing in file.references:
        operator = operators.find(listing.name) if listing.key in FORWARD_LISTS else None
        if operator is None or not operator.is_implicit or not _can_have_gradient(operator) or listing.name in reported:
            continue
        reported.add(listing.name)
        # With other kernels beside the composite one it may have a formula, which only derivatives.yaml can tell.
        if not operator.is_only_composite:
            derivatives = next(iter(project.files_of(DerivativeFile)), None)
            # Where PyTorch's own CPU kernel goes without a gradient, the backend loses nothing.
            if (
                derivatives is None
                or "CPU" in operator.dispatch_keys
                or derivative_of(operator, derivatives.by_base, operators)
            ):
                continue
        message = (
            f"{quote(listing.name)} is {IMPLICIT} and has no derivative, so autograd cannot see through this kernel. "
            "If it needs a gradient, list it under `autograd`, or leave it out to keep the decomposition."
        )
        yield Report(listing.location, message, ((operator.at_name(), "The composite operator."),))


def _can_have_gradient(operator: Operator) -> bool:
    schema = operator.schema
    returns_tensor = any(each.type.base == "Tensor" for each in schema.returns)
    return returns_tensor and schema.takes("Tensor") and operator.kind is not Kind.OUT


@rule("unused-symint", HINT)
def unused_symint(file: BackendFile, project: Project) -> Reports:
    """`symint` makes a backend's kernel take `SymInt` instead of `int`. It does nothing for an operator that the backend
    has no kernel for.

    Given:
        - func: stretch(Tensor self, SymInt[] size) -> Tensor
          dispatch:
            CPU: stretch
          autogen: stretch.out
    Bad:
        backend: XLA
        cpp_namespace: torch_xla
        symint:
          - stretch
    Good:
        backend: XLA
        cpp_namespace: torch_xla
        supported:
          - stretch
        symint:
          - stretch
    """
    operators = project.operators
    # Most of NPU's kernels are listed in another repository, and merged in at build time.
    if operators is None or file.dialect is NPU or "symint" not in file.values:
        return
    listed = {each.name for each in file.references if each.key not in MODIFIER_LISTS}
    # A misspelt key or name may be the missing listing, and has its own error.
    is_valid = not _unknown_keys(file) and all(map(operators.find, listed))
    for listing in file.references:
        operator = operators.find(listing.name) if listing.key == "symint" else None
        if operator and listing.name not in listed and is_valid:
            message = f"No other list gives {quote(listing.name)} a kernel, so this has no effect. Remove it, or add it to `supported`."
            yield Report(listing.location, message)


@rule("backend-kernel", ERROR)
def symint_without_symint(file: BackendFile, project: Project) -> Reports:
    if project.operators is None or file.dialect is NPU:
        return
    places = {each.name: each.location for each in file.references if each.key == "symint"}
    for listing, operator, is_symint in members_under((*FORWARD_LISTS, "autograd"), file, project.operators):
        schema = operator.schema
        has_symint = "SymInt" in schema.text if file.release.symint_returns_count else schema.takes("SymInt")
        if is_symint and not has_symint:
            message = f"{quote(listing.name)} takes no `SymInt`, so it can have no `_symint` kernel. Remove it here."
            yield Report(places[listing.name], message, ((operator.at_name(), "The operator."),))


FILE: Checks[[BackendFile, Project]] = Checks(
    operators_not_found,
    missing_backend_key,
    unknown_backend_key,
    wrong_type_in_backend,
    unknown_node_property,
    invalid_backend,
    unknown_operator,
    duplicate_listing,
    conflicting_lists,
    composite_loses_autograd,
    unused_symint,
    symint_without_symint,
    lazy_rules.kernel_cannot_be_generated,
    lazy_rules.node_cannot_be_generated,
    lazy_rules.nodes_without_kernels,
    lazy_rules.missing_shape_declaration,
)


class BackendChecker(FileChecker):
    checks = (PROBLEMS, FILE)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file = snapshot.file(BackendFile)
        if file is None or not snapshot.project.is_modern:
            return []
        results = PROBLEMS.run(file) + (FILE.run(file, snapshot.project) if file.root else [])
        # Its own schemas get the rules for one entry. The keys beside them are the vendor's, so only the schema counts.
        checker = EntryChecker(file.release, self.shortcuts)
        return results + [
            result
            for entry in file.definitions
            if entry.func
            for result in checker.check(entry)[0]
            if result.check.breaks is Breaks.SCHEMA
            or (result.severity is not ERROR and result.check not in lists.ENTRY)
        ]
