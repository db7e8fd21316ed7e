"""Structured kernels."""

from __future__ import annotations

import re

from shape_lsp.formats.native_functions.rules.delegates import DELEGATE
from shape_lsp.formats.native_functions.rules.edits import remove_key, set_key
from shape_lsp.formats.native_functions.rules.families import others
from shape_lsp.formats.native_functions.rules.keys import is_in_doubt
from shape_lsp.formats.native_functions.rules.out_arguments import is_written_as_in_cpp
from shape_lsp.formats.native_functions.rules.tensor_options import span_over
from shape_lsp.model.entry import IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL, Entry
from shape_lsp.model.families import Family, Operator
from shape_lsp.model.symbols import without_namespace
from shape_lsp.rules.rule import ERROR, WARNING, Breaks, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind, Schema
from shape_lsp.syntax.yaml.nodes import pairs_of, string_of

_FORBIDDEN_KEYS = frozenset(["Meta", NON_FUNCTIONAL, IMPLICIT, IMPLICIT_NESTED])
#: The types that the generator cannot hand to a structured kernel.
_UNCONVERTIBLE = re.compile(r"Scalar\??\[.*|Scalar\?\?.*|SymInt\[\d*\]\?|Tensor\?\?.*|Tensor\?\[\d*\].+")


@rule("structured-not-out", ERROR, keys=("structured",), breaks=Breaks.ENTRY)
def structured_not_out(entry: Entry, schema: Schema) -> Reports:
    """`structured: True` belongs on the out variant, and `structured_delegate` on the others.

    Bad:
        - func: halve(Tensor self) -> Tensor
          structured: True
    Good:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: halve_out
    """
    # If the schema only fails to be an out variant, that is the mistake, and other rules name it.
    is_meant_as_out = (
        any(result.is_write for result in schema.returns)
        and not schema.name.is_inplace
        and not (schema.self_argument and schema.self_argument.is_write)
    )
    if (
        entry.is_structured
        and schema.kind is not Kind.OUT
        and not is_written_as_in_cpp(schema)
        and not (is_meant_as_out and schema.kind is not Kind.SCRATCH)
        and not (schema.outs and schema.name.is_inplace)
    ):
        message = (
            f"Only an out variant is structured; this one is {schema.kind}. Use `{DELEGATE}` to name its out variant."
        )
        yield Report(
            entry.at_key("structured"),
            message,
            ((entry.at_name(), "The schema."),),
            fix=remove_key(entry, "structured", safe=False),
        )


@rule("structured-not-out", ERROR, keys=(DELEGATE,), breaks=Breaks.ENTRY)
def delegate_on_out(entry: Entry, schema: Schema) -> Reports:
    if entry.delegate is not None and schema.kind is Kind.OUT:
        yield Report(
            entry.at_key(DELEGATE),
            "An out variant does not delegate; the others delegate to it. Write `structured: True` instead.",
            fix=remove_key(entry, DELEGATE, safe=False),
        )


@rule("structured-without-guard", ERROR, keys=("device_guard",))
def structured_without_guard(entry: Entry) -> Reports:
    """Structured kernels and their delegates always set the device guard.

    Bad:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
          device_guard: False
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: halve_out
    Good:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: halve_out
    """
    if entry.flag("device_guard") is False and (entry.is_structured or entry.delegate is not None):
        related = ((entry.at_key("structured" if entry.is_structured else DELEGATE), "This makes it structured."),)
        yield Report(
            entry.at_value("device_guard"),
            "A structured operator cannot turn off the device guard. Remove this line.",
            related,
            fix=remove_key(entry, "device_guard", safe=False),
        )


