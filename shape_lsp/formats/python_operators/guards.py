"""What stands between the import of a module and one of its statements."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.rules.rule import Report, Reports


class Condition(NamedTuple):
    #: The test of an `if`, or else the loop, `try` or function.
    node: ast.AST
    #: Which of its branches is taken: 0 for the first.
    branch: int = 0
    #: As in `Guard`.
    visit: int = 0


class Guard(NamedTuple):
    #: Outermost first. An earlier `if ...: return` counts too.
    conditions: tuple[Condition, ...] = ()
    #: A `try`, `suppress`, `pytest.raises` or `assertRaises` expects it to fail.
    is_caught: bool = False
    #: It stands in a function that the import of its module is not seen to call, or in a branch that may be dead.
    may_never_run: bool = False
    #: It stands in a lambda or a generator, so the statements below may run before it.
    runs_later: bool = False
    #: Tells apart the calls of a function and the rounds of a loop. A test may turn out otherwise in each.
    visit: int = 0

    def under(self, node: ast.AST, branch: int = 0) -> Guard:
        return self._replace(conditions=(*self.conditions, Condition(node, branch, self.visit)))

    @property
    def doubted(self) -> Guard:
        return self._replace(may_never_run=True)

    @property
    def is_certain(self) -> bool:
        """It runs whenever its module is imported, and a failure ends the import."""
        return not self.conditions and not self.is_caught

    @property
    def is_tested(self) -> bool:
        """A condition asks what exists, as `hasattr(torch.ops.ns, "name")` does."""
        return self._mentions(r"^(?:hasattr|getattr|dir)$|^_dispatch_")

    def may_test_for(self, name: str) -> bool:
        """Like `is_tested`, but False if the conditions spell out other names only."""
        literals = {node.value for node in self._nodes() if isinstance(node, ast.Constant)}
        return self.is_tested and (name in literals or not literals or self._mentions(r"^_dispatch_"))

    @property
    def depends_on_release(self) -> bool:
        return self._mentions(r"(?i)version|torch_(?:equal|at_least|\d)")

    def excludes(self, other: Guard) -> bool:
        """The two stand in different branches of one statement."""
        taken = {each.node: each.branch for each in self.conditions}
        return any(taken.get(each.node, each.branch) != each.branch for each in other.conditions)

    def follows_from(self, other: Guard) -> bool:
        """Whatever reaches the other reaches this one."""
        return set(self.conditions) <= set(other.conditions)

    def weakened(self, report: Report) -> Reports:
        """For what fails whenever it is reached: nothing if that is expected, and a warning if it may never run."""
        if not self.is_caught:
            yield report._replace(accepted=True) if self.may_never_run or self.depends_on_release else report

    def _mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, getattr(node, "id", None) or getattr(node, "attr", "")) for node in self._nodes())

    def _nodes(self) -> Iterator[ast.AST]:
        tests = (each.node for each in self.conditions if isinstance(each.node, ast.expr))
        return (node for each in tests if not isinstance(each, ast.Lambda) for node in ast.walk(each))
