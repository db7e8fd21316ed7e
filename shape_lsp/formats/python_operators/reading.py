"""From the calls of `torch.library` that a module makes to its declarations and registrations."""

from __future__ import annotations

import ast
import re
from collections.abc import Hashable, Iterator
from pathlib import Path

from shape_lsp.formats.python_operators import keys, library_names, registered
from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator, Event
from shape_lsp.formats.python_operators.evaluation.operations import items_of
from shape_lsp.formats.python_operators.evaluation.torch_library import FUNCTION_PARAMETERS
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.inference.schemas import inferred_schema
from shape_lsp.formats.python_operators.modules import module_at
from shape_lsp.formats.python_operators.operator_names import Name, name_in, operator_argument
from shape_lsp.formats.python_operators.places import Places
from shape_lsp.formats.python_operators.registered import Inference, LibraryCall, PythonDeclaration, PythonRegistration
from shape_lsp.formats.python_operators.texts import Text, as_text, joined, known_text
from shape_lsp.formats.python_operators.uses import uses_in
from shape_lsp.formats.python_operators.values import NONE, UNKNOWN_VALUE, CustomOp, Function, Operators, Value
from shape_lsp.limits import MAX_SCHEMA_LENGTH
from shape_lsp.model.custom_operators import UNKNOWN, Library, is_known
from shape_lsp.model.symbols import ATEN, OperatorId
from shape_lsp.syntax.problem import Fault, Problem
from shape_lsp.syntax.python import may_be_newer_python, syntax_problem
from shape_lsp.syntax.schema.jit import parse_jit_schema
from shape_lsp.syntax.schema.parser import too_long
from shape_lsp.text import Location
from shape_lsp.workspace.sources import Sources

_DEFINING = ("custom_op", "triton_op", "define", "define(lib)", "Library.define")
_KINDS = {
    **dict.fromkeys(
        ("custom_op", "triton_op", "define(lib)", "impl", "impl(lib)", "register_kernel"), registered.KERNEL
    ),
    **dict.fromkeys(("register_fake", "impl_abstract", "_register_fake"), registered.FAKE),
    "register_autograd": registered.BACKWARD,
    "register_meta": registered.META_FUNCTION,
    "register_decomposition": registered.DECOMPOSITION,
    "register_vmap": registered.VMAP,
    "register_autocast": registered.AUTOCAST,
    "register_torch_dispatch": registered.TORCH_DISPATCH,
}
_ANY_OPERATOR = OperatorId(UNKNOWN, UNKNOWN, "")


def read(sources: Sources, path: Path) -> PythonFile | None:
    """For `Sources.remembered`."""
    module = sources.remembered(module_at, path)
    if module is None:
        return None
    file = PythonFile(module.document, module)
    evaluator = Evaluator(sources)
    file.scope = evaluator.read(module)
    reader = _Reader(file, evaluator)
    for event in evaluator.events:
        reader.add(event)
    file.not_understood += evaluator.has_stray_fake
    file.uses = uses_in(evaluator, module)
    if module.error and not may_be_newer_python(module.document, module.error):
        file.problems.append(syntax_problem(module.document, module.error))
    if evaluator.gave_up_at:
        line = module.document.line_span(evaluator.gave_up_at.lineno - 1)
        message = "This code is too long or too deep to follow, so its operators are not all checked. Split it up."
        file.problems.append(Problem(Fault.LIMIT, line, message))
    if module.error or evaluator.gave_up or evaluator.gave_up_at:
        file.not_understood += 1
        may_define = re.search(r"define|custom_op|triton_op", module.document.text)
        if may_define or library_names.imported_names(sources, path):
            file.hidden.append(_ANY_OPERATOR)
    return file


