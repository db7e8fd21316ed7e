"""From each registration to the function that it registers."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from shape_lsp.formats.cpp_operators import operator_files
from shape_lsp.formats.cpp_operators.file import CppRegistration, read
from shape_lsp.formats.cpp_operators.kernels.expression import Expression, as_function, read_expression, read_lambda
from shape_lsp.formats.cpp_operators.kernels.heads import head_of
from shape_lsp.formats.cpp_operators.kernels.lookup import Functions, definitions_named
from shape_lsp.formats.cpp_operators.kernels.outline import Declared, function_names, outline
from shape_lsp.formats.cpp_operators.kernels.types import are_same
from shape_lsp.formats.cpp_operators.kernels.visible import has_unclear_scopes, visible_paths
from shape_lsp.model.custom_operators import CustomFile, Registration
from shape_lsp.model.kernels.wanted import Head
from shape_lsp.model.symbols import ATEN
from shape_lsp.syntax.cpp.directives import exclude_each_other
from shape_lsp.text import Location, common_length
from shape_lsp.workspace.snapshot import Snapshot
from shape_lsp.workspace.sources import Sources

#: With more functions of one name than this, it is not worth asking which is meant.
_MAX_NAMESAKES = 50


class Site(NamedTuple):
    """One place where a kernel's signature is written."""

    declared: Declared
    head: Head


class Overload(NamedTuple):
    #: The definitions, the likeliest first, and then the prototypes.
    sites: list[Site]
    #: If no definition has this signature: those of its name that no prototype stands for, in any namespace.
    strays: list[Site]


class Kernel(NamedTuple):
    registration: CppRegistration
    expression: Expression
    #: Several if the name has overloads, or differs between `#if` branches.
    overloads: list[Overload]
    #: False if the registration's file sees no declaration that we know, so that a namesake elsewhere is only a guess.
    is_seen: bool
    #: False if a macro may put its overloads into different namespaces.
    has_clear_scopes: bool = True

    @property
    def paths(self) -> list[Path]:
        sites = (site for each in self.overloads for site in each.sites + each.strays)
        return [site.declared.document.path for site in sites]


def kernels_of(sources: Sources, path: Path) -> dict[Registration, Kernel]:
    """For `Sources.remembered`. The kernels that a file registers, of those that can be found."""
    file = sources.remembered(read, path)
    if file is None:
        return {}
    functions = Functions(sources, path, file.document.text)
    found = (_resolve(sources, functions, each) for each in file.registrations)
    return {each.registration: each for each in found if each and each.overloads}


def _resolve(sources: Sources, functions: Functions, registration: CppRegistration) -> Kernel | None:
    expression = read_expression(registration.kernel)
    document, scope = registration.location.document, registration.block.scope
    if expression is None:
        return None
    local_names = registration.block.local_names
    if not expression.path:
        declared = read_lambda(document, scope, expression.tokens)
        overloads = [Overload([Site(declared, head_of(sources, declared, local_names))], [])] if declared else []
        return Kernel(registration, expression, overloads, True)
    name = expression.path[-1]
    if expression.path[0] in local_names or functions.is_hidden(expression.path):
        return None
    seen = [each for each in functions.visible(scope, expression.path) if _is_built_with(each, registration)]
    found = seen
    # ATen's own kernels are declared in generated headers, and are compared with native_functions.yaml.
    if not seen and registration.id.namespace != ATEN:
        linked = [each for each in sources.remembered(definitions_named, name) if not each.function.is_local]
        found = functions.meant(linked, scope, expression.path)
    if len(found) > _MAX_NAMESAKES:
        return None
    overloads = _grouped(Site(each, head_of(sources, each)) for each in found)
    overloads = [_with_definitions(sources, each, overloads) for each in overloads]
    if expression.cast is not None:
        overloads = _chosen_by_cast(sources, registration, expression, overloads)
    return Kernel(
        registration, expression, overloads, bool(seen), len(overloads) < 2 or functions.has_clear_scopes(found)
    )


def _is_built_with(declared: Declared, registration: CppRegistration) -> bool:
    function = declared.function
    if declared.document.path != registration.location.document.path:
        return True
    # A macro's kernel and its block may stand in any order at the macro's use.
    is_later = not function.name.source.origins and function.name.start > registration.block.span.end
    return not is_later and not exclude_each_other(function.branches, registration.branches)


def have_same_parameters(one: Head, other: Head) -> bool | None:
    """None if an unknown type or a macro hides that."""
    if one.is_open or other.is_open:
        return None
    if len(one.types) != len(other.types):
        return False
    answers = {are_same(*pair) for pair in zip(one.types, other.types, strict=True)}
    return False if False in answers else None if None in answers else True


def _is_same_function(one: Site, other: Site) -> bool:
    answer = have_same_parameters(one.head, other.head)
    # Two definitions that cannot be told apart may still differ.
    is_same = answer or (answer is None and one.declared.is_definition != other.declared.is_definition)
    is_same_result = are_same(one.head.result, other.head.result) is not False
    return is_same and is_same_result and one.declared.scope == other.declared.scope


def _grouped(sites: Iterable[Site]) -> list[Overload]:
    overloads: list[Overload] = []
    for site in sorted(sites, key=lambda each: not each.declared.is_definition):
        if same := next((each for each in overloads if _is_same_function(each.sites[0], site)), None):
            same.sites.append(site)
        else:
            overloads.append(Overload([site], []))
    return overloads


