"""The generator of Python bindings reads deprecated.yaml, and wants an operator for each call in it."""

from __future__ import annotations

from shape_lsp.formats.deprecated.file import ONE, DeprecatedFile, Forwarder
from shape_lsp.formats.name_rules import operators_not_found
from shape_lsp.model.bindings import FUNCTIONS, is_skipped, python_signature
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.generator_tables import GeneratorTables
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.rules.problems import PROBLEMS
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.text import Span
from shape_lsp.workspace.generators import find_tables
from shape_lsp.workspace.snapshot import Snapshot


@rule("deprecated-call", ERROR)
def deprecated_call(file: DeprecatedFile, item: Forwarder, operators: OperatorFile, tables: GeneratorTables) -> Reports:
    """An entry of deprecated.yaml has an old schema under `name`, and under `aten` a call that fits a bound operator.

    The call passes the old arguments, or `1`, with exactly the operator's types. An out variant is called as
    `name_out`, with its out arguments first.

    Given:
        - func: gain(Tensor self, float factor) -> Tensor
    Bad:
        - name: gain(Scalar factor, Tensor self) -> Tensor
          aten: gain(self, factor)
    Good:
        - name: gain(float factor, Tensor self) -> Tensor
          aten: gain(self, factor)
    """
    if item.target is None or operators.may_hide(name := OperatorName(item.target.text)):
        return
    place, overloads = file.in_forwarder(item, item.target.span), operators.overloads(name)
    bound = [each for each in overloads if not is_skipped(each, tables)]
    if not bound:
        lack = "gets no Python binding" if overloads else f"is no operator of {operators.document.path.name}"
        yield Report(place, f"{quote(name.text)} {lack}. Call another, or remove this entry.")
    elif all(item.mismatch(each.schema) for each in bound):
        likely = [each for each in bound if bool(each.schema.outs) == item.calls_out] or bound
        passed = {word.text for word in item.passed}
        nearest = min(likely, key=lambda each: len(passed ^ {argument.name for argument in each.schema.arguments}))
        message = (
            f"This call fits no overload: {quote(nearest.name)} {item.mismatch(nearest.schema)}. "
            "Make the entry agree with it."
        )
        yield Report(place, message, ((nearest.at_name(), "The nearest overload."),))


@rule("deprecated-call", ERROR)
def unreadable_entry(file: DeprecatedFile, item: Forwarder) -> Reports:
    if not (item.name and item.schema and item.call):
        start = item.node.start
        message = "An entry needs a schema under `name` and a call under `aten`."
        yield Report(file.in_forwarder(item, Span(start, min(start + 1, item.node.end))), message)
    elif problem := next((each for each in item.schema.problems if not each.accepted), None):
        yield Report(file.in_forwarder(item, item.name.locate(problem.span)), problem.message)
    elif item.target is None:
        yield Report(file.in_forwarder(item, item.call.span), "Write a call here, such as `add(self, other, alpha)`.")
    else:
        known = {ONE, *(each.name for each in item.schema.arguments)}
        for word in item.passed:
            if word.text not in known:
                message = f"{quote(word.text)} is no argument of the old schema. Pass those or `1`, joined by `, `."
                yield Report(file.in_forwarder(item, word.span), message)


@rule("python-overloads", ERROR)
def deprecated_overloads(file: DeprecatedFile) -> Reports:
    """Old signatures are paired and told apart among themselves, as those of operators are."""
    seen = {}
    for item in file.forwarders:
        if item.name and item.schema:
            place = file.in_forwarder(item, item.name.locate(item.schema.name_span))
            key = item.calls_out, python_signature(item.schema, FUNCTIONS)
            if key in seen:
                yield Report(place, "Python cannot tell this entry from an earlier one. Remove one of the two.")
            seen[key] = place
    for (calls_out, signature), place in seen.items():
        if calls_out and (False, signature) not in seen:
            yield Report(place, "This out signature needs an entry with the same arguments but for `out`. Add one.")


FORM = Checks(unreadable_entry)
CALL = Checks(deprecated_call)
#: A file whose every entry is valid.
TOGETHER = Checks(deprecated_overloads)
FILE = Checks(operators_not_found)


class DeprecatedChecker(FileChecker):
    checks = (PROBLEMS, FILE, FORM, CALL, TOGETHER)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file, project = snapshot.file(DeprecatedFile), snapshot.project
        if file is None or not project.is_modern:
            return []
        results, tables = PROBLEMS.run(file), find_tables(project)
        for item in file.forwarders:
            if not item.chunk.parsed.problems:
                found = FORM.run(file, item)
                results += found or (CALL.run(file, item, project.operators, tables) if project.operators else [])
        return (results or TOGETHER.run(file)) + FILE.run(file, project)
