"""What holds in every sibling file: it is YAML, and the operators that it names exist."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from shape_lsp.formats.backends.file import MODIFIER_LISTS, BackendFile
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.executorch.file import ExecuTorchFile
from shape_lsp.formats.lists import Mention, SiblingFile
from shape_lsp.model.catalog import Catalog
from shape_lsp.model.families import Operator
from shape_lsp.rules.rule import ERROR, HINT, Report, Reports, snapshot_rule
from shape_lsp.rules.running import Result
from shape_lsp.syntax.problem import Fault, quote
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.syntax.spelling import closest
from shape_lsp.syntax.yaml.nodes import Node, Scalar
from shape_lsp.text import Span
from shape_lsp.workspace.workspace import Snapshot

_YAML_RULES = {
    Fault.YAML: "yaml-syntax",
    Fault.CONFLICT: "merge-conflict",
    Fault.LIMIT: "limit-exceeded",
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
                report = Report(file.at(problem.span), problem.message, related)
                yield report.replaced_by(problem.replacement, safe=not problem.is_guess)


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
    return catalog.find(name) is None and not catalog.file.may_hide(OperatorName(name))


def unknown_operator_report(mention: Mention, catalog: Catalog, earlier_misses: int) -> Report:
    message = f"There is no operator {quote(mention.name)} in {catalog.file.document.path.name}."
    text = mention.name.rpartition("::")[2]
    # `add_out` is the C++ name of `add.out`.
    written = OperatorName(text if "." in text else text.replace("_out", ".out", 1))
    overloads = _overloads_near(written, catalog, may_search=earlier_misses < _MAX_SUGGESTIONS)
    if not overloads:
        return Report(mention.location, message + " Correct the name, or remove it here.")

    meant = _likeliest(written.overload, overloads)
    message += f" Did you mean {quote(meant.name)}?"
    if others := list(dict.fromkeys(quote(each.name) for each in overloads if each.name != meant.name)):
        message += f" There is also {', '.join(others[:5])}."
    related = ((meant.at_name(), "The nearest operator."),)
    return Report(mention.location, message, related).replaced_by(meant.name, safe=False)


def _overloads_near(written: OperatorName, catalog: Catalog, may_search: bool) -> list[Operator]:
    """Those of the name itself or of a similar one, or else its other variants."""
    name: str | None = written.name
    if not catalog.group(written.base).operators:
        name = closest(written.name, catalog.file.names()) if may_search else None
    group = catalog.group(OperatorName(name).base).operators if name else []
    return [each for each in group if each.schema.name.name == name] or group


def _likeliest(overload: str, operators: list[Operator]) -> Operator:
    by_overload = {each.schema.name.overload: each for each in reversed(operators)}
    if overload and (similar := closest(overload, by_overload)):
        return by_overload[similar]
    outs = [each for each in operators if each.schema.outs]
    if "out" in overload and outs:
        return outs[0]
    return by_overload.get("") or next((each for each in operators if each not in outs), operators[0])
