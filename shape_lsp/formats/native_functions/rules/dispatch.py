"""Dispatch tables and kernel names."""

from __future__ import annotations

import re

from shape_lsp.formats.native_functions.rules.edits import add_key, remove_key
from shape_lsp.formats.native_functions.rules.keys import is_in_doubt
from shape_lsp.formats.native_functions.rules.types import other_releases
from shape_lsp.model.entry import COMPOSITES, EXPLICIT, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL, Entry, Kernel
from shape_lsp.model.families import Family
from shape_lsp.model.symbols import without_namespace
from shape_lsp.rules.rule import ERROR, HINT, WARNING, Breaks, Dialect, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind, Schema
from shape_lsp.syntax.spelling import advise, closest
from shape_lsp.syntax.yaml.nodes import keys_of, pairs_of

_RENAMED_KEYS = {"DefaultBackend": EXPLICIT, "Math": IMPLICIT, "CatchAll": IMPLICIT, "GPU": "CUDA"}
_KERNEL_NAME = re.compile(r"(::)?([A-Za-z_]\w*::)*[A-Za-z_]\w*", re.ASCII)


@rule("invalid-dispatch-line", ERROR, keys=("dispatch",), breaks=Breaks.ENTRY)
def invalid_dispatch_line(entry: Entry) -> Reports:
    """Each line of a dispatch table has dispatch keys before the colon and one kernel name after it.

    Bad:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: [halve_cpu]
    Good:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve_cpu
    """
    table = entry.values.get("dispatch")
    for keys, kernel in pairs_of(table) if len(keys_of(table)) > len(entry.table_lines) else ():
        if keys.type != "str":
            yield Report(entry.at(keys), "Dispatch keys are names joined by commas, without brackets: `CPU, CUDA`.")
        elif kernel.type != "str":
            yield Report(
                entry.at(kernel if kernel.end > kernel.start else keys),
                "One kernel name follows the colon: `CPU: my_kernel`.",
            )


@rule("unknown-dispatch-key", ERROR, keys=("dispatch",), dialect=Dialect.BOTH, breaks=Breaks.ENTRY)
def unknown_dispatch_key(entry: Entry) -> Reports:
    """A dispatch key is misspelt, or is one for which PyTorch generates no registration. The 2019 parser does not check
    keys, so there it is a warning.

    Bad:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            Cuda: halve_cuda
    Good:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CUDA: halve_cuda
    """
    release = entry.release
    for kernel in () if entry.dispatch_keys <= release.dispatch_keys else entry.kernels:
        key = kernel.key.text
        if key in release.dispatch_keys or key == "__line__":
            continue
        parts = re.findall(r"\w+", key)
        meant = None
        if not key:
            keys = ", ".join(re.findall(r"\w+", kernel.key.node.value))
            report = Report(
                entry.at(kernel.key), "This list has a comma too many. Remove it.", accepted=release.is_legacy
            )
            yield report.replaced_by(keys or None, safe=True)
            continue
        if len(parts) > 1 and release.dispatch_keys.issuperset(parts):
            message = f"Dispatch keys are joined by commas. Write `{', '.join(parts)}`."
            meant = ", ".join(parts)
        elif key in release.entry_keys:
            message = f"`{key}` is a key of the entry, not of its dispatch table. Indent it like `dispatch`."
        elif _RENAMED_KEYS.get(key) in release.dispatch_keys:
            message = f"There is no dispatch key `{key}`. Write `{_RENAMED_KEYS[key]}`."
            meant = _RENAMED_KEYS[key]
        elif elsewhere := other_releases(key, "dispatch_keys", release):
            message = f"{release.title} generates nothing for the dispatch key {quote(key)}. {elsewhere}"
        elif key in release.dispatch_key_names:
            message = f"PyTorch generates no registration for {quote(key)}. Remove it, and register that kernel with `TORCH_LIBRARY_IMPL`."
        else:
            message = f"There is no dispatch key {quote(key)}. {advise(key, release.dispatch_keys)}"
            meant = closest(key, release.dispatch_keys - entry.dispatch_keys)
        yield Report(entry.at(kernel.key), message, accepted=release.is_legacy).replaced_by(
            meant, safe=re.findall(r"\w+", (meant or "").lower()) == [part.lower() for part in parts]
        )


