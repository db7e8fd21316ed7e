"""The members of a backend's class, compared with the backend's file."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from shape_lsp.formats.backends.file import FORWARD_LISTS, NPU, BackendFile
from shape_lsp.formats.backends.signatures import Member, members_under
from shape_lsp.formats.kernels.comparing import SIGNATURE, Comparison
from shape_lsp.formats.kernels.file import KernelFile
from shape_lsp.formats.listed_kernels.file import BackendSource, lists_above, other_sources, sources_near
from shape_lsp.formats.listed_kernels.pairing import has_hidden_namespace, may_hide, pair
from shape_lsp.model.cpp.equality import aten_type_names
from shape_lsp.model.cpp.types import NoCppForm
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.kernels.wanted import Wanted
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.rules.rule import ERROR, HINT, Related, Report, Reports, rule
from shape_lsp.syntax.cpp.functions import Function
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import closest
from shape_lsp.syntax.yaml.nodes import string_of
from shape_lsp.text import Document, Span
from shape_lsp.workspace.snapshot import Snapshot


def class_in(document: Document, listed: BackendFile) -> str | None:
    """The backend's class, if a source names it. The generator for lazy tensors ignores `class_name`."""
    names = (string_of(listed.values.get("class_name")), f"{listed.backend}NativeFunctions")
    return next((name for name in names if name and f"{name}::" in document.text and listed.dialect is not NPU), None)


def sources(snapshot: Snapshot) -> list[Path]:
    listed = snapshot.file(BackendFile)
    if listed is None or listed.dialect is NPU or snapshot.project.modern_operators is None:
        return []
    return [each.path for each in sources_near(snapshot) if class_in(each, listed)]


class Implementation:
    """One source's part of a backend's class."""

    def __init__(
        self, source: Snapshot, file: KernelFile, listing: Snapshot, listed: BackendFile, operators: OperatorFile
    ) -> None:
        self.file, self.listed = file, listed
        self._source, self._listing = source, listing
        self.class_name = class_in(file.document, listed) or ""
        self.functions = self.functions_in(file)
        self.generated = {each.listing.name for each in members_under(("full_codegen",), listed, operators)}
        self.members: dict[str, list[Member]] = defaultdict(list)
        for member in members_under((*FORWARD_LISTS, "autograd"), listed, operators):
            self.members[member.name].append(member)
        known = {member.listing.name for members in self.members.values() for member in members}
        #: Those that may be a member's, and that have an error in the list.
        self.unknown = [each.id.name for each in listed.references if each.key != "symint" and each.name not in known]
        #: The functions that stand for a member, and those that are left over on either side.
        self.pairs: list[tuple[Function, Member, Wanted]] = []
        self.unlisted: list[Function] = []
        self.undefined: list[Member] = []
        for name in dict.fromkeys([*self.functions, *self.members]):
            with suppress(NoCppForm):
                self._pair(name)

    def functions_in(self, file: KernelFile) -> dict[str, list[Function]]:
        found: dict[str, list[Function]] = {}
        for function in file.scanned.functions:
            if function.qualifier and function.qualifier.text == self.class_name:
                found.setdefault(function.name.text, []).append(function)
        return found

    @cached_property
    def others(self) -> list[KernelFile]:
        """The other sources that define members."""
        found = other_sources(self._source, self._listing, BackendSource, f"{self.class_name}::")
        return [each for each in found if self.functions_in(each)]

    def by_hand(self, name: str) -> list[Member]:
        return [each for each in self.members.get(name, []) if each.listing.name not in self.generated]

    def wanted(self, member: Member) -> Wanted:
        types = aten_type_names(self.listed.release.name)
        return Wanted(f"{self.class_name}::{member.name}", member.result(), tuple(member.parameters()), types)

    def _pair(self, name: str) -> None:
        functions, members = self.functions.get(name, []), self.by_hand(name)
        wanted = [self.wanted(each) for each in members]
        partners = pair(self.file, functions, wanted)
        for function, at in zip(functions, partners, strict=True):
            if at is None:
                self.unlisted.append(function)
            else:
                self.pairs.append((function, members[at], wanted[at]))
        self.undefined += [each for at, each in enumerate(members) if at not in partners]

    def meant_by(self, function: Function) -> Member | None:
        """The member without a definition that an unlisted function is probably meant for."""
        name, by_name = function.name.text, {each.name: each for each in self.undefined}
        twin = name.removesuffix("_symint") if name.endswith("_symint") else name + "_symint"
        if name in self.members and twin not in by_name:
            return None
        return by_name.get(twin) or by_name.get(closest(name, by_name) or "")


