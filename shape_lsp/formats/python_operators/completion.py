"""Completion after `torch.ops.`, of a call's keywords, and in the strings that `torch.library` is given."""

from __future__ import annotations

import re

from shape_lsp.formats.custom_registrations.completion import extended_over, namespaces_in, schemas_in
from shape_lsp.formats.custom_schemas.completion import complete_schema
from shape_lsp.formats.python_operators.evaluation import torch_library
from shape_lsp.formats.python_operators.half_typed import may_lead_to, meaning_at, parsable
from shape_lsp.formats.python_operators.keys import KEYS_OF_DEVICES
from shape_lsp.formats.python_operators.operator_names import OPERATOR_PARAMETERS, WITH_LIBRARY
from shape_lsp.formats.python_operators.texts import as_text
from shape_lsp.formats.python_operators.values import External, LibraryObject, Method, Operators
from shape_lsp.model.completion import Completion
from shape_lsp.model.custom_operators import UNKNOWN
from shape_lsp.model.symbols import ATEN, OperatorId
from shape_lsp.syntax.python_cursor import OpenCall, OpenString, name_before, typed_before
from shape_lsp.syntax.schema.jit import parse_jit_schema
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.text import Span
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot

#: ATen has thousands. The editor asks again as the typing goes on.
_MAX_OPERATORS = 300
_NAMING_CALLEE = r"(?i)impl|regist|fake|abstract|defin|_op$"
_DEFINING = ("custom_op", "triton_op", "define")


def completions(snapshot: Snapshot, offset: int) -> list[Completion]:
    text = snapshot.document.text
    call, string, is_in_comment, _ = typed_before(text, offset)
    if is_in_comment or string:
        return _in_string(snapshot, call, string, offset) if call and string else []
    owner, dot, begun = name_before(text, offset).rpartition(".")
    span = extended_over(text, Span(offset - len(begun), offset), r"\w*")
    if dot:
        found = _operators_named(snapshot, owner, offset)
        return _members(*found, begun, span) if found else []
    if call and call.current == begun and (called := operator_call_at(snapshot, offset)):
        return _keywords(*called, extended_over(text, span, "=?"))
    return []


def is_typing_operator(snapshot: Snapshot, offset: int) -> bool:
    """Whether the project's operators may bear on what is being typed. It goes by the text alone."""
    call, string, *_ = typed_before(snapshot.document.text, offset)
    if call and string and re.search(_NAMING_CALLEE, call.callee):
        return True
    names = (name_before(snapshot.document.text, offset).rpartition(".")[0], call.callee if call else "")
    return any(may_lead_to(snapshot, each, {"ops"}) for each in names if each)


def operator_call_at(snapshot: Snapshot, offset: int) -> tuple[OpenCall, list[Schema]] | None:
    """The call through `torch.ops` that the cursor is in, and the overloads that it may mean."""
    call = typed_before(snapshot.document.text, offset).call
    found = call and _operators_named(snapshot, call.callee, offset)
    if not (call and found and len(found[1].names) > 1):
        return None
    project, operators = found
    id_, is_packet = operators.id, len(operators.names) == 2
    if id_.namespace == ATEN:
        file = project.modern_operators
        schemas = [each.schema for each in file.declarations_named(id_.name)] if file else []
    else:
        declarations = project.custom_operators.overloads(id_.namespace, id_.name)
        texts = dict.fromkeys(each.id.text + each.schema.after_name for each in declarations if each.schema.is_complete)
        schemas = [parse_jit_schema(each) for each in texts]
    schemas = [each for each in schemas if is_packet or each.name.overload == id_.overload]
    return (call, schemas) if schemas else None


def _operators_named(snapshot: Snapshot, name: str, offset: int) -> tuple[Project, Operators] | None:
    """With the project as it would be if the file parsed, so that the file's own operators are in it."""
    if not name or not may_lead_to(snapshot, name, {"ops"}):
        return None
    whole = parsable(snapshot, offset)
    meaning = meaning_at(whole, name, offset)
    return (whole.project, meaning) if isinstance(meaning, Operators) else None


