"""The checked-in headers of AOTInductor's C shim must be what the generator would write."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import zip_longest

from shape_lsp.model.aoti_shim import ALWAYS_COMPARED, ATEN_SHIM, DEVICES, Header, c_name, c_parameters
from shape_lsp.model.entry import EXPLICIT, IMPLICIT, NON_FUNCTIONAL, Entry
from shape_lsp.model.families import NameGroup, Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.text import Span
from shape_lsp.workspace.generators import Generators

_UPDATE = "run `python torchgen/gen.py --update-aoti-c-shim`"


@rule("stale-aoti-shim", ERROR)
def stale_aoti_shim(group: NameGroup, generators: Generators) -> Reports:
    """An operator of `torchgen/aoti/fallback_ops.py` no longer fits the checked-in header of AOTInductor's C shim.

    Compiled models call these C functions, so even a defaulted argument is a break. In the examples, c_shim_cpu.h
    declares `aoti_torch_cpu_halve(AtenTensorHandle self, AtenTensorHandle* ret0)`.

    Bad:
        - func: halve(Tensor self, bool exact=False) -> Tensor
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    for operator in group.operators:
        for header in generators.shim_headers:
            is_listed = (
                c_name(operator.name) in header.declared if header.listed is None else operator.name in header.listed
            )
            if is_listed and (report := _difference(operator, group, header)):
                yield report._replace(accepted=header.device not in ALWAYS_COMPARED)
                break


def _has_kernel(operator: Operator, group: NameGroup, device: str) -> bool:
    delegates = [each for each in group.operators if each.name == operator.entry.delegate]
    has_own = any(DEVICES[device] in each.dispatch_keys for each in (operator, *delegates))
    return has_own or device == ATEN_SHIM or not operator.dispatch_keys.isdisjoint((EXPLICIT, NON_FUNCTIONAL, IMPLICIT))


def _difference(operator: Operator, group: NameGroup, header: Header) -> Report | None:
    name, file_name = c_name(operator.name), f"c_shim_{header.device}.h"
    if header.listed is None and f"{name}_v2" in header.declared:
        return None  # Only the list says what each version leaves out.
    versions = {1: [], **(header.listed or {}).get(operator.name, {})}
    is_exported = _has_kernel(operator, group, header.device) and c_parameters(operator.schema, set()) is not None
    left_out: set[str] = set()
    for version in sorted(versions, reverse=True):
        declared = header.declared.get(name if version == 1 else f"{name}_v{version}")
        related = ((declared.location, "The checked-in declaration."),) if declared else ()
        if is_exported != bool(declared):
            if header.device not in ALWAYS_COMPARED:
                return None  # Its kernels may be registered from another repository.
            state = "is missing from" if is_exported else "has lost the kernel or the types for its function in"
            message = f"{quote(operator.name)} {state} AOTInductor's {file_name}. If that is meant, {_UPDATE}."
            return Report(operator.at_name(), message, related)
        wanted = c_parameters(operator.schema, left_out) or []
        for new, old in zip_longest(wanted, declared.parameters) if declared else ():
            if new is None or new[0] != old:
                message = (
                    f"This changes the C function of {quote(operator.name)} that compiled models call: AOTInductor's "
                    f"{file_name} has {quote(old) if old else 'nothing'} where {quote(new[0]) if new else 'nothing'} "
                    f"would be. Keep the signature, or add a version in torchgen/aoti/fallback_ops.py and {_UPDATE}."
                )
                return Report(operator.at(new[1].span) if new else operator.at_name(), message, related)
        left_out.update(versions[version])
    return None


@rule("stale-aoti-shim", ERROR)
def shim_of_nothing(file: OperatorFile, by_root: Mapping[str, list[Entry]], generators: Generators) -> Reports:
    """The operator was removed or renamed, so there is no entry to report on."""
    declared = {
        name: header.declared[c_name(name)]
        for header in generators.shim_headers
        if header.device in ALWAYS_COMPARED
        for name in header.listed or ()
        if c_name(name) in header.declared
    }
    for name, function in declared.items():
        entries = by_root.get(file.root_of(OperatorName(name)), [])
        if not any(_defines(entry, name) for entry in entries):
            message = (
                f"There is no operator {quote(name)}, but AOTInductor's {function.location.document.path.name} "
                f"exports it. Bring it back, or take it out of torchgen/aoti/fallback_ops.py and {_UPDATE}."
            )
            place = entries[0].at_name() if entries else file.at(Span(0, 0))
            yield Report(place, message, ((function.location, "The checked-in declaration."),))


def _defines(entry: Entry, name: str) -> bool:
    return bool(entry.schema and entry.schema.name.text == name) or any(word.text == name for word in entry.autogen)