def _listed_at(member: Member) -> Related:
    return ((member.listing.location, f"Listed as {quote(member.listing.name)}."),)


@rule("backend-kernel", ERROR)
def unlisted_member(backend: Implementation) -> Reports:
    """The generator declares one static member of a backend's class for each listed operator, in `cpp_namespace`. Its
    name ends in `_out` for an out variant, and then in `_symint` for an operator under `symint`, which must take a
    `SymInt`. Each needs one definition, and there can be no others. The generator counts them as text: `Class::name(` in a comment counts, and
    `namespace::Class::name(` does not.

    Given:
        backend: XLA
        cpp_namespace: torch_xla
        supported:
          - halve
    Bad:
        namespace torch_xla {
        at::Tensor XLANativeFunctions::halve_symint(const at::Tensor& self) { return self; }
        }
    Good:
        namespace torch_xla {
        at::Tensor XLANativeFunctions::halve(const at::Tensor& self) { return self; }
        }
    """
    for function in backend.unlisted:
        name = function.name.text
        is_generated = len(backend.members.get(name, [])) > len(backend.by_hand(name))
        is_misspelt = any(name.startswith(each) or closest(name, [each]) for each in backend.unknown)
        # An `#if` may keep a function for another release.
        if is_generated or is_misspelt or function.branches:
            continue
        place, list_name = backend.file.at(function.name.locate()), backend.listed.document.path.name
        if meant := backend.meant_by(function):
            message = f"The class declares {quote(meant.name)}, and no {quote(name)}. Rename this"
            if name == meant.name + "_symint":
                message += f", or add {quote(meant.listing.name)} to `symint`"
            yield Report(place, message + ".", _listed_at(meant))
        else:
            what = "this overload of " * (name in backend.members) + quote(name)
            message = f"The class does not declare {what}. List its operator in {list_name}, or remove it."
            yield Report(place, message, ((backend.listed.at(backend.listed.pairs[0][0].span), "The lists."),))


@rule("backend-kernel", ERROR)
def undefined_member(backend: Implementation) -> Reports:
    """It is reported in the source with the most members, since a check of the list alone reads no C++."""
    meant = [backend.meant_by(each) for each in backend.unlisted]
    missing = [each for each in backend.undefined if each not in meant and not may_hide(backend.file, each.name)]
    if not (missing and backend.functions):
        return
    elsewhere = [(backend.functions_in(each), each) for each in backend.others]
    size = len(backend.functions), backend.file.document.path
    if any((len(functions), file.document.path) > size for functions, file in elsewhere):
        return
    first = next(iter(backend.functions.values()))[0]
    for member in missing:
        wanted = backend.wanted(member)
        if any(member.name in functions or may_hide(file, member.name) for functions, file in elsewhere):
            continue
        signature = f"{wanted.result} {wanted.name}({', '.join(map(str, wanted.parameters))})"
        message = (
            f"{quote(member.listing.name)} is listed and not defined. Remove it from the list, or add `{signature}`."
        )
        # The definition may be generated, or in a folder that was not searched.
        yield Report(
            backend.file.at((first.qualifier or first.name).locate()), message, _listed_at(member), accepted=True
        )


@rule("backend-kernel", ERROR)
def member_in_another_namespace(backend: Implementation) -> Reports:
    value, file = backend.listed.values.get("cpp_namespace"), backend.file
    namespace = string_of(value)
    if not (value and namespace) or has_hidden_namespace(file):
        return
    wanted = tuple(namespace.split("::"))
    seen = set()
    for function in (each for functions in backend.functions.values() for each in functions):
        scope = function.scope[:-1]
        # A qualifier may repeat a namespace that is already open.
        is_right = scope[-len(wanted) :] == wanted and wanted[: len(scope) - len(wanted)] == scope[: -len(wanted)]
        is_around = wanted[: len(scope)] == scope
        used = rf"\busing\s[^;]*\b(?:{re.escape(wanted[-1])}|{re.escape(backend.class_name)})\s*;"
        if is_right or scope in seen or (is_around and re.search(used, file.document.text)):
            continue
        seen.add(scope)
        where = quote("::".join(scope)) if scope else "the global namespace"
        message = f"{quote(backend.class_name)} is declared in {quote(namespace)}, and this is in {where}. Move it."
        related = ((backend.listed.at(value.span), "The class's namespace."),)
        # From a namespace around its own, a header's `using` may find the class. A qualifier may be an alias.
        is_qualified = function.head[len(function.before)] != function.qualifier
        place = file.at((function.qualifier or function.name).locate())
        yield Report(place, message, related, accepted=is_around or is_qualified)