def _members(project: Project, owner: Operators, begun: str, span: Span) -> list[Completion]:
    if not owner.names:
        return [Completion(each, span, each, "namespace") for each in namespaces_in(project)]
    schemas: dict[str, str] = {}
    for text, schema in schemas_in(project, owner.names[0]).items():
        id_ = OperatorId.parse(text)
        if len(owner.names) == 1:
            schemas.setdefault(id_.name, schema)
        elif owner.names[1:] == (id_.name,):
            schemas[id_.overload or "default"] = schema
    return _operators(schemas, begun, span)


def _operators(schemas: dict[str, str], begun: str, span: Span) -> list[Completion]:
    names = list(schemas)
    if len(names) > _MAX_OPERATORS:
        names = [each for each in names if begun in each]
        names.sort(key=lambda each: (not each.startswith(begun), each.startswith("_"), each))
    return [Completion(each, span, each, "operator", schemas[each]) for each in names[:_MAX_OPERATORS]]


def _keywords(call: OpenCall, schemas: list[Schema], span: Span) -> list[Completion]:
    """Those that are still free, in the overloads that have the ones which are written."""
    earlier = call.keywords[:-1]
    free: dict[str, str] = {}
    for schema in schemas:
        if {"", *(each.name for each in schema.arguments)}.issuperset(earlier):
            for each in schema.arguments[earlier.count("") :]:
                if each.name not in earlier:
                    free.setdefault(f"{each.name}=", each.span.of(schema.text))
    return [Completion(each, span, each, "argument", detail) for each, detail in free.items()]


def _in_string(snapshot: Snapshot, call: OpenCall, string: OpenString, offset: int) -> list[Completion]:
    if not (re.search(_NAMING_CALLEE, call.callee) or may_lead_to(snapshot, call.callee, {"library", "custom_op"})):
        return []
    whole = parsable(snapshot, offset)
    function, library = _library_function(whole, call, offset)
    parameter, release = _parameter(function, call), snapshot.project.release
    if parameter == "schema":
        # A word that was begun in an earlier literal cannot be replaced.
        return [each for each in complete_schema(string.typed, offset, release) if each.span.start >= string.start]
    text = snapshot.document.text
    typed = re.fullmatch(r"(?:(?P<namespace>\w+)::)?(?P<name>[\w.]*)", text[string.start : offset])
    if typed is None or typed[0] != string.typed:
        return []
    span = extended_over(text, Span(offset - len(typed["name"]), offset), r"[\w.]*")
    if parameter == "dispatch_key":
        keys = sorted(release.string_dispatch_keys, key=lambda key: (len(key), key))
        return [Completion(each, span, each, "key") for each in keys]
    if parameter in ("types", "device_types", "device_type"):
        return [Completion(each, span, each, "key") for each in KEYS_OF_DEVICES]
    if parameter not in OPERATOR_PARAMETERS:
        return []
    namespace = typed["namespace"]
    if not namespace and function in WITH_LIBRARY:
        namespace = as_text(library.namespace).value if library else UNKNOWN
    if not namespace:
        span = extended_over(text, span, "(?:::)?")
        return [Completion(each, span, f"{each}::", "namespace") for each in namespaces_in(whole.project)]
    return [] if function in _DEFINING else _operators(schemas_in(whole.project, namespace), typed["name"], span)


def _library_function(snapshot: Snapshot, call: OpenCall, offset: int) -> tuple[str | None, LibraryObject | None]:
    """Which of `torch.library` is called, and the library that it is given."""
    match meaning_at(snapshot, call.callee, offset):
        case Method(receiver, name):
            return torch_library.method_named(receiver, name), receiver if isinstance(receiver, LibraryObject) else None
        case External(dotted) if function := torch_library.function_named(dotted):
            first = meaning_at(snapshot, call.arguments[0].strip(), offset)
            if function in ("define", "impl") and isinstance(first, LibraryObject):
                return f"{function}(lib)", first
            return function, None
    # The project's own wrappers of this one mostly keep its name.
    return ("register_fake" if re.search(r"register_fake$|impl_abstract$", call.callee) else None), None


def _parameter(function: str | None, call: OpenCall) -> str | None:
    if function is None:
        return None
    parameters = torch_library.parameters_of(function)
    positional = [each.arg for each in (*parameters.posonlyargs, *parameters.args)]
    return call.keywords[-1] or next(iter(positional[len(call.arguments) - 1 :]), None)
