"""What may be registered only once: the owner of a namespace, an operator, and its kernel for a key."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from shape_lsp.limits import MAX_OVERLOADS
from shape_lsp.model.custom_operators import (
    UNKNOWN,
    CustomDeclaration,
    CustomFile,
    Library,
    Registration,
    is_known,
)
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, rule
from shape_lsp.syntax.cpp.directives import is_within
from shape_lsp.syntax.problem import quote
from shape_lsp.text import Location
from shape_lsp.workspace.project import Project

Item = TypeVar("Item", Library, CustomDeclaration, Registration)
_IF_BOTH = "If both are loaded, "


class _Repeat(NamedTuple):
    first: Location
    #: Whatever reaches one of the two reaches the other.
    is_certain: bool


def _repeats(
    items: Sequence[Item],
    identity: Callable[[Item], Hashable],
    elsewhere: Callable[[Item], Iterable[Item]],
    file: CustomFile,
    project: Project,
) -> Iterator[tuple[Item, _Repeat]]:
    """The items that repeat an earlier one of their file, or one of a file that is probably loaded with it."""
    seen: dict[Hashable, list[Item]] = {}
    for item in items:
        namespace = item.namespace if isinstance(item, Library) else item.id.namespace
        if UNKNOWN in namespace:
            continue
        earlier = seen.setdefault(identity(item), [])
        found = [_Repeat(each.location, each.branches == item.branches) for each in earlier if _may_meet(each, item)]
        # A namespace from a compiler flag may be another in each file.
        if not earlier and is_known(namespace) and _is_unconditional(item):
            others = (each for each in elsewhere(item) if identity(each) == identity(item) and _is_unconditional(each))
            first = next((each.location for each in others if _is_loaded_with(file, each.location, project)), None)
            found += [_Repeat(first, False)] if first else []
        if found:
            yield item, max(found, key=lambda each: each.is_certain)
        if len(earlier) < MAX_OVERLOADS:
            earlier.append(item)


def _may_meet(one: Item, other: Item) -> bool:
    """Conditions are not compared, so two under different ones may well exclude each other."""
    is_nested = is_within(one.branches, other.branches) or is_within(other.branches, one.branches)
    return one.guard == other.guard and is_nested


def _is_unconditional(item: Item) -> bool:
    return not item.branches and item.guard is None


def _is_loaded_with(file: CustomFile, place: Location, project: Project) -> bool:
    """False for a file that looks like a variant of this one, between which the build chooses."""
    path, other_path = file.document.path, place.document.path
    other = project.custom_operators.file_at(other_path)
    if path == other_path or other is None or _is_program(file) or _is_program(other):
        return False
    is_port = ".hip" in (path.suffix, other_path.suffix) and path.stem == other_path.stem
    if is_port or (path.parent != other_path.parent and (path.stem == other_path.stem or _own_same(file, other))):
        return False
    shared = len(file.contents & other.contents)
    is_variant = shared > 1 and 2 * shared > min(len(file.contents), len(other.contents))
    return not (is_variant or (shared and _own_same(file, other)))


def _own_same(one: CustomFile, other: CustomFile) -> bool:
    return not {each.namespace for each in one.libraries}.isdisjoint(each.namespace for each in other.libraries)


def _is_program(file: CustomFile) -> bool:
    """Each test is a program of its own, as is a script."""
    path = file.document.path
    if path.suffix == ".py" and file.document.count("__main__"):
        return True
    return not {"test", "tests"}.isdisjoint([*path.stem.lower().split("_"), path.parent.name])


@rule("duplicate-library", ERROR)
def duplicate_library(file: CustomFile, project: Project) -> Reports:
    """A namespace has two owners. Only one library may own it; any number of fragments may add to it. Across files,
    where only the build knows whether both are loaded, it is a warning.

    Bad:
        TORCH_LIBRARY(mylib, m) { m.def("halve(Tensor x) -> Tensor"); }
        TORCH_LIBRARY(mylib, m) { m.def("twice(Tensor x) -> Tensor"); }
    Good:
        TORCH_LIBRARY(mylib, m) { m.def("halve(Tensor x) -> Tensor"); }
        TORCH_LIBRARY_FRAGMENT(mylib, m) { m.def("twice(Tensor x) -> Tensor"); }
    """

    def elsewhere(library: Library) -> list[Library]:
        return project.custom_operators.owners(library.namespace)

    for library, repeat in _repeats(file.libraries, lambda each: each.namespace, elsewhere, file, project):
        outcome = "PyTorch refuses the second" if repeat.is_certain else f"{_IF_BOTH}PyTorch refuses the second"
        message = f"Another library also defines {quote(library.namespace)}. {outcome}. Make one a `FRAGMENT`."
        report = Report(library.location, message, ((repeat.first, "The other library."),), not repeat.is_certain)
        if library.as_fragment:
            report = report.fixed_by("Make it a fragment", library.as_fragment, safe=repeat.is_certain)
        yield report


@rule("duplicate-operator", ERROR)
def defined_twice(file: CustomFile, project: Project) -> Reports:
    def elsewhere(declaration: CustomDeclaration) -> list[CustomDeclaration]:
        return project.custom_operators.overloads(*declaration.id[:2])

    for declaration, repeat in _repeats(file.declarations, lambda each: each.id, elsewhere, file, project):
        is_replaced = all(each.is_replaceable for each in elsewhere(declaration) if each.id == declaration.id)
        verdict = "PyTorch keeps only the second" if is_replaced else "PyTorch refuses the second"
        outcome = verdict if repeat.is_certain else _IF_BOTH + verdict
        message = f"{quote(declaration.id.text)} is defined twice. {outcome}. Remove one, or give it an overload name."
        related = ((repeat.first, "The other definition."),)
        yield Report(declaration.location, message, related, is_replaced or not repeat.is_certain)


@rule("repeated-dispatch-key", WARNING)
def second_kernel(file: CustomFile, project: Project) -> Reports:
    def identity(kernel: Registration) -> Hashable:
        return kernel.id, kernel.kind, kernel.table_key

    def elsewhere(kernel: Registration) -> list[Registration]:
        named = project.custom_operators.references_named(kernel.id.name)
        return [each for each in named if isinstance(each, Registration)]

    # Two definitions with a kernel each have their own finding.
    defined = {each.location for each in file.declarations}
    kernels = [each for each in file.kernels if each.table_key]
    for kernel, repeat in _repeats(kernels, identity, elsewhere, file, project):
        if kernel.location in defined and len(project.custom_operators.resolve(kernel)) > 1:
            continue
        key = f"for {quote(kernel.dispatch_key)}" if kernel.dispatch_key else "without a dispatch key"
        outcome = "The later one" if repeat.is_certain else f"{_IF_BOTH}the later one"
        message = f"{quote(kernel.id.text)} has another kernel {key}. {outcome} replaces the other. Remove one."
        yield Report(kernel.location, message, ((repeat.first, "The other kernel."),))