@rule("empty-dispatch", HINT, keys=("dispatch",))
def empty_dispatch(entry: Entry) -> Reports:
    """`dispatch: {}` leaves an operator without any kernel. That is right only if Python code registers them.

    Bad:
        - func: halve(Tensor self) -> Tensor
          dispatch: {}
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    table = entry.values.get("dispatch")
    is_empty = table and table.type == "mapping" and not entry.table_lines and not pairs_of(table)
    if table and is_empty and not entry.is_structured and entry.delegate is None:
        yield Report(entry.at(table), "This operator has no C++ kernel. Unless it gets one elsewhere, name it here.")


@rule("repeated-dispatch-key", WARNING, keys=("dispatch",))
def repeated_dispatch_key(entry: Entry) -> Reports:
    """A dispatch key stands in two lists of one table, or a custom operator is given two kernels for one key. The last
    kernel wins.

    Bad:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU, CUDA: halve
            CUDA: halve_cuda
    Good:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve
            CUDA: halve_cuda
    """
    written = sum([keys.value.count(",") + 1 for keys, _ in entry.table_lines])
    if written == len(entry.dispatch_keys) and not entry.is_set("ufunc_inner_loop"):
        return
    seen: dict[str, Kernel] = {}
    for kernel in entry.kernels:
        first = seen.setdefault(kernel.key.text, kernel)
        if first is not kernel:
            message = f"{quote(kernel.key.text)} already has the kernel {quote(first.name.value)}, which this replaces. Keep one."
            yield Report(entry.at(kernel.key), message, ((entry.at(first.key), "The first."),))


@rule("invalid-kernel-name", ERROR, keys=("dispatch",), breaks=Breaks.ENTRY)
def invalid_kernel_name(entry: Entry) -> Reports:
    """A kernel is the bare name of a C++ function, in few namespaces. The generator copies other text into C++, which is a warning.

    Bad:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve_cpu()
    Good:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve_cpu
    """
    for _, kernel in entry.table_lines:
        name = kernel.value
        if name.isidentifier():
            continue
        if name.count("::") > entry.release.max_kernel_namespaces:
            yield Report(entry.at(kernel), "A kernel stands in at most two namespaces. Shorten this name.")
        elif not _KERNEL_NAME.fullmatch(name):
            yield Report(
                entry.at(kernel),
                f"{quote(name)} is not the name of a C++ function. Write only the name.",
                accepted=True,
            )


@rule("dispatch-with-manual-registration", ERROR, keys=("manual_kernel_registration",), breaks=Breaks.ENTRY)
def dispatch_with_manual_registration(entry: Entry) -> Reports:
    """An operator that registers its kernels by hand has no dispatch table.

    Bad:
        - func: halve(Tensor self) -> Tensor
          manual_kernel_registration: True
          dispatch:
            CPU: halve_cpu
    Good:
        - func: halve(Tensor self) -> Tensor
          manual_kernel_registration: True
    """
    if entry.has_table and entry.flag("manual_kernel_registration"):
        message = "Kernels that are registered by hand have no `dispatch` table. Remove one of the two."
        yield Report(
            entry.at_key("manual_kernel_registration"),
            message,
            ((entry.at_key("dispatch"), "The table."),),
            fix=remove_key(entry, "manual_kernel_registration", safe=False),
        )


@rule("redundant-dispatch", ERROR, keys=("dispatch",), breaks=Breaks.ENTRY)
def redundant_dispatch(entry: Entry, schema: Schema) -> Reports:
    """An entry without a table already gets a CompositeImplicitAutograd kernel of its own name. A table with only that
    key is allowed just for a `_symint` kernel or beside a delegate.

    Bad:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CompositeImplicitAutograd: halve
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    if entry.is_implicit and entry.has_table and len(entry.kernels) == len(pairs_of(entry.values["dispatch"])) == 1:
        kernel = entry.kernels[0]
        default = schema.name.name + "_out" * bool(schema.outs)
        if kernel.name.value == default:
            message = "This is what an entry without `dispatch` gets anyway. Remove the table."
        elif entry.delegate is None and "_symint" not in kernel.name.value:
            message = (
                f"A lone {IMPLICIT} kernel has the operator's name. Call it {quote(default)} and remove the table."
            )
        else:
            return
        yield Report(
            entry.at(kernel.name),
            message,
            ((entry.at_key("dispatch"), "The table."),),
            fix=remove_key(entry, "dispatch", safe=kernel.name.value == default),
        )


@rule("conflicting-composites", ERROR, keys=("dispatch",), breaks=Breaks.ENTRY)
def conflicting_composites(entry: Entry) -> Reports:
    """A table has one Composite key. Only the NestedTensor one may join CompositeImplicitAutograd or CompositeExplicitAutograd.

    Bad:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CompositeImplicitAutograd: halve
            CompositeExplicitAutograd: halve
    Good:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutograd: halve
    """
    keys = entry.dispatch_keys & COMPOSITES
    if len(keys) > 1 and not (len(keys) == 2 and IMPLICIT_NESTED in keys and NON_FUNCTIONAL not in keys):
        *earlier, last = [kernel.key for kernel in entry.kernels if kernel.key.text in keys]
        message = f"{' and '.join(sorted(keys))} each stand for every backend. Keep one."
        yield Report(entry.at(last), message, tuple((entry.at(key), "Another Composite key.") for key in earlier))