@rule("needs-structured", ERROR, keys=("structured_inherits", "precomputed", "ufunc_inner_loop"), breaks=Breaks.ENTRY)
def needs_structured(entry: Entry) -> Reports:
    """`structured_inherits`, `precomputed` and `ufunc_inner_loop` describe a structured kernel.

    Bad:
        - func: halve(Tensor self) -> Tensor
          structured_inherits: TensorIteratorBase
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    if entry.is_structured:
        return
    given = {
        "structured_inherits": string_of(entry.values.get("structured_inherits")) is not None,
        "precomputed": entry.is_set("precomputed"),
        "ufunc_inner_loop": entry.ufunc_loops(),
    }
    keys = [key for key, is_given in given.items() if is_given]
    is_delegating_out = entry.delegate is not None and entry.schema and entry.schema.kind is Kind.OUT
    if not keys or is_delegating_out or is_in_doubt(entry, "structured"):
        return
    if entry.schema and entry.schema.outs:
        advice, fix = "Add that, or remove this key.", set_key(entry, "structured", "True", safe=False)
    else:
        advice, fix = "Move it to the structured out variant.", remove_key(entry, keys[0], safe=False)
    involved = [key for key in [*keys[1:], "structured"] if key in entry.values]
    related = tuple((entry.at_key(key), "This is involved too.") for key in involved)
    yield Report(entry.at_key(keys[0]), f"`{keys[0]}` needs `structured: True`. {advice}", related, fix=fix)


@rule("structured-name-qualified", ERROR, keys=(DELEGATE, "structured_inherits"), breaks=Breaks.ENTRY)
def structured_name_qualified(entry: Entry) -> Reports:
    """`structured_delegate` and `structured_inherits` take a name without a namespace.

    Bad:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: aten::halve.out
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: halve_out
    Good:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: halve_out
    """
    if entry.delegate or entry.is_structured:
        for key in (DELEGATE, "structured_inherits"):
            name = string_of(entry.values.get(key)) or ""
            if "::" in name:
                yield Report(
                    entry.at_value(key), f"`{key}` takes no namespace. Write {quote(name.rpartition('::')[2])}."
                ).replaced_by(without_namespace(name), safe=True)


@rule("unsupported-in-structured", ERROR)
def unsupported_in_structured(family: Family) -> Reports:
    """A structured operator has no Meta or composite kernel on its out variant, no manual registration, no mutable variant,
    no tensor options, only plain Tensor outs, and no list of Scalars or optional list of SymInts.

    Bad:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU, Meta: halve_out
    Good:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: halve_out
    """
    out = family.members.get(Kind.OUT)
    if not (out and family.is_group and out.is_structured):
        return
    # The generator meets the unwritable parts only while it writes a structured kernel.
    is_unused = out.dispatch_keys.isdisjoint(family.name_group.release.structured_keys)
    unwritable = [report._replace(accepted=is_unused) for report in _unwritable(family, out)]
    for report in [*_forbidden_kernels(out.entry), *unwritable]:
        yield report._replace(
            related=((out.entry.at_key("structured"), "The out variant is structured."), *report.related)
        )


def _forbidden_kernels(entry: Entry) -> Reports:
    for key in entry.dispatch_keys & _FORBIDDEN_KEYS:
        if key in (IMPLICIT, IMPLICIT_NESTED):
            message = f"A structured operator cannot have a {key} kernel. Remove it."
        else:
            message = f"The {key} kernel of a structured operator is generated. Remove this one."
        yield from (Report(entry.at(kernel.key), message) for kernel in entry.kernels if kernel.key.text == key)


def _unwritable(family: Family, out: Operator) -> Reports:
    for member in family.written:
        if member.entry.flag("manual_kernel_registration"):
            message = "Structured kernels are registered by the generator. Remove this line."
            yield Report(member.entry.at_key("manual_kernel_registration"), message)
        if member.kind is Kind.MUTABLE:
            message = "A structured operator cannot have a variant that writes to other inputs than `self`. Make it unstructured."
            yield Report(member.at_name(), message)
        if member.schema.options:
            message = "A structured operator cannot take the tensor options. Remove them, or make it unstructured."
            yield Report(member.at(span_over(member.schema.options)), message)
    for argument in out.schema.arguments:
        if argument.type.text != "Tensor" and argument in out.schema.outs:
            message = "The outs of a structured operator are plain tensors. Change this, or make it unstructured."
            yield Report(out.at(argument.type_span), message)
        elif argument.type.suffixes and _UNCONVERTIBLE.fullmatch(argument.type.text):
            message = f"A structured kernel cannot take {quote(argument.type.text)}. Use another type, or make it unstructured."
            yield Report(out.at(argument.type_span), message, others(family, out))


@rule("structured-without-kernel", WARNING, keys=("structured",))
def structured_without_kernel(entry: Entry) -> Reports:
    """A structured out variant names no kernel, so the operator runs on no backend.

    Bad:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
    Good:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: halve_out
    """
    is_bare = entry.is_structured and not entry.dispatch_keys and not pairs_of(entry.values.get("dispatch"))
    if is_bare and not is_in_doubt(entry, "dispatch", "ufunc_inner_loop"):
        yield Report(
            entry.at_key("structured"), "This operator has no kernel on any backend. Name one under `dispatch`."
        )
