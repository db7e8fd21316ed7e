"""What holds in every sibling file: it is YAML, and the operators that it names exist."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from shape_lsp.rules.rule import ERROR, HINT, Report, Reports, snapshot_rule
from shape_lsp.rules.running import Result
from shape_lsp.siblings.backends import MODIFIER_LISTS, BackendFile
from shape_lsp.siblings.catalog import Catalog
from shape_lsp.siblings.derivatives import DerivativeFile
from shape_lsp.siblings.executorch import ExecuTorchFile
from shape_lsp.siblings.file import Mention, SiblingFile
from shape_lsp.syntax.problem import Fault, quote
from shape_lsp.syntax.schema import OperatorName
from shape_lsp.syntax.spelling import closest
from shape_lsp.syntax.yaml_nodes import Node, Scalar
from shape_lsp.text import Span
from shape_lsp.workspace.workspace import Snapshot

_YAML_RULES = {
    Fault.YAML: "yaml-syntax",
    Fault.CONFLICT: "merge-conflict",
    Fault.DUPLICATE_KEY: "duplicate-key",
    Fault.NOT_A_LIST: "not-a-list",
}
#: A search for a similar name takes about 20 ms, and a file held to the wrong operators misses hundreds.
_MAX_SUGGESTIONS = 10


def own_file(snapshot: Snapshot) -> SiblingFile | None:
    """None also in a project from before 1.13, whose files follow other rules."""
    file = snapshot.siblings.own if snapshot.siblings else None
    return file if file and not file.release.is_legacy and not snapshot.is_unsupported else None


def catalog_of(snapshot: Snapshot) -> Catalog | None:
    return snapshot.siblings.catalog if snapshot.siblings else None


def visible_span(key: Node, value: Node) -> Span:
    """What to underline for a wrong value: itself if it is a visible scalar, else its key."""
    return value.span if isinstance(value, Scalar) and value.end > value.start else key.span


def forward(names: Iterable[str], results_in: Callable[[Snapshot], list[Result]]) -> None:
    """Makes the results of another scope those of the snapshot, each under the name of its own rule."""

    def reports_of(name: str) -> Callable[[Snapshot], Reports]:
        return lambda snapshot: (each.report for each in results_in(snapshot) if each.check.name == name)

    for name in sorted(set(names)):
        snapshot_rule(name)(reports_of(name))


def _yaml_problems(fault: Fault, snapshot: Snapshot) -> Reports:
    if file := own_file(snapshot):
        for problem in file.problems:
            if problem.fault is fault:
                related = ((file.at(problem.first), "The first."),) if problem.first else ()
                yield Report(file.at(problem.span), problem.message, related)


for _fault, _name in _YAML_RULES.items():
    snapshot_rule(_name)(partial(_yaml_problems, _fault))


@snapshot_rule("operators-not-found", HINT)
def operators_not_found(snapshot: Snapshot) -> Reports:
    """A file names operators, but no native_functions.yaml was found to look them up in. The rest is still checked.

    Bad:
        - op: halve.out
    Good:
        - func: mine::halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - kernel_name: mine::halve_out
    """
    file = own_file(snapshot)
    if file and snapshot.operators is None and file.mentions:
        message = (
            "No native_functions.yaml was found, so the operators named in this file are not looked up. "
            "Point `--root` or the `root` setting at PyTorch, or activate an environment that has torch."
        )
        yield Report(file.mentions[0].location, message)


@snapshot_rule("unknown-operator", ERROR)
def unknown_operator(snapshot: Snapshot) -> Reports:
    """A derivative, a backend or ExecuTorch names an operator that is neither written in native_functions.yaml nor
    produced by `autogen`. The overload is part of the name. Under `symint` and `ir_gen`, and in an ExecuTorch list
    without any kernel, the generator skips such a name, which makes it a warning.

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
    file, catalog = own_file(snapshot), catalog_of(snapshot)
    if file is None or catalog is None or isinstance(file, DerivativeFile):
        return
    unknown = [each for each in file.mentions if is_unknown(each.name, catalog)]
    if isinstance(file, BackendFile):
        unknown = [each for each in unknown if not file.definition_of(each.name)]
    refused = {each.name for each in unknown if each.key not in MODIFIER_LISTS}
    only_selects = isinstance(file, ExecuTorchFile) and file.only_selects
    for index, mention in enumerate(unknown):
        is_skipped = mention.key in MODIFIER_LISTS
        if not (is_skipped and mention.name in refused):
            yield unknown_operator_report(mention, catalog, index)._replace(accepted=is_skipped or only_selects)


def is_unknown(name: str, catalog: Catalog) -> bool:
    """An entry that cannot be read may be the operator, and has its own error."""
    return catalog.find(name) is None and not catalog.file.may_hide(OperatorName.parse(name))


def unknown_operator_report(mention: Mention, catalog: Catalog, earlier_misses: int) -> Report:
    message = f"There is no operator {quote(mention.name)} in {catalog.file.document.path.name}."
    written = OperatorName.parse(mention.name.rpartition("::")[2].replace("_out", ".out", "." not in mention.name))
    name: str | None = written.name
    if not catalog.kin(written.base).operators:
        name = closest(written.name, catalog.file.names()) if earlier_misses < _MAX_SUGGESTIONS else None
    kin = catalog.kin(OperatorName.parse(name).base).operators if name else []
    overloads = {each.name: each for each in kin if each.schema.name.name == name} or {each.name: each for each in kin}
    if not overloads:
        return Report(mention.location, message + " Correct the name, or remove it here.")

    by_overload = {each.schema.name.overload: text for text, each in reversed(overloads.items())}
    inputs_only = (text for text, each in overloads.items() if not each.schema.outs)
    similar = closest(written.overload, by_overload) if written.overload else None
    if similar is None and "out" in written.overload:
        similar = next((each.schema.name.overload for each in overloads.values() if each.schema.outs), None)
    meant = by_overload[similar] if similar else by_overload.get("") or next(inputs_only, next(iter(overloads)))
    message += f" Did you mean {quote(meant)}?"
    if others := [quote(each) for each in overloads if each != meant][:5]:
        message += f" There is also {', '.join(others)}."
    related = ((overloads[meant].at_name(), "The nearest operator."),)
    return Report(mention.location, message, related).replaced_by(meant, safe=False)
