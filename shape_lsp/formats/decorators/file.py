"""The functions that `register_meta` and `register_decomposition` attach to operators.

These files have some 30,000 lines, so they are searched as text, and only the decorators are looked at.
"""

from __future__ import annotations

import re

from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.model.symbols import ATEN, Declaration, OperatorId, Reference
from shape_lsp.syntax.python import end_of_brackets
from shape_lsp.text import Document, Location, Span

META, DECOMPOSITION = "meta-function", "decomposition"
_KINDS = {"register_meta": META, "register_decomposition": DECOMPOSITION}


class Registration(Reference):
    def __init__(self, kind: str, name: str, overload: str | None, location: Location, function: Location) -> None:
        """An overload of None stands for all. `function` is the one that is decorated, or the helper that makes one."""
        super().__init__(OperatorId(ATEN, name, overload or ""), location)
        self.kind = kind
        self.function = function
        self.covers_all = overload is None

    def refers_to(self, declaration: Declaration) -> bool:
        return self.id[:2] == declaration.id[:2] if self.covers_all else self.id == declaration.id

    def renamed(self, old: OperatorId, new: OperatorId) -> list[tuple[Location, str]]:
        """This one has its name from a function, which other Python calls by that name."""
        return []


class NamedRegistration(Registration):
    """One that spells the operator out: `aten.add.Tensor`."""

    #: It is all that stands between the brackets of `register_meta` or `register_decomposition`.
    stands_alone = False
    #: It is an item of a list there.
    is_listed = False

    def renamed(self, old: OperatorId, new: OperatorId) -> list[tuple[Location, str]]:
        return [(self.location, f"aten.{new.name}" if self.covers_all else attribute_of(new))]

    def replaced_by(self, attributes: list[str]) -> list[tuple[Location, str]]:
        """Empty if there are several, and only one can stand here."""
        document, span = self.location
        prefix = re.search(r"[\w.]*\Z", document.text[max(span.start - 40, 0) : span.start])
        qualifier = prefix[0] if prefix else ""
        text = ", ".join(qualifier + each for each in attributes)
        if len(attributes) > 1 and not self.is_listed:
            if not self.stands_alone:
                return []
            text = f"[{text}]"
        return [(Location(document, Span(span.start - len(qualifier), span.end)), text)]


def attribute_of(operator: OperatorId) -> str:
    return f"aten.{operator.name}.{operator.overload or 'default'}"


_OPERATOR = r"#[^\r\n]*|\baten\.(\w+)(?:\.(\w+))?"
#: What stands before the first argument, and before an item of a list or tuple that is the first argument.
_FIRST = r"\s*[\w.]*"
_IN_LIST = r"\s*[\[(](?:[\s\w.,]|#[^\r\n]*+)*+"
_DEF = r"[\r\n][ \t]*def[ \t]+(\w+)"
#: Decorators of `torch/_refs` that register a function under its own name, unless they are told another.
_ELEMENTWISE = r"@_make_elementwise_(?:unary|binary)_reference\("
#: Helpers that register a variant of the function that they are given, with the ending of its name.
_VARIANT_MAKERS = {
    "_make_inplace": (DECOMPOSITION, "_"),
    "_make_copy_from_view": (DECOMPOSITION, "_copy"),
    "_register_inplace_meta": (META, "_"),
}
#: Their decompositions serve one subsystem, and are no source of an operator's shapes.
_WITH_OWN_TABLES = ("/_inductor/decomposition.py", "/decompositions_for_jvp.py", "/decompositions_for_rng.py")


