"""`structured_delegate`: the entries that take their kernels from a structured out variant."""

from __future__ import annotations

from itertools import islice

from shape_lsp.formats.native_functions.rules.edits import set_key
from shape_lsp.formats.native_functions.rules.families import others
from shape_lsp.formats.native_functions.rules.links import OtherEntries
from shape_lsp.model.entry import Entry
from shape_lsp.model.families import Family
from shape_lsp.rules.rule import ERROR, Breaks, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind, OperatorName
from shape_lsp.syntax.spelling import closest

#: Each takes milliseconds, and a file with more unknown delegates has another problem than spelling.
_MAX_SUGGESTIONS = 50
DELEGATE = "structured_delegate"


@rule("delegate-with-kernel", ERROR, keys=(DELEGATE,), breaks=Breaks.ENTRY)
def delegate_with_kernel(entry: Entry) -> Reports:
    """A delegating entry gets its CPU, CUDA and other structured kernels from the out variant.

    Bad:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
          dispatch:
            CPU: halve_cpu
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
    clashing = entry.dispatch_keys & entry.release.structured_keys
    keys = [kernel.key for kernel in entry.kernels if kernel.key.text in clashing] if clashing else []
    if keys and entry.delegate is not None and not (entry.schema and entry.schema.outs):
        message = f"The {', '.join(key.text for key in keys)} kernel comes from {quote(entry.delegate)}. Remove it here, or stop delegating."
        related = [(entry.at_value(DELEGATE), "The delegate.")] + [(entry.at(key), "This one too.") for key in keys[1:]]
        yield Report(entry.at(keys[0]), message, tuple(related))


@rule("unknown-delegate", ERROR, breaks=Breaks.ENTRY)
def unknown_delegate(entry: Entry, rest: OtherEntries) -> Reports:
    """`structured_delegate` names an entry of the file that has `structured: True`.

    Bad:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.otu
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
    name = entry.delegate
    if name is None:
        return
    # Of two entries with one name, torchgen sees only the later, even if the earlier is the structured one.
    near = reversed(rest.near(OperatorName(name)))
    target = next((each for each in near if each.schema and each.schema.name.text == name), None)
    if target.is_structured if target else rest.may_be_broken(OperatorName(name)):
        return
    delegating = rest.unresolved_delegates()[name]
    if entry is not delegating[0]:
        return
    related = [(each.at_value(DELEGATE), "This delegates to it too.") for each in delegating[1:]]
    may_search = name in islice(rest.unresolved_delegates(), _MAX_SUGGESTIONS)
    # An out variant of another signature is not at fault if this entry has its own.
    own = _own_out(entry, rest.structured()) if may_search else None
    if target and target.schema and target.schema.outs and not own:
        message = f"{quote(name)} is not structured. Give it `structured: True`, or stop delegating to it."
        related.append((target.at_key("structured"), "The out variant."))
        is_own = _own_out(entry, {name: target})
        fix = set_key(target, "structured", "True", safe=False) if is_own else None
    else:
        structured = rest.structured()
        meant = own or (closest(name, structured) if may_search else None)
        if meant and any(each.schema and each.schema.name.text == meant for each in delegating):
            message = f"This out variant has lost its overload name. Write {quote(name)}, as its delegates do."
            related.append((entry.at_value(DELEGATE), "This delegates to it."))
            yield Report(structured[meant].at_name(), message, tuple(related)).replaced_by(name, safe=False)
            return
        advice = f"Did you mean {quote(meant)}?" if meant else "Add that out variant with `structured: True`."
        problem = f"{quote(name)} is not a structured out variant." if target else f"There is no entry {quote(name)}."
        message = f"{problem} {advice}"
        related += [(structured[meant].at_name(), "The closest structured entry.")] if meant else []
        fix = set_key(entry, DELEGATE, own, safe=False) if own else None
    yield Report(entry.at_value(DELEGATE), message, tuple(related), fix=fix)


@rule("delegate-mismatch", ERROR, breaks=Breaks.ENTRY)
def misspelt_variant(entry: Entry, rest: OtherEntries) -> Reports:
    """A functional entry that delegates to an out variant of another name, which then lacks its own functional."""
    schema, delegate = entry.schema, entry.delegate
    if not (delegate and schema and schema.kind is Kind.FUNCTIONAL) or delegate.startswith(f"{schema.name.base}."):
        return
    name = OperatorName(delegate)
    for family in () if rest.may_be_broken(name) else rest.families(name):
        out = next((each for each in family.written if each.name == name.text and each.entry.is_structured), None)
        is_alone = family.base and all(each.kind is not Kind.FUNCTIONAL for each in family.written)
        if out and is_alone and schema.signature()._replace(base=name.base) == family.signature:
            meant = name.base + schema.name.text[len(schema.name.name) :]
            message = f"This delegates to {quote(out.name)}, so it has that operator's name. Write {quote(meant)}."
            report = Report(entry.at_name(), message, ((out.at_name(), "The out variant."),))
            yield report.replaced_by(meant, safe=False)


def _own_out(entry: Entry, structured: dict[str, Entry]) -> str | None:
    signature = entry.schema and entry.schema.signature()
    return next((name for name, out in structured.items() if out.schema and out.schema.signature() == signature), None)


@rule("delegate-mismatch", ERROR)
def delegate_mismatch(family: Family) -> Reports:
    """Either the out variant is structured and every other variant delegates to exactly it, or none does. Without an
    out variant of its own signature the generator does not check a functional entry, which makes it a warning.

    Bad:
        - func: halve(Tensor self) -> Tensor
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
    out = family.members.get(Kind.OUT)
    if not (out and family.is_group):
        return
    for member in family.members.values():
        delegate = None if member.is_generated else member.entry.delegate
        if member is out or member.kind is Kind.MUTABLE or delegate == (out.name if out.is_structured else None):
            continue
        related = ((out.entry.at_key("structured") if out.is_structured else out.at_name(), "The out variant."),)
        if member.is_generated:
            message = f"A structured operator has no generated variants. Write {quote(member.name)} out, with {quote(f'{DELEGATE}: {out.name}')}."
        elif out.is_structured:
            message = f"The out variant is structured, so this variant must delegate to it. Write {quote(f'{DELEGATE}: {out.name}')}."
        else:
            message = f"The out variant, {quote(out.name)}, is not structured. Make it so and delegate to it, or stop delegating."
        yield Report(
            member.at_name() if member.is_generated else member.entry.at_value(DELEGATE),
            message,
            related + others(family, member),
            fix=set_key(member.entry, DELEGATE, out.name, safe=False)
            if out.is_structured and not member.is_generated
            else None,
        )
        return


@rule("delegate-mismatch", ERROR)
def foreign_delegate(family: Family) -> Reports:
    member = family.members.get(Kind.FUNCTIONAL)
    if member is None or family.is_group or not member.entry.delegate:
        return
    # If the delegate is a namesake, `variant-drift` shows the difference.
    if all(each.name != member.entry.delegate for each in family.name_group.operators):
        message = f"{quote(member.entry.delegate)} has another signature, so no kernel is generated for this entry. Delegate to its own out variant."
        yield Report(member.entry.at_value(DELEGATE), message, accepted=True)