def _with_definitions(sources: Sources, overload: Overload, overloads: list[Overload]) -> Overload:
    prototype = overload.sites[0]
    declared = prototype.declared
    if declared.is_definition:
        return overload
    path = declared.document.path
    named = sources.remembered(definitions_named, declared.function.name.text)
    found = [each for each in named if each.scope == declared.scope and not each.function.is_local]
    if declared.function.is_local:  # Its definition follows the block.
        own = sources.remembered(outline, path).functions[declared.function.name.text]
        found = [each for each in own if each.is_definition and each.scope == declared.scope]

    def distance(each: Declared) -> tuple[bool, int]:
        own = each.document.path
        return path not in sources.remembered(visible_paths, own), -common_length(own.parts, path.parts)

    sites = [Site(each, head_of(sources, each)) for each in sorted(found[:_MAX_NAMESAKES], key=distance)]
    if same := [each for each in sites if _is_same_function(each, prototype)]:
        return Overload(same + overload.sites, [])
    strays = [site for site in sites if not any(_is_same_function(site, each.sites[0]) for each in overloads)]
    if not sites and not sources.remembered(has_unclear_scopes, path):
        others = (
            Site(each, head_of(sources, each))
            for each in named[:_MAX_NAMESAKES]
            if _lacks_own_prototype(sources, each, path)
        )
        strays = [each for each in others if have_same_parameters(each.head, prototype.head)]
    return Overload(overload.sites, [each for each in strays if "template" not in each.head.words])


def _lacks_own_prototype(sources: Sources, definition: Declared, header: Path) -> bool:
    """Whether a definition's file includes a header, and no prototype that it sees is its own."""
    name, visible = definition.function.name.text, sources.remembered(visible_paths, definition.document.path)
    if (
        header not in visible
        or definition.function.qualifier
        or sources.remembered(has_unclear_scopes, definition.document.path)
    ):
        return False
    paths = (each for each in visible if name in sources.remembered(function_names, each))
    seen = (each for path in paths for each in sources.remembered(outline, path).functions.get(name, ()))
    return all(each.is_definition or each.function.scope != definition.function.scope for each in seen)


def _chosen_by_cast(
    sources: Sources, registration: CppRegistration, expression: Expression, overloads: list[Overload]
) -> list[Overload]:
    first = expression.tokens[0]
    opening, closing = (first._replace(text=each, is_written=False) for each in "()")
    listed = [opening, *(expression.cast or ()), closing]
    cast = as_function(registration.location.document, registration.block.scope, first.span, listed, None)
    if cast is None:
        return overloads
    head = head_of(sources, cast, registration.block.local_names)
    return [each for each in overloads if have_same_parameters(each.sites[0].head, head) is not False]


def kernel_of(sources: Sources, registration: Registration) -> Kernel | None:
    if not isinstance(registration, CppRegistration):
        return None
    return sources.remembered(kernels_of, registration.location.document.path).get(registration)


def places_of(sources: Sources, registration: Registration) -> list[Location]:
    """Where the name of a registration's kernel is defined or, failing that, declared."""
    kernel = kernel_of(sources, registration)
    found = [site.declared for each in (kernel.overloads if kernel else ()) for site in each.sites + each.strays]
    return [each.location for each in [each for each in found if each.is_definition] or found]


def kernels_written_in(sources: Sources, path: Path) -> list[Kernel]:
    """Those of any file's registrations that are defined or declared in this one."""
    names = sources.remembered(function_names, path)
    by_name = sources.remembered(_registering_by_name)
    own = [path] if path in sources.remembered(_registering) else []
    registering = sorted({*own, *(each for name in names for each in by_name.get(name, ()))})
    kernels = (kernel for each in registering for kernel in sources.remembered(kernels_of, each).values())
    return [each for each in kernels if path in each.paths]


def _registering(sources: Sources) -> frozenset[Path]:
    return frozenset(sources.remembered(operator_files.paths))


def _registering_by_name(sources: Sources) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in sources.remembered(operator_files.paths):
        for name in sources.remembered(_names, path):
            found.setdefault(name, []).append(path)
    return found


def _names(sources: Sources, path: Path) -> frozenset[str]:
    """The names of the kernels that a file registers."""
    file = sources.remembered(read, path)
    expressions = (read_expression(each.kernel) for each in (file.registrations if file else ()))
    return frozenset(each.path[-1] for each in expressions if each and each.path)


def function_files(sources: Sources) -> frozenset[Path]:
    """For `Sources.remembered`. The files that define or declare a registered kernel."""
    kernels = (
        each
        for path in sources.remembered(operator_files.paths)
        for each in sources.remembered(kernels_of, path).values()
    )
    return frozenset(path for each in kernels for path in each.paths)


def kernel_sources(snapshot: Snapshot) -> list[Path]:
    """The files with the kernels of this file's registrations and schemas."""
    file, project = snapshot.file(CustomFile), snapshot.project
    if file is None:
        return []
    uses = (use for each in file.declarations for use in project.custom_operators.references_to(each))
    registrations = (each for each in (*file.references, *uses) if isinstance(each, Registration))
    kernels = filter(None, (kernel_of(project.sources, each) for each in registrations))
    return list(dict.fromkeys(path for each in kernels for path in each.paths))
