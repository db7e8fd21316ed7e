"""ExecuTorch's kernel lists."""

from __future__ import annotations

from collections.abc import Iterator

from shape_lsp.formats.executorch.file import ExecuTorchFile, reference_in
from shape_lsp.formats.executorch.schema_rules import function_and_method, unsupported_schema
from shape_lsp.formats.listed_kernels.undefined_rules import undefined_kernel
from shape_lsp.formats.name_rules import is_unknown, operators_not_found, unknown_operator_report
from shape_lsp.formats.native_functions.rules.entry_checker import EntryChecker
from shape_lsp.model.entry import Entry, Place
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.rules.problems import PROBLEMS
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import advise, closest
from shape_lsp.syntax.yaml.nodes import Node, items_of, pairs_of, string_of, value_under, visible_span
from shape_lsp.text import Span
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot


def _entries(file: ExecuTorchFile) -> list[Entry]:
    """Those whose YAML is valid."""
    valid = (entry for entry in file.entries if entry.node and not entry.chunk.parsed.problems)
    return [entry for entry in valid if entry.chunk.parsed.root is not entry.node]


@rule("unknown-operator", ERROR)
def unknown_operator(file: ExecuTorchFile, project: Project) -> Reports:
    if operators := project.operators:
        only_selects = file.only_selects
        for index, each in enumerate(each for each in file.references if is_unknown(each.name, operators)):
            yield unknown_operator_report(each.name, each.location, operators, index)._replace(accepted=only_selects)


@rule("missing-key", ERROR)
def neither_op_nor_func(file: ExecuTorchFile, project: Project) -> Reports:
    for entry in _entries(file):
        if "func" in entry.values or reference_in(entry):
            continue
        if "op" in entry.values:
            yield Report(file.locate(entry.at_value("op")), "`op` takes an operator's name, such as `add.out`.")
        else:
            place = entry.at(entry.pairs[0][0]) if entry.pairs else entry.at_name()
            message = "An entry starts with `op:` and the name of an ATen operator, or with `func:` and a schema."
            yield Report(file.locate(place), message)


@rule("unknown-key", ERROR)
def unknown_key_beside_op(file: ExecuTorchFile, project: Project) -> Reports:
    """An entry with `func` gets this from the rules for native_functions.yaml."""
    for entry in _entries(file):
        known = entry.release.entry_keys
        for key, _ in entry.pairs if reference_in(entry) else ():
            name = string_of(key) or ""
            if name != "op" and name not in known:
                message = f"There is no key {quote(name)}. {advise(name, known - {'func'})}"
                yield Report(file.locate(entry.at(key)), message).replaced_by(closest(name, known), safe=False)


@rule("duplicate-operator", ERROR)
def listed_twice(file: ExecuTorchFile, project: Project) -> Reports:
    """The generator's table of kernels ignores namespaces."""
    seen: dict[str, list[tuple[str, Place]]] = {}
    for entry in _entries(file):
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
            related = ((file.locate(first), "The first."),)
            yield Report(file.locate(place), message, related, accepted=bool(word) and file.only_selects)
            break
        seen[name].append((namespace, place))


@rule("invalid-kernels", ERROR)
def invalid_kernels(file: ExecuTorchFile, project: Project) -> Reports:
    """In ExecuTorch, `kernels` lists one kernel, with a `kernel_name` and an `arg_meta`. That is `null`, or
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
    for entry in _entries(file):
        mistakes = list(_kernel_mistakes(entry)) if entry.is_set("kernels") else []
        for span, message in mistakes or _further_kernels(entry):
            yield Report(file.locate(Place(entry, span)), message)


def _kernel_mistakes(entry: Entry) -> Iterator[tuple[Span, str]]:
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
            yield from _alias_mistakes(entry, key, aliases)


def _further_kernels(entry: Entry) -> Iterator[tuple[Span, str]]:
    """The file's form allows several kernels for an operator, but the generator of the headers takes only one."""
    kernels = items_of(entry.values.get("kernels"))
    if not kernels:
        return
    first, *others = kernels
    for kernel in others:
        yield pairs_of(kernel)[0][0].span, "The generator takes one kernel for an operator. Merge this into the first."
    used = {string_of(items_of(aliases)[0]) for _, aliases in pairs_of(value_under(first, "arg_meta"))}
    for alias, dtypes in pairs_of(entry.values.get("type_alias")) if not others else ():
        if string_of(alias) in used and len({string_of(each) for each in items_of(dtypes)}) > 1:
            yield (
                alias.span,
                "Each dtype counts as a kernel, and the generator takes one. Keep one, or write `arg_meta: null`.",
            )


def _alias_mistakes(entry: Entry, key: Node, aliases: Node) -> Iterator[tuple[Span, str]]:
    if len(items_of(aliases)) != 2:
        yield visible_span(key, aliases), "An argument takes `[type alias, dim-order alias]`, such as `[T0, D0]`."
        return
    for alias, table in zip(items_of(aliases), ("type_alias", "dim_order_alias"), strict=True):
        defined = [name for each, _ in pairs_of(entry.values.get(table)) if (name := string_of(each))]
        if (name := string_of(alias) or "") not in defined:
            advice = advise(name, defined) if defined else "Define it there."
            yield alias.span, f"{quote(name)} is not defined under `{table}` in this entry. {advice}"


FILE: Checks[[ExecuTorchFile, Project]] = Checks(
    operators_not_found,
    unknown_operator,
    neither_op_nor_func,
    unknown_key_beside_op,
    listed_twice,
    invalid_kernels,
    unsupported_schema,
    function_and_method,
)
WITH_SOURCES: Checks[[ExecuTorchFile, Snapshot]] = Checks(undefined_kernel)


class ExecuTorchChecker(FileChecker):
    checks = (PROBLEMS, FILE, WITH_SOURCES)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file = snapshot.file(ExecuTorchFile)
        if file is None or not snapshot.project.is_modern:
            return []
        # Its own schemas get the rules for one entry, and none of those for families.
        checker = EntryChecker(file.release, self.shortcuts)
        own = (entry for entry in file.entries if "func" in entry.values and not entry.chunk.parsed.problems)
        results = [result for entry in own for result in checker.check(entry)[0]]
        return PROBLEMS.run(file) + FILE.run(file, snapshot.project) + WITH_SOURCES.run(file, snapshot) + results
