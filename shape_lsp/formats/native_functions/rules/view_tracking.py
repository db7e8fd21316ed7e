"""Autograd knows views by a table of names, whatever their annotations say."""

from __future__ import annotations

import re

from shape_lsp.model.bindings import cpp_name, without_sizes
from shape_lsp.model.families import NameGroup, Operator
from shape_lsp.model.generator_history import MEANT_TO_BE_UNTRACKED, VIEWS_WITHOUT_GRADIENT
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import INPLACE, OUT
from shape_lsp.syntax.yaml.nodes import Node, boolean_of, items_of, string_of, values_of
from shape_lsp.syntax.yaml.reader import parse_yaml
from shape_lsp.workspace.generators import Generators


def _may_be_tracked(operator: Operator, generators: Generators) -> bool:
    """A composite is tracked through the views that it calls."""
    if operator.is_generated or operator.kind in (INPLACE, OUT) or operator.is_only_composite:
        return False
    return cpp_name(operator.schema) not in generators.tables.manual_autograd


@rule("untracked-view", WARNING)
def untracked_view(group: NameGroup, generators: Generators) -> Reports:
    """A view with a kernel of its own is not in autograd's table of views, so it silently gets no view tracking.

    Bad:
        - func: glimpse(Tensor(a) self) -> Tensor(a)
          dispatch:
            CPU: glimpse
        - func: glimpse_copy(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutogradNonFunctional: glimpse_copy
          tags: view_copy
          autogen: glimpse_copy.out
    Good:
        - func: glimpse(Tensor(a) self) -> Tensor(a)
    """
    for operator in group.operators if group.view_sets else ():
        if operator.is_view and _may_be_tracked(operator, generators):
            base = operator.schema.name.base
            if base not in generators.tables.views and base not in MEANT_TO_BE_UNTRACKED:
                message = (
                    f"Autograd does not know that {quote(base)} is a view, so it misses in-place changes made "
                    "through the result. Add it to `VIEW_FUNCTIONS` in tools/autograd/gen_inplace_or_view_type.py."
                )
                yield Report(operator.at_name(), message)
                return


@rule("unsupported-view", ERROR)
def unsupported_view(group: NameGroup, generators: Generators) -> Reports:
    """An operator with kernels and the name of a view has one differentiable result, and arguments that can be replayed.

    Those are `int` and `SymInt`, plain, optional or in a list, and `bool`, `Tensor` and `Tensor?`.

    Bad:
        - func: chunk.pair(Tensor self) -> (Tensor, Tensor)
          dispatch:
            CPU: halve
          autogen: chunk.pair_out
    Good:
        - func: halve.pair(Tensor self) -> (Tensor, Tensor)
          dispatch:
            CPU: halve
          autogen: halve.pair_out
    """
    tables = generators.tables
    for operator in group.operators:
        if operator.is_generated or operator.schema.name.base not in tables.views:
            continue
        if not _may_be_tracked(operator, generators):
            continue
        schema, count = operator.schema, _differentiable_results(operator, generators.derivatives)
        opening = f"Autograd takes every {quote(schema.name.base)} for a view"
        if count > 1:
            message = f"{opening}, and a view has one differentiable result. Rename it, or return a `Tensor[]`."
            yield Report(operator.at(schema.returns_span), message)
        elif count and (tables.replays_view_lists or all(each.type.text == "Tensor" for each in schema.returns)):
            for argument in schema.arguments:
                type_ = argument.text[: argument.layout.type.end] if argument.is_write else argument.type.text
                if argument.name != "self" and without_sizes(type_) not in tables.view_arguments:
                    known = ", ".join(map(quote, sorted(tables.view_arguments)))
                    message = f"{opening}, and cannot replay one that takes {quote(type_)}. Use one of {known}."
                    yield Report(operator.at(argument.type_span), message)


def _differentiable_results(operator: Operator, derivatives: str | None) -> int:
    """0 if that is unclear. Only the operator's own derivative is parsed: the whole file would slow every check."""
    tensors = sum(each.type.base == "Tensor" for each in operator.schema.returns)
    if derivatives is None:
        return 0 if operator.name in VIEWS_WITHOUT_GRADIENT else tensors
    for mention in re.finditer(rf"{re.escape(operator.name)}\(", derivatives):
        line_start = derivatives.rfind("\n", 0, mention.start()) + 1
        before = derivatives[line_start : mention.start()]
        if "#" in before or not re.search(r"""(?:name["']?:|^)\s*["']?$""", before):
            continue
        start = derivatives.rfind("\n-", 0, mention.start()) + 1
        end = derivatives.find("\n-", mention.end())
        items = items_of(parse_yaml(derivatives[start : end if end >= 0 else None], {}).root)
        if not items:
            return 0
        for values in map(values_of, items):
            if (string_of(values.get("name")) or "").startswith(operator.name + "("):
                if "output_differentiability" in values:
                    return sum(boolean_of(each) is not False for each in items_of(values["output_differentiability"]))
                # A formula that speaks of `grad`, not `grads`, makes the first result the only one.
                return min(tensors, 1) if any(map(_uses_grad, values.values())) else tensors
    return tensors


def _uses_grad(node: Node) -> bool:
    return bool(re.search(r"\bgrad\b", string_of(node) or "")) or any(map(_uses_grad, values_of(node).values()))
