"""A kernel together with the schema that it has to fit."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from shape_lsp.formats.cpp_operators.kernels import types
from shape_lsp.formats.cpp_operators.kernels.expression import LAMBDA
from shape_lsp.formats.cpp_operators.kernels.resolving import Kernel, Overload, Site
from shape_lsp.formats.kernels.comparing import parameter_mistake
from shape_lsp.formats.kernels.rewriting import parameter_edits, replacement
from shape_lsp.model.cpp.parameters import Parameter
from shape_lsp.model.custom_operators import CustomDeclaration, is_known
from shape_lsp.model.kernels.wanted import Head, Wanted
from shape_lsp.model.symbols import Declaration
from shape_lsp.rules.rule import Related, Report
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.text import Edit, Location, Span, common_length
from shape_lsp.workspace.project import Project

#: Advice with the `auto` that stands for a type whose C++ we do not know.
_NO_KNOWN_TYPE = re.compile(r"\. Write `[^`]*\bauto\b[^`]*`\.")


class Pairing(NamedTuple):
    kernel: Kernel
    overload: Overload
    #: None if no schema of the operator can be read.
    declaration: Declaration | None
    #: False if the function or the schema is a guess.
    is_proved: bool

    @property
    def site(self) -> Site:
        return self.overload.sites[0]

    @property
    def is_stable(self) -> bool:
        return self.kernel.registration.block.is_stable

    @property
    def is_compared(self) -> bool:
        """Whether PyTorch makes a boxed kernel of it, from its signature."""
        return self.is_stable == self.kernel.expression.has_box and not is_boxed(self.site.head)

    @property
    def wanted(self) -> Wanted | None:
        return self.wanted_of(self.site) if self.is_compared else None

    def wanted_of(self, site: Site) -> Wanted | None:
        name = site.declared.function.name.text
        return _wanted(name, site.head, self.declaration.schema, self.is_stable) if self.declaration else None

    def fits(self, site: Site) -> bool:
        """True unless the source shows a difference."""
        wanted = self.wanted_of(site)
        return not wanted or (site.head.takes(wanted) is not False and not self.has_wrong_result(site))

    def has_wrong_result(self, site: Site) -> bool:
        wanted = self.wanted_of(site)
        if not (wanted and wanted.result and self.declaration):
            return False
        ours = types.inferred_results(site.head.result, self.is_stable)
        theirs = types.inferred_results(wanted.result, self.is_stable)
        if ours is None:
            return False
        if theirs is None:
            return len(ours) != len(self.declaration.schema.returns)
        pairs = zip(ours, theirs, strict=False)
        return len(ours) != len(theirs) or any(types.fits(*pair, self.is_stable) is False for pair in pairs)

    def report(self, site: Site, span: Span, message: str, title: str = "", edits: list[Edit] | None = None) -> Report:
        """A fix changes a type that the body relies on, so it is never safe."""
        document, function = site.declared.document, site.declared.function
        message = _NO_KNOWN_TYPE.sub(", which does not fit the schema. Change one of the two.", message)
        message = re.sub(f"^`{LAMBDA}`", "The lambda", message)
        related: Related = ((self.kernel.registration.location, "It is registered here."),)
        if self.declaration and self.declaration.location != self.kernel.registration.location:
            related = ((self.declaration.location, "The schema is here."), *related)
        others = (each for each in self.overload.sites if each is not site)
        related += tuple((each.declared.location, "It is also declared here.") for each in others)
        report = Report(Location(document, span), message, related, accepted=not self.is_proved)
        # The edits would be for all uses of a macro, or leave a cast or a prototype in the same file behind.
        is_repeated = sum(each.declared.document is document for each in self.overload.sites) > 1
        if not edits or function.is_from_macro or is_repeated or self.kernel.expression.has_cast:
            return report
        if any(re.search(r"\bauto\b", edit.text) for edit in edits):
            return report
        return report.fixed_by(title, *((Location(document, span), text) for span, text in edits), safe=False)

    def parameter_report(self, site: Site, wanted: Wanted, ending: str) -> Report:
        function, text = site.declared.function, site.declared.document.text
        index, message = parameter_mistake(site.head, wanted)
        span = function.parentheses()[1] if index is None else function.parameters()[index].span
        edits = [] if function.is_from_macro else parameter_edits(text, function, site.head, wanted)
        return self.report(site, span, message + ending, "Write the parameters that it needs", edits)

    def result_report(self, site: Site, result: str, ending: str) -> Report:
        function, text = site.declared.function, site.declared.document.text
        span = function.result_span()
        message = f"{quote(function.name.text)} returns {quote(site.head.result)}. Write {quote(result)}.{ending}"
        if self.declaration and self.declaration.schema.returns_span.of(self.declaration.schema.text) == "None":
            message = "No C++ result fits the schema's `None`. For no result, write `-> ()` there."
        # Without a change to its body, a function cannot gain or lose its result.
        edits = [replacement(text, span, result)] if span and "void" not in (result, site.head.result) else []
        return self.report(site, span or function.name.locate(), message, f"Return {quote(result)}", edits)


def is_boxed(head: Head) -> bool:
    """Whether it takes its arguments from a stack."""
    return any(re.search(r"\b(Stack|StableIValue|OperatorHandle)\b", each) for each in head.types) or (
        len(head.types) == 3 and head.types[0].endswith("*") and "uint64_t" in head.types[1]
    )


def takes_key_set(head: Head) -> bool:
    return bool(head.types) and types.inferred_parameter(head.types[0]) == types.KEY_SET


@lru_cache(maxsize=1024)
def _wanted(name: str, head: Head, schema: Schema, is_stable: bool) -> Wanted:
    inferred = [types.inferred_parameter(each) for each in head.types]
    is_symbolic = any(map(types.is_symbolic, head.types)) or (None if None in inferred else False)
    # One that takes a `SymInt` by reference is told to take it by value, rather than to take an integer.
    wants_symints = is_symbolic is not False or any(each in types.SYMINT_TYPES for each in inferred)
    parameters = [
        Parameter(types.parameter_type(each, is_stable, wants_symints), each.name or "") for each in schema.arguments
    ]
    may_take_key_set = inferred[:1] == [None] and len(inferred) > len(parameters)
    if not is_stable and (takes_key_set(head) or may_take_key_set):
        parameters.insert(0, Parameter(f"c10::{types.KEY_SET}", head.names[0]))
    result = types.result_type(schema.returns, is_stable)
    return Wanted(name, result, tuple(parameters), types.Fitting(is_stable, is_symbolic))


def declarations_of(project: Project, kernel: Kernel) -> list[Declaration]:
    """Those that the kernel may be built with, the nearest first. Empty if one of them cannot be read."""
    registration = kernel.registration
    path = registration.location.document.path
    found = project.index.resolve(registration) if is_known(registration.id.name) else []
    found = [each for each in found if each.location.document.path == path] or found
    if not all(map(_is_readable, found)):
        return []
    return sorted(found, key=lambda each: -common_length(each.location.document.path.parts, path.parts))


def _is_readable(declaration: Declaration) -> bool:
    schema = declaration.schema
    is_valid = declaration.is_readable if isinstance(declaration, CustomDeclaration) else not schema.problems
    return is_valid and schema.is_complete and "..." not in schema.text


def pairing_of(project: Project, kernel: Kernel) -> Pairing:
    """Of several functions and schemas: two that fit if there are any, and otherwise the closest."""

    def distance(pairing: Pairing) -> tuple[bool, tuple[int, int]]:
        wanted = pairing.wanted
        is_wrong = wanted is not None and not pairing.fits(pairing.site)
        return is_wrong, pairing.site.head.distance(wanted) if wanted else (0, 0)

    first, *others = pairings = list(_pairings(project, kernel))
    return min(pairings, key=distance) if others else first


def _pairings(project: Project, kernel: Kernel) -> Iterator[Pairing]:
    namespace = kernel.registration.id.namespace
    declarations: list[Declaration | None] = [*declarations_of(project, kernel)]
    for declaration in declarations or [None]:
        is_guess = declaration is not None and declaration.id.namespace != namespace
        for overload in kernel.overloads:
            yield Pairing(kernel, overload, declaration, kernel.is_seen and not is_guess)
