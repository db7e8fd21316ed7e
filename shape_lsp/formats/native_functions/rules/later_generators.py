"""The checks for the generators after `torchgen.gen`. They are loaded only for the operator file of a checkout."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from shape_lsp.formats.native_functions.rules import aoti_shim, bindings, view_tracking
from shape_lsp.model.bindings import binding_of
from shape_lsp.model.entry import Entry
from shape_lsp.model.families import NameGroup, Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.release import NEWEST, builtin_release
from shape_lsp.rules.engine import Checks, Result
from shape_lsp.rules.rule import ERROR
from shape_lsp.workspace.generators import Generators

BINDING = Checks(
    bindings.python_argument, bindings.python_result, bindings.python_factory, bindings.module_without_bindings
)
#: The bindings of a name group, if each of them is valid.
OVERLOADS = Checks(bindings.python_overloads, bindings.python_result_names)
NAME_GROUP = Checks(
    bindings.no_python_binding, view_tracking.untracked_view, view_tracking.unsupported_view, aoti_shim.stale_aoti_shim
)
#: A file whose every entry can be read.
FILE = Checks(aoti_shim.shim_of_nothing)
LISTS = (BINDING, OVERLOADS, NAME_GROUP, FILE)


_PYTORCH_TYPES = builtin_release("1.13").types | builtin_release(NEWEST).types


def _has_type_of_fork(operator: Operator) -> bool:
    """Only the fork's code knows whether such a type counts as a tensor, and how it is bound."""
    return any(each.type.base not in _PYTORCH_TYPES for each in operator.schema.arguments + operator.schema.returns)


class LaterGenerators(NamedTuple):
    """A value: the results of its checks hold until it changes."""

    generators: Generators

    def check_group(self, group: NameGroup) -> list[Result]:
        """For a group that `torchgen.gen` accepts."""
        tables, results = self.generators.tables, []
        bound = [binding for each in group.operators if (binding := binding_of(each, tables))]
        for binding in bound:
            if not (binding.operator.is_generated or _has_type_of_fork(binding.operator)):
                results += BINDING.run(binding, tables)
        if not any(each.severity is ERROR for each in results):
            results += OVERLOADS.run(bound, tables)
        return results + NAME_GROUP.run(group, self.generators)

    def check_file(self, file: OperatorFile, by_root: Mapping[str, list[Entry]]) -> list[Result]:
        return FILE.run(file, by_root, self.generators)
