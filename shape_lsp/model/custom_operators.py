"""Operators that a project defines when it is loaded, from C++ or Python, rather than in native_functions.yaml."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from shape_lsp.limits import MAX_OVERLOADS
from shape_lsp.model.parsed_file import ParsedFile, first_at
from shape_lsp.model.release_runtime import ALL_RUNTIME_TYPES
from shape_lsp.model.symbols import Declaration, OperatorId, Reference, Symbol
from shape_lsp.syntax.cpp.directives import Branch
from shape_lsp.syntax.problem import Fault, Problem, quote
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.syntax.source_string import SourceString
from shape_lsp.text import Document, Location, Span

#: A part of a name of which nothing is known.
UNKNOWN = "{?}"
#: The kind of a reference that names an operator in order to call it.
CALL = "call"
_KEY_ALIASES = {
    "": "CompositeImplicitAutograd",
    "DefaultBackend": "CompositeExplicitAutograd",
    "Autocast": "AutocastCUDA",
    "CPUTensorId": "CPU",
    "CUDATensorId": "CUDA",
    **{f"PrivateUse{number}_PreAutograd": f"AutogradPrivateUse{number}" for number in (1, 2, 3)},
}
_UNKNOWN_PART = r"\{[^{}]*\}"


def is_known(name: str) -> bool:
    """What only the build knows of a name or a namespace stands in braces: `{TORCH_EXTENSION_NAME}_cache`."""
    return "{" not in name


def may_be(name: str, known: str) -> bool:
    """Whether a name with unknown parts may turn out to be another."""
    first, *others = re.split(_UNKNOWN_PART, name)
    if not others:
        return name == known
    if not known.startswith(first):
        return False
    reached = len(first)
    for part in others[:-1]:
        if (found := known.find(part, reached)) < 0:
            return False
        reached = found + len(part)
    return known.endswith(others[-1], reached)


def table_key_of(key: str) -> str:
    """The one name under which the dispatcher keeps a kernel for a key that has several."""
    return _KEY_ALIASES.get(key, key)


class Conditional:
    """Code that only some builds or runs may reach."""

    #: The `#if` branches that it stands in, outermost first.
    branches: tuple[Branch, ...] = ()
    #: Tells apart the `if`, loop or function that it stands in. None if it runs whenever its file is loaded.
    guard: Hashable | None = None


class Library(NamedTuple):
    """The one place that may own a namespace: `TORCH_LIBRARY`, or a `Library` of the kind `DEF`."""

    namespace: str
    location: Location
    branches: tuple[Branch, ...] = ()
    guard: Hashable | None = None
    #: The edit that makes it a fragment.
    as_fragment: tuple[Location, str] | None = None


class CustomDeclaration(Declaration, Conditional):
    """A `def` in C++, or a `define` or `custom_op` in Python."""

    #: An unknown lowercase type is a variable, as with `torch::schema(text, true)`.
    allows_type_variables = False
    #: Another of its sort takes its place, as with `custom_op`.
    is_replaceable = False

    def __init__(self, schema: Schema, location: Location, namespace: str, string: SourceString | None) -> None:
        super().__init__(schema, location, namespace)
        #: The schema's text as it is written in the file of `location`. None if it is inferred from a function.
        self.string = string

    @cached_property
    def is_readable(self) -> bool:
        """Whether all of the schema is known and valid, so that other code can be compared with it."""
        schema = self.schema
        is_known_type = (name in ALL_RUNTIME_TYPES or name.startswith("__torch__.") for name, _ in schema.named_types)
        return schema.is_complete and not schema.problems and all(is_known_type)

    def renamed(self, new: OperatorId) -> list[tuple[Location, str]]:
        """The edits that give it another name or overload. Empty if that is not written out."""
        return []

    def locate(self, span: Span) -> Location:
        """Where a part of the schema is written."""
        return Location(self.location.document, self.string.locate(span)) if self.string else self.location


class Registration(Reference, Conditional):
    """Attaches a function to an operator: an `impl`, a fake or a gradient. `function` is its name at this place."""

    kind = "impl"
    computes: Literal["values", "shapes", "gradients"] = "values"
    #: Empty if it has none, and None if it is unknown.
    dispatch_key: str | None = None
    #: Where its library is given the namespace, if the name has none.
    namespace_location: Location | None = None
    #: Its code reckons with an operator that does not exist.
    may_be_absent = False

    @property
    def needs_operator(self) -> bool:
        """PyTorch refuses it if the operator does not exist."""
        return False

    @property
    def is_by_name(self) -> bool:
        """It gives the operator's name, rather than an object that some other code has looked up."""
        return True

    @property
    def table_key(self) -> str | None:
        return None if self.dispatch_key is None else table_key_of(self.dispatch_key)

    @property
    def function_name(self) -> str:
        """Empty for a lambda, or another expression that names no function."""
        return self.function.text if self.function else ""

    @property
    def label(self) -> str:
        """What tells it from the operator's other registrations."""
        if self.kind != Registration.kind:
            return self.kind
        return "unknown key" if self.dispatch_key is None else self.dispatch_key or "any key"


