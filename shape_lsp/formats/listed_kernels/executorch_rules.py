"""ExecuTorch's kernels, compared with the lists that name them."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from shape_lsp.formats.executorch.file import ExecuTorchFile
from shape_lsp.formats.executorch.signatures import Kernel, kernels_of
from shape_lsp.formats.kernels.comparing import SIGNATURE, Comparison
from shape_lsp.formats.kernels.file import KernelFile
from shape_lsp.formats.listed_kernels import recognises_executorch
from shape_lsp.formats.listed_kernels.file import ExecuTorchSource, lists_above, other_sources, sources_near
from shape_lsp.formats.listed_kernels.pairing import has_hidden_namespace, may_hide, meant_kernel, pair
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.rules.rule import HINT, WARNING, Related, Report, Reports, rule
from shape_lsp.syntax.cpp.functions import ANONYMOUS, Function
from shape_lsp.syntax.problem import quote
from shape_lsp.workspace.snapshot import Snapshot


def sources(snapshot: Snapshot) -> list[Path]:
    listed = snapshot.file(ExecuTorchFile)
    if listed is None or listed.only_selects or not snapshot.project.is_modern:
        return []
    return [each.path for each in sources_near(snapshot) if "native" in each.text and recognises_executorch(each)]


class Listed(NamedTuple):
    """A kernel, seen from one source."""

    kernel: Kernel
    listing: Snapshot
    source: Snapshot
    file: KernelFile

    @property
    def related(self) -> Related:
        return ((self.kernel.place, "The list names it here."),)

    def others(self, word: str) -> list[KernelFile]:
        return other_sources(self.source, self.listing, ExecuTorchSource, word)

    def functions_in(self, file: KernelFile) -> list[Function]:
        name, scope = self.kernel.wanted.name, self.kernel.scope
        return [each for each in file.scanned.functions if each.name.text == name and each.scope == scope]

    def may_be_elsewhere(self, must_fit: bool) -> bool:
        wanted = self.kernel.wanted
        return any(
            may_hide(file, wanted.name)
            or any(not must_fit or file.head_of(each).takes(wanted) is not False for each in self.functions_in(file))
            for file in self.others(wanted.name.removesuffix("_out"))
        ) or may_hide(self.file, wanted.name)


def _takes_context(file: KernelFile, function: Function) -> bool:
    return any("RuntimeContext" in each for each in file.head_of(function).types[:1])


@rule("executorch-kernel", WARNING)
def kernel_out_of_reach(file: KernelFile, kernels: list[Listed]) -> Reports:
    """ExecuTorch's generated code calls `kernel_name: a::f` as `a::native::f`, and a bare `f` as `at::native::f`. A
    function in another namespace, or one that is `static` or `inline`, leaves that call without a definition.

    Given:
        - func: demo::halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: demo::halve_out
    Bad:
        namespace demo {
        Tensor& halve_out(KernelRuntimeContext& context, const Tensor& self, Tensor& out) { return out; }
        }
    Good:
        namespace demo::native {
        Tensor& halve_out(KernelRuntimeContext& context, const Tensor& self, Tensor& out) { return out; }
        }
    """
    for function in file.scanned.functions if not has_hidden_namespace(file) else ():
        named = [each for each in kernels if each.kernel.wanted.name == function.name.text]
        if (
            not named
            or any(each.kernel.scope == function.scope for each in named)
            or not _takes_context(file, function)
        ):
            continue
        unmet = (each for each in named if not (_may_be_in_a_library(each, function) or each.functions_in(file)))
        if listed := next((each for each in unmet if not each.may_be_elsewhere(must_fit=False)), None):
            where = quote("::".join(function.scope)) if function.scope else "the global namespace"
            called = quote("::".join([*listed.kernel.scope, function.name.text]))
            message = f"The generated code calls {called}, and this is in {where}. Move it, or change `kernel_name`."
            yield Report(file.at(function.name.locate()), message, listed.related)


@rule("executorch-kernel", WARNING)
def kernel_linkage(file: KernelFile, kernels: list[Listed]) -> Reports:
    for function in file.scanned.functions:
        word = next((each for each in ("static", "inline") if each in function.before), None)
        place = function.scope, function.name.text
        own = (each for each in kernels if word and (each.kernel.scope, each.kernel.wanted.name) == place)
        listed = next((each for each in own if file.head_of(function).takes(each.kernel.wanted)), None)
        if word and listed and not listed.may_be_elsewhere(must_fit=True):
            message = f"The generated code cannot call a kernel that is {quote(word)}. Remove the word."
            report = Report(file.at(function.span_of(word)), message, listed.related)
            yield report if function.is_from_macro else report.replaced_by("", safe=False)


def _may_be_in_a_library(listed: Listed, function: Function) -> bool:
    """A vendor's list names ExecuTorch's own kernels too, for operators that the vendor has an unused kernel for."""
    kernel = listed.kernel
    outer = [[word for word in scope if word not in ("native", ANONYMOUS)] for scope in (kernel.scope, function.scope)]
    return kernel.is_aten and kernel.scope == ("torch", "executor", "native") and outer[0] != outer[1]


@rule("executorch-kernel", WARNING)
def misspelt_kernel(file: KernelFile, kernels: list[Listed]) -> Reports:
    names = {each.kernel.wanted.name for each in kernels}
    for function in file.scanned.functions:
        name = function.name.text
        if name in names or function.is_local or function.scope[-1:] != ("native",):
            continue
        head = file.head_of(function)
        fitting = (each for each in kernels if each.kernel.scope == function.scope and head.takes(each.kernel.wanted))
        absent = {each.kernel.wanted.name: each for each in fitting if not each.functions_in(file)}
        listed = absent.get(meant_kernel(name, absent) or "")
        if listed and not listed.may_be_elsewhere(must_fit=False):
            message = f"No list names {quote(name)}, and {quote(listed.kernel.wanted.name)} is not defined. Give both one name."
            yield Report(file.at(function.name.locate()), message, listed.related)


@rule("operators-not-found", HINT)
def list_not_found(file: KernelFile, kernels: list[Listed]) -> Reports:
    natives = (each for each in file.scanned.functions if each.scope[-1:] == ("native",))
    if not kernels and (found := next((each for each in natives if _takes_context(file, each)), None)):
        message = "No ExecuTorch list with known operators was found for this file, so its kernels are not checked."
        yield Report(file.at(found.name.locate()), message)


KERNELS: Checks[[KernelFile, list[Listed]]] = Checks(
    list_not_found, kernel_out_of_reach, kernel_linkage, misspelt_kernel
)


class ExecuTorchSourceChecker(FileChecker):
    checks = (KERNELS, SIGNATURE)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file = snapshot.file(ExecuTorchSource)
        if file is None:
            return []
        kernels = [
            Listed(kernel, listing, snapshot, file)
            for listing in lists_above(snapshot, ExecuTorchFile)
            if (listed := listing.file(ExecuTorchFile))
            for kernel in kernels_of(listed, listing.operators)
        ]
        results = KERNELS.run(file, kernels)
        # Several lists may name one kernel, and several entries the overloads of one name.
        overloads: dict[object, dict[object, Listed]] = {}
        defined = {each.name.text for each in file.scanned.functions}
        for each in (each for each in kernels if each.kernel.wanted.name in defined):
            _, scope, _, wanted = each.kernel
            types = tuple(parameter.type for parameter in wanted.parameters)
            overloads.setdefault((scope, wanted.name), {}).setdefault(types, each)
        for by_types in overloads.values():
            results += _compared(file, list(by_types.values()))
        return results


def _compared(file: KernelFile, overloads: list[Listed]) -> list[Result]:
    """Never an error: a build may select other operators, and a kernel need not include the generated header."""
    functions = overloads[0].functions_in(file)
    results = []
    for function, at in zip(functions, pair(file, functions, [each.kernel.wanted for each in overloads]), strict=True):
        if at is None:
            continue
        listed, wanted = overloads[at], overloads[at].kernel.wanted
        head = file.head_of(function)
        if head.takes(wanted) is False and listed.may_be_elsewhere(must_fit=True):
            continue
        found = SIGNATURE.run(Comparison(file, function, wanted, listed.related, is_proved=False, is_declared=False))
        if head.takes(wanted._replace(parameters=wanted.parameters[1:])):
            message = f"The form of {quote(wanted.name)} without the context is declared, but never called. Add {quote(wanted.parameters[0].type)} as its first parameter."
            place = file.at(function.name.locate())
            found = [each._replace(report=each.report._replace(place=place, message=message)) for each in found]
        results += found
    return results
