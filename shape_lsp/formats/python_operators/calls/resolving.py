"""Which schemas a use of `torch.ops` may mean."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from shape_lsp.formats.python_operators.evaluation.binding import defaults_of
from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.registered import OperatorUse, PythonDeclaration
from shape_lsp.formats.python_operators.values import External, FunctionNode
from shape_lsp.model.custom_operators import UNKNOWN, CustomDeclaration, is_known, may_be
from shape_lsp.model.symbols import ATEN, Declaration
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.workspace.project import Project

#: PyTorch defines these, so an operator whose namespace only the build knows is in none of them.
PYTORCH_NAMESPACES = frozenset(
    """aten prim prims quantized _quantized quantized_decomposed c10d _c10d_functional c10d_functional profiler inductor
    higher_order mkl mkldnn onednn sparse symm_mem""".split()  # noqa: SIM905
)


class ResolvedUse:
    """An `OperatorUse` with what the project knows of its operator."""

    def __init__(self, use: OperatorUse, file: PythonFile, project: Project, evaluator: Evaluator) -> None:
        self.reference, self.file, self.project, self.evaluator = use, file, project, evaluator
        self.id = use.id

    @cached_property
    def overloads(self) -> Sequence[Declaration]:
        """Every definition of the name."""
        namespace, name, _ = self.id
        named = self.project.custom_operators.overloads(UNKNOWN, name)
        custom = [each for each in named if each.id.namespace == namespace]
        if self.reference.is_custom_op:
            return [each for each in custom if isinstance(each, PythonDeclaration) and each.is_custom_op]
        if namespace not in PYTORCH_NAMESPACES:
            # One build may spell the namespace out, and another leave it to a macro.
            possible = [each for each in named if may_be(each.id.namespace, namespace)]
            return possible if custom or any(map(self._is_likely_meant, possible)) else []
        if namespace != ATEN:
            return custom
        operators = self.project.modern_operators
        native = operators.declarations_named(name) if operators else []
        return [*(each for each in native if each.id.namespace == ATEN), *custom]

    def _is_likely_meant(self, declaration: CustomDeclaration) -> bool:
        """A namespace that only the build knows is taken to be the one under which most of its file is used."""
        operators = self.project.custom_operators
        file = operators.file_at(declaration.location.document.path)
        names = (
            {each.id.name for each in file.declarations if each.id.namespace == declaration.id.namespace}
            if file
            else ()
        )
        used = {each.id[:2] for name in names for each in operators.references_named(name)}
        counts = Counter(each for each, _ in used if is_known(each) and may_be(declaration.id.namespace, each))
        return counts[self.id.namespace] == max(counts.values(), default=0)

    @cached_property
    def candidates(self) -> Sequence[Declaration]:
        """The schemas that a call is tried against. Empty unless all of them are known."""
        found = [each for each in self.overloads if self.reference.has_overload_of(each)]
        if any(isinstance(each, CustomDeclaration) and not each.is_readable for each in found):
            return []
        if self.id.namespace == ATEN and not (found and self.knows_aten_overloads):
            return []
        return [] if self.reference.is_packet and self.may_have_hidden_overload else found

    @cached_property
    def knows_aten_overloads(self) -> bool:
        """Whether native_functions.yaml says all there is to say about this name and overload."""
        from shape_lsp.formats.decorators.jit_names import is_registered_by_jit  # Only `aten` needs it.

        operators, (_, name, overload) = self.project.modern_operators, self.id
        if operators is None or operators.may_hide(OperatorName(name)) or self.reference.guard.depends_on_release:
            return False
        if self.reference.is_packet:
            return not is_registered_by_jit(name, None, self.project)
        return any(each.id == self.id for each in self.overloads) or not is_registered_by_jit(
            name, overload, self.project
        )

    @cached_property
    def may_have_hidden_overload(self) -> bool:
        """Code that was not followed defines something that is named like it. A wholly unknown name does not count."""
        namespace, name, _ = self.id
        hidden = self.project.custom_operators.hidden
        return any(
            each.name != UNKNOWN and may_be(each.name, name) and may_be(each.namespace, namespace) for each in hidden
        )

    def is_tensor_parameter(self, name: str) -> bool:
        """Whether the function around the use annotates it as a tensor, and nothing there assigns it."""
        reference = self.reference
        around = (each.node for each in reversed(reference.guard.conditions))
        function = next((each for each in around if isinstance(each, FunctionNode)), None)
        if function is None or reference.scope.parent is None or len(reference.scope.history.get(name, ())) != 1:
            return False
        parameters = (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)
        annotation = next((each.annotation for each in parameters if each.arg == name), None)
        meaning = annotation and self.evaluator.meaning(annotation, reference.scope.parent)
        return meaning == External("torch.Tensor") and not defaults_of(function.args)[name]


def is_meant_to_work(use: OperatorUse) -> bool:
    """False where a failure is caught, or a test expects one."""
    functions = (each.node for each in use.guard.conditions if isinstance(each.node, ast.FunctionDef))
    names = (
        getattr(node, "attr", None) or getattr(node, "id", "")
        for function in functions
        for decorator in function.decorator_list
        for node in ast.walk(decorator)
    )
    return not use.guard.is_caught and not any(re.match(r"xfail|expectedFail", each) for each in names)