class DecoratedFile(ParsedFile):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._registrations: list[Registration] = []
        self._text = document.text
        for match in re.finditer(r"@(register_meta|register_decomposition)\(", self._text):
            self._read_decorator(match)
        for match in re.finditer(_ELEMENTWISE, self._text):
            self._read_elementwise(match)
        for maker, (kind, ending) in _VARIANT_MAKERS.items():
            for match in re.finditer(rf"= {maker}\(\s*(?:aten\.)?(\w+)", self._text):
                self._read_variant(match, kind, ending)

    @property
    def references(self) -> list[Registration]:
        return self._registrations

    def uses_of(self, declaration: Declaration) -> list[Reference]:
        return [] if self.document.path.as_posix().endswith(_WITH_OWN_TABLES) else self.references_to(declaration)

    def _read_decorator(self, match: re.Match[str]) -> None:
        if found := self._decorated(match):
            arguments, function = found
            kind = _KINDS[match[1]]
            self._add_named(kind, arguments, function, takes_lists=True)
            if arguments.of(self._text).isidentifier():
                self._read_helper_calls(kind, arguments.of(self._text), match.start())

    def _read_helper_calls(self, kind: str, parameter: str, offset: int) -> None:
        """A helper whose inner function is registered for its first parameter: `helper(aten.x)`."""
        start = self._text.rfind("\ndef ", 0, offset)
        helper = re.compile(rf"\ndef (\w+)\(\s*{parameter}\b").match(self._text, max(start, 0))
        if helper:
            for call in re.finditer(rf"\n{helper[1]}\(\s*([\w.]+)", self._text):
                self._add_named(kind, Span(*call.span(1)), Span(*helper.span(1)))

    def _read_elementwise(self, match: re.Match[str]) -> None:
        if found := self._decorated(match):
            arguments, function = found
            written = arguments.of(self._text)
            if re.search(r"should_register_decomposition\s*=\s*False", written):
                return
            if "aten_op" in written:
                self._add_named(DECOMPOSITION, arguments, function)
            else:
                # `entr` in `_refs/special` is `special_entr`.
                parts = self.document.path.with_suffix("").parts
                package = parts[parts.index("_refs") + 1 :] if "_refs" in parts else ()
                name = "_".join([*(part for part in package if part != "__init__"), function.of(self._text)])
                self._add(DECOMPOSITION, name, None, function, function)

    def _read_variant(self, match: re.Match[str], kind: str, ending: str) -> None:
        """`abs_ = _make_inplace(abs)`"""
        line_start = self._text.rfind("\n", 0, match.start()) + 1
        if variable := re.compile(r"(\w+) ").fullmatch(self._text, line_start, match.start()):
            span = Span(*variable.span(1))
            self._add(kind, match[1] + ending, None, span, span)

    def _decorated(self, decorator: re.Match[str]) -> tuple[Span, Span] | None:
        """A decorator's arguments, and the name of the function under it. None in a comment or a quoted example."""
        text = self._text
        line_start = text.rfind("\n", 0, decorator.start()) + 1
        indent = text[line_start : decorator.start()].rpartition("\r")[2]
        end = end_of_brackets(text, decorator.end() - 1)
        if end is None or indent.strip(" \t\ufeff"):
            return None
        function = re.compile(_DEF).search(text, end)
        return (Span(decorator.end(), end - 1), Span(*function.span(1))) if function else None

    def _add_named(self, kind: str, arguments: Span, function: Span, takes_lists: bool = False) -> None:
        text = self._text
        for match in re.compile(_OPERATOR).finditer(text, *arguments):
            if match[1]:
                overload = "" if match[2] == "default" else match[2]
                found = NamedRegistration(kind, match[1], overload, self.at(Span(*match.span())), self.at(function))
                if takes_lists and re.compile(r"\s*[],)#]").match(text, match.end()):
                    found.stands_alone = re.compile(_FIRST).fullmatch(text, arguments.start, match.start()) is not None
                    found.is_listed = re.compile(_IN_LIST).fullmatch(text, arguments.start, match.start()) is not None
                self._registrations.append(found)

    def _add(self, kind: str, name: str, overload: str | None, span: Span, function: Span) -> None:
        self._registrations.append(Registration(kind, name, overload, self.at(span), self.at(function)))
