"""Runs a fake and its operator's Python kernels on sample inputs, and compares their results."""

from __future__ import annotations

from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.function_files import registered_elsewhere
from shape_lsp.formats.python_operators.registered import KERNEL, PythonRegistration
from shape_lsp.model.custom_operators import CustomOperators
from shape_lsp.rules.elsewhere import shown_from
from shape_lsp.rules.engine import Checks, Result
from shape_lsp.rules.rule import WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.workspace.snapshot import Snapshot

_MAX_KERNELS = 4


@rule("fake-result-mismatch", WARNING)
def fake_result_mismatch(fake: PythonRegistration, operators: CustomOperators, evaluator: Evaluator) -> Reports:
    """A fake returns another shape or dtype than the operator's Python kernel. `torch.compile` plans memory by the
    fake, so the compiled code fails or computes something else. Both functions are run in the interpreter of
    `shape-lsp eval`, on sample inputs. Nothing is reported unless both accept an input and their results are known.

    Bad:
        @torch.library.custom_op("mylib::twice", mutates_args=())
        def twice(x: Tensor) -> Tensor:
            return x * 2

        @twice.register_fake
        def _(x):
            return x.new_empty(x.shape[:-1])
    Good:
        @torch.library.custom_op("mylib::twice", mutates_args=())
        def twice(x: Tensor) -> Tensor:
            return x * 2

        @twice.register_fake
        def _(x):
            return torch.empty_like(x)
    """
    declarations = operators.resolve(fake)
    if len(declarations) != 1 or not declarations[0].is_readable or not fake.attached:
        return
    schema = declarations[0].schema
    kernels = {
        each.attached.node: each.attached
        for each in operators.references_to(declarations[0])
        if isinstance(each, PythonRegistration) and each.kind == KERNEL and not each.is_fake and each.attached
        if not each.call.guard.excludes(fake.call.guard) and not str(each.dispatch_key).startswith("Auto")
    }
    if not (schema.returns and 0 < len(kernels) <= _MAX_KERNELS) or fake.attached.node in kernels:
        return
    # The interpreter is loaded only for a file that needs it.
    from shape_lsp.formats.python_operators.running.comparing import difference

    if found := difference(evaluator, schema, fake.attached, list(kernels.values())):
        which = f" as result {found.position + 1}" if len(schema.returns) > 1 else ""
        message = (
            f"For {found.inputs}, this fake returns {quote(found.of_fake)}{which}, but the kernel "
            f"{quote(found.kernel.name)} returns {quote(found.of_kernel)}. Make the two agree."
        )
        yield Report(found.place, message, ((found.kernel.location, "The kernel is here."),))


FAKE_RESULTS = Checks(fake_result_mismatch)


def check_fake_results(snapshot: Snapshot, file: PythonFile) -> list[Result]:
    project = snapshot.project
    registered = [*file.registrations, *registered_elsewhere(project.sources, file.document.path)]
    evaluator, found = Evaluator(project.sources), {}
    for fake in (each for each in registered if each.is_fake):
        for result in FAKE_RESULTS.run(fake, project.custom_operators, evaluator):
            if shown := shown_from(snapshot, result, fake.location, "The fake is here."):
                found[snapshot.locate(shown.report.place).span] = shown
    return list(found.values())