@rule("factory-without-dispatch", ERROR, breaks=Breaks.ENTRY)
def factory_without_dispatch(entry: Entry, schema: Schema) -> Reports:
    """A factory (`new_*`, `*_like`, or tensor options with no tensor) does not get the default CompositeImplicitAutograd kernel.

    Bad:
        - func: halves_like(Tensor self) -> Tensor
    Good:
        - func: halves_like(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutograd: halves_like
    """
    if entry.is_implicit and not entry.has_table:
        name = schema.name.name
        is_factory = (
            name.startswith("new_") or name.endswith("_like") or (schema.options and not schema.takes("Tensor"))
        )
        if is_factory and not is_in_doubt(entry, "dispatch", "structured", "structured_delegate"):
            kernel = f"{name}_out" if schema.outs else name
            fix = (
                None if "dispatch" in entry.values else add_key(entry, f"dispatch:\n  {EXPLICIT}: {kernel}", safe=False)
            )
            message = f"A factory function gets no default kernel. Add `dispatch:` with {quote(f'{EXPLICIT}: {name}')}."
            yield Report(entry.at_name(), message, fix=fix)


@rule("symint-kernel-without-symint", ERROR)
def symint_kernel_without_symint(entry: Entry, schema: Schema) -> Reports:
    """`_symint` in a kernel's name asks for SymInt parameters, so the schema must have one.

    Bad:
        - func: trim(Tensor self, int count) -> Tensor
          dispatch:
            CPU: trim_symint
    Good:
        - func: trim(Tensor self, SymInt count) -> Tensor
          dispatch:
            CPU: trim_symint
    """
    release = entry.release
    if not ("_symint" in schema.name.name or _in_a_kernel_name("_symint", entry)) or schema.takes("SymInt"):
        return
    if any(each.type.base not in release.types for each in schema.arguments):
        return
    if release.symint_returns_count and any(result.type.base == "SymInt" for result in schema.returns):
        return
    message = (
        "`_symint` marks a kernel that takes SymInt, but no argument is one. Remove it from the name, or use `SymInt`."
    )
    for kernel in entry.kernels:
        is_structured = entry.is_structured and kernel.key.text in release.structured_keys
        if (
            "_symint" in without_namespace(kernel.name.value)
            and not is_structured
            and entry.kernel(kernel.key.text) is kernel
        ):
            yield Report(entry.at(kernel.name), message, ((entry.at_name(), "The schema."),))
    if entry.is_implicit and not entry.has_table and "_symint" in schema.name.name:
        yield Report(entry.at_name(), message)


def _in_a_kernel_name(text: str, entry: Entry) -> bool:
    for _, name in entry.table_lines:  # noqa: SIM110 (a generator for each entry is a hundredth of a check)
        if text in name.value:
            return True
    return False


def _namespace(kernel: Kernel) -> str:
    return kernel.name.value.rpartition("::")[0] or "at"


@rule("kernel-namespace", ERROR)
def kernel_namespace(family: Family) -> Reports:
    """The kernels of an entry share one namespace, at most two deep. For an operator with an out variant the generator
    looks only at that one, so on the others it is a warning.

    Bad:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: mylib::halve_cpu
            CUDA: halve_cuda
    Good:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: mylib::halve_cpu
            CUDA: mylib::halve_cuda
    """
    for member in family.written:
        entry = member.entry
        if not _in_a_kernel_name("::", entry):
            continue
        accepted = family.is_group and member.kind is not Kind.OUT
        kernels = [kernel for kernel in entry.kernels if entry.kernel(kernel.key.text) is kernel]
        namespaces = [_namespace(kernel) for kernel in kernels] + ["at", "at"] * bool(entry.ufunc_loops())
        if deep := next((kernel for kernel in kernels if _namespace(kernel).count("::") > 1), None):
            yield Report(
                entry.at(deep.name), "A kernel stands in at most two namespaces. Shorten this name.", accepted=accepted
            )
        elif len(set(namespaces)) > 1 and (
            full := next((each for each in kernels if _namespace(each) == "at::native"), None)
        ):
            report = Report(
                entry.at(full.name),
                "The generator puts a kernel in `at::native` itself. Remove that prefix.",
                accepted=accepted,
            )
            yield report.replaced_by(full.name.value.removeprefix("at::native::"), safe=True)
        elif len(set(namespaces)) > 1:
            usual = max(namespaces, key=lambda namespace: (namespaces.count(namespace), namespace == "at"))
            odd = next(kernel for kernel in kernels if _namespace(kernel) != usual)
            message = f"The kernels of an entry share a namespace, but this is in {quote(_namespace(odd))} and another in {quote(usual)}. Use one."
            related = tuple(
                (entry.at(kernel.name), "In another namespace.") for kernel in kernels if _namespace(kernel) == usual
            )
            yield Report(entry.at(odd.name), message, related[:1], accepted)
