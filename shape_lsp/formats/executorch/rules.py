"""ExecuTorch's kernel lists."""

from __future__ import annotations

from collections.abc import Iterator

from shape_lsp.formats.backends.file import value_under
from shape_lsp.formats.common_rules import own_file, visible_span
from shape_lsp.formats.executorch.file import ExecuTorchFile, reference_in
from shape_lsp.model.entry import Entry, Place
from shape_lsp.rules.rule import ERROR, Report, Reports, snapshot_rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import advise, closest
from shape_lsp.syntax.yaml.nodes import Node, items_of, pairs_of, string_of
from shape_lsp.text import Span
from shape_lsp.workspace.workspace import Snapshot


def _entries(snapshot: Snapshot) -> Iterator[tuple[ExecuTorchFile, Entry]]:
    """Those whose YAML is sound."""
    file = own_file(snapshot)
    if isinstance(file, ExecuTorchFile):
        for entry in file.listing.entries:
            if entry.node and not entry.chunk.parsed.problems and entry.chunk.parsed.root is not entry.node:
                yield file, entry


@snapshot_rule("missing-key")
def neither_op_nor_func(snapshot: Snapshot) -> Reports:
    for file, entry in _entries(snapshot):
        if "func" in entry.values or reference_in(entry):
            continue
        if "op" in entry.values:
            yield Report(file.listing.locate(entry.at_value("op")), "`op` takes an operator's name, such as `add.out`.")
        else:
            place = entry.at(entry.pairs[0][0]) if entry.pairs else entry.at_name()
            message = "An entry starts with `op:` and the name of an ATen operator, or with `func:` and a schema."
            yield Report(file.listing.locate(place), message)


@snapshot_rule("unknown-key")
def unknown_key_beside_op(snapshot: Snapshot) -> Reports:
    """An entry with `func` gets this from the rules for native_functions.yaml."""
    for file, entry in _entries(snapshot):
        known = entry.release.entry_keys
        for key, _ in entry.pairs if reference_in(entry) else ():
            name = string_of(key) or ""
            if name != "op" and name not in known:
                message = f"There is no key {quote(name)}. {advise(name, known - {'func'})}"
                yield Report(file.listing.locate(entry.at(key)), message).replaced_by(closest(name, known), safe=False)


@snapshot_rule("duplicate-operator")
def listed_twice(snapshot: Snapshot) -> Reports:
    """The generator's table of kernels ignores namespaces."""
    seen: dict[str, list[tuple[str, Place]]] = {}
    for file, entry in _entries(snapshot):
        if word := reference_in(entry):
            namespace, name, place = "aten", word.text, entry.at(word)
        elif entry.schema:
            namespace, name, place = entry.schema.namespace or "aten", entry.schema.name.text, entry.at_name()
        else:
            continue
        for other_namespace, first in seen.setdefault(name, []):
            if other_namespace == namespace:
                message = f"{quote(name)} is already listed. Keep one entry for it."
            elif items_of(first.entry.values.get("kernels")):
                message = f"{quote(other_namespace + '::' + name)} is already listed, and the generator ignores namespaces. Rename one, or move it to another file."
            else:
                continue
            related = ((file.listing.locate(first), "The first."),)
            yield Report(file.listing.locate(place), message, related, accepted=bool(word) and file.only_selects)
            break
        seen[name].append((namespace, place))


@snapshot_rule("invalid-kernels", ERROR)
def invalid_kernels(snapshot: Snapshot) -> Reports:
    """In ExecuTorch, `kernels` lists a `kernel_name` for each `arg_meta`. That is `null` for the one default kernel, or
    gives arguments a `[type alias, dim-order alias]` from the entry's `type_alias` and `dim_order_alias`.

    Given:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve
          autogen: halve.out
    Bad:
        - op: halve.out
          kernels:
            - arg_meta: null
              kernel: torch::executor::halve_out
    Good:
        - op: halve.out
          kernels:
            - arg_meta: null
              kernel_name: torch::executor::halve_out
    """
    for file, entry in _entries(snapshot):
        for span, message in _kernel_slips(entry) if entry.is_set("kernels") else ():
            yield Report(file.listing.locate(Place(entry, span)), message)


def _kernel_slips(entry: Entry) -> Iterator[tuple[Span, str]]:
    kernels = entry.values["kernels"]
    if kernels.type != "list":
        yield entry.at_key("kernels").span, "`kernels` takes a list. Start each kernel with `- arg_meta:`."
    has_default = False
    for kernel in items_of(kernels):
        pairs, name = pairs_of(kernel), string_of(value_under(kernel, "kernel_name"))
        meta = value_under(kernel, "arg_meta")
        start = pairs[0][0].span if pairs else visible_span(kernels, kernel)
        if name is None:
            strays = (key.span for key, _ in pairs if string_of(key) != "arg_meta")
            yield next(strays, start), "Each kernel has a `kernel_name` with the name of its C++ function."
        elif name.count("::") > 3:
            yield start, "A kernel's name has at most three namespaces. Shorten it."
        elif meta is None or meta.type == "null":
            if has_default:
                yield start, "An earlier kernel is already the default. Give this one an `arg_meta`, or remove it."
            has_default = True
        elif meta.type != "mapping":
            yield meta.span, "`arg_meta` is `null`, or maps arguments to `[type alias, dim-order alias]`."
        for key, aliases in pairs_of(meta):
            yield from _alias_slips(entry, key, aliases)


def _alias_slips(entry: Entry, key: Node, aliases: Node) -> Iterator[tuple[Span, str]]:
    if len(items_of(aliases)) != 2:
        yield visible_span(key, aliases), "An argument takes `[type alias, dim-order alias]`, such as `[T0, D0]`."
        return
    for alias, table in zip(items_of(aliases), ("type_alias", "dim_order_alias"), strict=True):
        defined = [name for each, _ in pairs_of(entry.values.get(table)) if (name := string_of(each))]
        if (name := string_of(alias) or "") not in defined:
            advice = advise(name, defined) if defined else "Define it there."
            yield alias.span, f"{quote(name)} is not defined under `{table}` in this entry. {advice}"