class _Reader:
    def __init__(self, file: PythonFile, evaluator: Evaluator) -> None:
        self.file = file
        self.evaluator = evaluator
        self._temporary = {each.receiver for each in evaluator.events if each.name == "Library._destroy"}
        self._temporary |= {each.result for each in evaluator.events if each.name == "_scoped_library"}

    def add(self, event: Event) -> None:
        file = self.file
        places = Places(event, file.module, self.evaluator)
        call = places.call(len(file.calls))
        if call.name == "unfollowed":
            qualified = as_text(call.library.namespace if call.library else call.value("qualname") or UNKNOWN_VALUE)
            namespace = qualified.value.partition("::")[0]
            if not (call.library and known_text(call.library.kind) == "IMPL"):
                self._hide(OperatorId(namespace, UNKNOWN, ""))
            return
        if not self._belongs_here(event, call):
            return
        file.calls.append(call)
        if call.name == "Library":
            self._add_library(call, event)
        if call.name in _DEFINING:
            self._define(call, places, event)
        if kind := _KINDS.get(call.name.rpartition(".")[2]):
            self._register(kind, call, places)

    def _belongs_here(self, event: Event, call: LibraryCall) -> bool:
        """False for what another module's function does whoever calls it. That module reports it."""
        if event.function is None or event.function.module is self.file.module:
            return True
        argument = operator_argument(call) or call.arguments.get("ns")
        value = argument.value if argument else None
        if not isinstance(value, Text) or not value.is_known:
            return True
        spelling = value if call.name == "Library" else name_in(call, value).spelling
        return any(each.module is not event.function.module for each in spelling.pieces)

    def _guard(self, call: LibraryCall) -> Hashable | None:
        """Equal for two calls only if both take effect together. Its number sets a call apart from all others."""
        guard = call.guard
        # A wrapper's conditions may depend on its arguments, and a function's library may be a temporary one.
        is_unsure = (guard.conditions and not call.is_direct) or (guard.may_never_run and call.library)
        is_apart = is_unsure or guard.is_caught or guard.is_tested or call.library in self._temporary
        return call.order if is_apart else guard.conditions or None

    def _hide(self, id_: OperatorId) -> None:
        self.file.not_understood += 1
        self.file.hidden.append(id_)

    def _add_library(self, call: LibraryCall, event: Event) -> None:
        namespace, kind = known_text(call.value("ns")), call.arguments.get("kind")
        if namespace and kind and known_text(kind.value) == "DEF" and not call.guard.is_caught:
            is_literal = isinstance(kind.node, ast.Constant)
            quote = kind.location.span.of(self.file.document.text)[-1:]
            as_fragment = (kind.location, f"{quote}FRAGMENT{quote}") if is_literal else None
            # One that a function holds may be gone before the next is made.
            guard = call.order if event.function or event.result in self._temporary else self._guard(call)
            self.file.libraries.append(Library(namespace, call.arguments["ns"].location, (), guard, as_fragment))
        function = event.function.node if event.function else None
        self.file.library_statements.append(
            (call, event.statement, function if isinstance(function, ast.FunctionDef) else None)
        )

    def _define(self, call: LibraryCall, places: Places, event: Event) -> None:
        argument = operator_argument(call)
        name = name_in(call, as_text(argument.value if argument else UNKNOWN_VALUE))
        if name.from_parameter and not name.is_known:
            # Those who call a function are followed. Those who call a method often cannot be.
            if event.entry and event.entry.scope.is_class and is_known(name.id.namespace):
                self._hide(name.id)
            return
        location = places.of_name(name.spelling, prefers_literal=True)
        written = call.value("schema") if call.name in ("custom_op", "triton_op", "define") else name.rest
        inference = self._inference(call, written, places)
        text = None if inference or written is None else joined([name.spelling, written])
        if isinstance(written, Text) and text and len(written.value) > max(MAX_SCHEMA_LENGTH, len(text.value)):
            # It is too long even to be joined with its name.
            self.file.problems += [each._replace(span=location.span) for each in too_long(written.value).problems]
        string = text.string_in(location) if text and text.is_known else None
        if inference:
            rest = inference.function and inferred_schema(inference, self.evaluator)
            value = name.spelling.value + rest if rest else None
        else:
            value = string.value if string else None
        schema = parse_jit_schema(value if value and name.is_known else name.spelling.value)
        declaration = PythonDeclaration(name.id, schema, location, call, name.spelling, string, inference)
        declaration.has_known_text = value is not None and name.is_known
        declaration.guard = self._guard(call)
        if name.is_known and not self.file.admits(declaration):
            return
        self.file.definitions.append(declaration)
        if not name.is_known:
            self._hide(name.id._replace(name=name.id.name or UNKNOWN))
        elif not name.is_valid:  # It has its own finding, and the name that was meant is anyone's guess.
            self.file.hidden.append(
                OperatorId(name.id.namespace if name.id.namespace.isidentifier() else UNKNOWN, UNKNOWN, "")
            )
        else:
            self.file.declarations.append(declaration)
            self.file.not_understood += value is None

    def _inference(self, call: LibraryCall, written: Value | None, places: Places) -> Inference | None:
        if call.name in ("custom_op", "triton_op") and written in (None, NONE):
            function, arguments = call.value("fn"), call.arguments
        elif isinstance(written, Text) and len(written.pieces) == 1 and (given := written.pieces[0].inferred_from):
            arguments = {name: places.argument(each) for name, each in given.items()}
            function = arguments["prototype_function"].value if "prototype_function" in arguments else None
        else:
            return None
        known = function if isinstance(function, Function) else None
        return Inference(known, arguments.get("mutates_args"), arguments.get("tags"))

    def _register(self, kind: str, call: LibraryCall, places: Places) -> None:
        function = next(filter(None, map(call.value, FUNCTION_PARAMETERS)), UNKNOWN_VALUE)
        attached = [(kind, key, function) for key in (keys.keys_of(call) if kind == registered.KERNEL else [""])]
        if (setup := call.value("setup_context")) and setup != NONE:
            attached.append((registered.SETUP_CONTEXT, "", setup))
        argument = operator_argument(call)
        for operator in _operators(argument.value if argument else call.receiver, kind, set()):
            if isinstance(operator, Operators):
                name = None
                id_ = operator.id
            else:
                name = name_in(call, as_text(operator.name if isinstance(operator, CustomOp) else operator))
                id_ = name.id
            if id_.namespace == ATEN and kind in (registered.META_FUNCTION, registered.DECOMPOSITION):
                continue  # Those are a format of their own.
            if not id_.name or not is_known(id_.text) or (name and not name.is_valid):
                is_unknown = not (name and (name.from_parameter or name.is_known))
                self.file.not_understood += is_unknown and call.name not in _DEFINING
                self.file.has_unknown_kernels |= is_unknown and kind == registered.KERNEL
                continue
            spelling = name.spelling if name and isinstance(operator, Text) else None
            if spelling:
                location = places.of_name(spelling, prefers_literal=call.name in _DEFINING)
            else:
                location = argument.location if argument else call.location
            for each_kind, key, given in attached:
                registration = PythonRegistration(id_, location, each_kind, call, given, spelling)
                registration.dispatch_key = key
                # `register_kernel` is meant to take the place of a `custom_op`'s own function.
                registration.guard = call.order if registration.is_definition else self._guard(call)
                registration.is_for_packet = isinstance(operator, Operators) and len(operator.names) == 2
                registration.namespace_location = self._namespace_location(name)
                if self.file.admits(registration):
                    self.file.registrations.append(registration)

    def _namespace_location(self, name: Name | None) -> Location | None:
        pieces = name.namespace.pieces if name else ()
        place = pieces[0].location if len(pieces) == 1 else None
        return place if place and place.document is self.file.document else None


def _operators(value: Value | None, kind: str, seen: set[int]) -> Iterator[Value]:
    """The tables take lists of operators too. Each list is read once, as lists of lists can double it without end."""
    items = items_of(value) if value and kind in (registered.META_FUNCTION, registered.DECOMPOSITION) else None
    if items is None:
        yield value or UNKNOWN_VALUE
    elif id(value) not in seen:
        seen.add(id(value))
        for each in items:
            yield from _operators(each, kind, seen)