@rule("backend-kernel", ERROR)
def member_linkage(backend: Implementation) -> Reports:
    for function, member, _ in backend.pairs:
        for word in (word for word in ("static", "inline") if word in function.before):
            message = f"The generated code cannot call a member that is defined {quote(word)}. Remove the word."
            report = Report(backend.file.at(function.span_of(word)), message, _listed_at(member), word == "inline")
            if backend.file.document.path.suffix != ".h" or word == "static":
                yield report if function.is_from_macro else report.replaced_by("", safe=False)


def _counted(text: str, class_name: str) -> Iterator[tuple[str, Span]]:
    """What the generator takes for definitions: the last mention in a line, unless a `:` stands before it."""
    lasts = {}
    for match in re.finditer(rf"{re.escape(class_name)}::\s*(\w*)\(", text):
        lasts[text.rfind("\n", 0, match.start())] = match
    for match in lasts.values():
        if not text.endswith(":", 0, match.start()):
            yield match[1], Span(match.start(), match.end(1))


@rule("backend-kernel", ERROR)
def miscounted_member(backend: Implementation) -> Reports:
    """These are warnings, because the generator counts only if the build names the file to it."""
    file, class_name = backend.file, backend.class_name
    counted: dict[str, list[Span]] = defaultdict(list)
    for name, span in _counted(file.document.text, class_name):
        counted[name].append(span)
    explained = {each.name for each in backend.undefined}
    explained |= {each.name.text for each in backend.unlisted if not each.branches}
    for name, functions in backend.functions.items():
        members, spans = backend.by_hand(name), counted[name]
        if not members or name in explained or len(spans) == len(members) or backend.others:
            continue
        heads, ends = {each.name.locate().end: each for each in functions}, {span.end for span in spans}
        if len(spans) > len(members):
            span = next((span for span in spans if span.end not in heads), spans[-1])
            message = f"The generator counts this text as one more definition of {quote(name)}. Reword a comment; in a call, put the namespace before the class."
        else:
            span = next((each for end, each in heads.items() if end not in ends), functions[0]).name.locate()
            message = f"The generator does not find this definition. Write `{class_name}::{name}(` on a line of its own, with no namespace before it and no space before the `(`."
        yield Report(file.at(span), message, _listed_at(members[0]), accepted=True)


@rule("operators-not-found", HINT)
def list_not_found(file: KernelFile) -> Reports:
    qualifiers = (each.qualifier for each in file.scanned.functions if each.qualifier)
    if found := next((each for each in qualifiers if each.text.endswith("NativeFunctions")), None):
        message = "No backend's file with known operators was found for this class, so its members are not checked."
        yield Report(file.at(found.locate()), message)


MEMBERS: Checks[[Implementation]] = Checks(
    member_in_another_namespace, unlisted_member, undefined_member, member_linkage, miscounted_member
)
UNCHECKED: Checks[[KernelFile]] = Checks(list_not_found)


class BackendSourceChecker(FileChecker):
    checks = (MEMBERS, SIGNATURE, UNCHECKED)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file = snapshot.file(BackendSource)
        if file is None:
            return []
        for listing in lists_above(snapshot, BackendFile):
            listed, operators = listing.file(BackendFile), listing.operators
            if listed and operators and not listed.problems and class_in(file.document, listed):
                backend = Implementation(snapshot, file, listing, listed, operators)
                results = MEMBERS.run(backend)
                for function, member, wanted in backend.pairs:
                    related = (*_listed_at(member), (listing.locate(member.operator.at_name()), "Its schema."))
                    results += SIGNATURE.run(Comparison(file, function, wanted, related, not function.branches))
                return results
        return UNCHECKED.run(file)