class CustomFile(ParsedFile):
    """A C++ or Python source. It is parsed with its project at hand, since a macro or a wrapper may stand elsewhere."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.declarations: list[CustomDeclaration] = []
        self.libraries: list[Library] = []
        #: The operators that it may define beyond those, with unknown parts in braces: `mylib::{?}`, `{?}::gemm_{?}`.
        self.hidden: list[OperatorId] = []
        #: How many of its definitions, registrations and other uses of a library could not be followed.
        self.not_understood = 0
        #: It registers kernels under names that are computed.
        self.has_unknown_kernels = False
        self._namesakes: Counter[tuple[str, str]] = Counter()

    def admits(self, item: CustomDeclaration | Registration) -> bool:
        """Counts one more. Rules compare those of one name with each other, so there is a limit to them."""
        key = item.id.name, item.kind if isinstance(item, Registration) else ""
        self._namesakes[key] += 1
        if self._namesakes[key] == MAX_OVERLOADS + 1:
            message = f"{quote(item.id.name)} is registered more than {MAX_OVERLOADS} times. The rest are not checked."
            self.problems.append(Problem(Fault.LIMIT, item.location.span, f"{message} Use other names."))
            self.hidden.append(OperatorId(UNKNOWN, item.id.name, ""))
            self.has_unknown_kernels = True
        return self._namesakes[key] <= MAX_OVERLOADS

    @cached_property
    def kernels(self) -> list[Registration]:
        return [each for each in self.references if isinstance(each, Registration) and each.kind == Registration.kind]

    @cached_property
    def contents(self) -> set[tuple[OperatorId, str | None]]:
        """Each operator that it defines, and each that it gives a kernel, with the key."""
        return {(each.id, "") for each in self.declarations} | {(each.id, each.table_key) for each in self.kernels}

    def declarations_named(self, name: str) -> Sequence[CustomDeclaration]:
        return [each for each in self.declarations if each.id.name == name]

    def count_hiding(self, id_: OperatorId) -> int:
        """How many of `hidden` may be an operator."""
        return sum(_may_be_one(each.namespace, id_.namespace) and may_be(each.name, id_.name) for each in self.hidden)

    def symbol_at(self, offset: int) -> Symbol | None:
        declared = (Symbol(each.location.span, each) for each in self.declarations)
        return first_at(offset, declared) or super().symbol_at(offset)


class CustomOperators:
    """The declarations and references of all of a project's C++ and Python, by name."""

    def __init__(self, files: Iterable[CustomFile]) -> None:
        self.files = list(files)
        self.declarations = [each for file in self.files for each in file.declarations]
        self.hidden = {each for file in self.files for each in file.hidden}
        self._declarations: dict[str, list[CustomDeclaration]] = {}
        self._namespaces: dict[str, list[CustomDeclaration]] = {}
        self._owners: dict[str, list[Library]] = {}
        self._files = {file.document.path: file for file in self.files}
        for library in (each for file in self.files for each in file.libraries):
            self._owners.setdefault(library.namespace, []).append(library)
        for each in self.declarations:
            self._namespaces.setdefault(each.id.namespace, []).append(each)
            self._declarations.setdefault(each.id.name, []).append(each)

    def overloads(self, namespace: str, name: str) -> list[CustomDeclaration]:
        """Every definition of a name. One whose namespace only the build knows counts if no other does."""
        named = self._declarations.get(name, [])
        return [each for each in named if each.id.namespace == namespace] or [
            each for each in named if _may_be_one(each.id.namespace, namespace)
        ]

    def in_namespace(self, namespace: str) -> list[CustomDeclaration]:
        """Those written with this very namespace, or with any that an unknown one may be."""
        return [each for known, defined in self._namespaces.items() if may_be(namespace, known) for each in defined]

    def owners(self, namespace: str) -> list[Library]:
        return self._owners.get(namespace, [])

    def file_at(self, path: Path) -> CustomFile | None:
        return self._files.get(path)

    def resolve(self, reference: Reference) -> list[CustomDeclaration]:
        """More than one for a call that names no overload, and for an operator that is defined in several places."""
        namespace, name, _ = reference.id
        return [each for each in self.overloads(namespace, name) if reference.has_overload_of(each)]

    def references_named(self, name: str) -> list[Reference]:
        return self._references.get(name, [])

    def references_to(self, declaration: Declaration) -> list[Reference]:
        return [each for each in self.references_named(declaration.id.name) if self._refers(each, declaration)]

    def may_hide(self, id_: OperatorId) -> bool:
        """Whether code that was not understood may define an operator."""
        return any(file.count_hiding(id_) for file in self.files)

    def _refers(self, reference: Reference, declaration: Declaration) -> bool:
        return reference.refers_to(declaration) or any(each.id == declaration.id for each in self.resolve(reference))

    @cached_property
    def _references(self) -> dict[str, list[Reference]]:
        by_name: dict[str, list[Reference]] = {}
        for file in self.files:
            for reference in file.references:
                by_name.setdefault(reference.id.name, []).append(reference)
        return by_name


def _may_be_one(namespace: str, other: str) -> bool:
    return may_be(namespace, other) or may_be(other, namespace)
