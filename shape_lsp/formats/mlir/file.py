"""torch-mlir's library, whose functions are named `namespace〇operator〇overload〡kind`.

torch-mlir compares each `def` line with a schema as text, so the file is read as text here too.
"""  # noqa: RUF002

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from shape_lsp.formats.mlir import BAR, DOT
from shape_lsp.formats.shape_functions.mappings import Definition, FunctionUse, size_problems
from shape_lsp.model.parsed_file import ParsedFile, first_at
from shape_lsp.model.symbols import OperatorId, Reference, Symbol
from shape_lsp.syntax.problem import Problem
from shape_lsp.syntax.python import end_of_brackets, end_of_function, parse_python, syntax_problem
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.text import Document, Location, Span

KINDS = ("shape", "dtype", "decomposition", "has_value_semantics")
_EXEMPTION = "@not_present_in_registry"
_UPSTREAM_IMPORT = r"(?:import torch\.jit\.|from torch\.jit import )_shape_functions(?: as (\w+))?"
# Long strings and comments are matched so that they are passed over.
_SKIPPED = r"""#[^\r\n]*|\"\"\".*?\"\"\"|'''.*?'''"""


@dataclass(slots=True, eq=False)
class MlirFunction(Definition):
    namespace: str
    operator: OperatorName
    #: What follows the bar. Empty if there is none.
    kind: str
    #: From `def` to the end of the line on which its parameters end.
    header: Span
    #: From the first decorator to the end of the body.
    extent: Span
    #: It says that it has no schema.
    is_exempt: bool


class MlirReference(Reference):
    kind = "torch-mlir"

    def __init__(self, function: MlirFunction) -> None:
        super().__init__(OperatorId.parse(function.operator.text, function.namespace), function.name_location)
        self.function = function.name_location if function.kind == "shape" else None

    def renamed(self, old: OperatorId, new: OperatorId) -> list[tuple[Location, str]]:
        return []


class MlirFile(ParsedFile):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        #: The functions that are named after an operator.
        self.functions: list[MlirFunction] = []
        #: Each `X` of `upstream_shape_functions.X`.
        self.upstream_uses: list[Span] = []
        self.problems = size_problems(document)
        if self.problems:
            return
        text = document.text
        alias = re.search(_UPSTREAM_IMPORT, text)
        module = (alias[1] or "_shape_functions") if alias else "upstream_shape_functions"
        pattern = (
            rf"{_SKIPPED}|@(?<![^\r\n\ufeff]@)(?P<decorator>)"
            rf"|def(?<![^\r\n\ufeff]def)[ \t]+(?P<name>\w+)|{module}\.(?P<use>\w+)"
        )
        decorators: list[int] = []
        for match in re.finditer(pattern, text, re.DOTALL):
            if match.lastgroup == "use":
                self.upstream_uses.append(Span(*match.span("use")))
            elif match.lastgroup == "decorator":
                decorators.append(match.start())
            elif match.lastgroup == "name":
                self._read_function(match, decorators)
                decorators = []
        self.problems = self._syntax_problems()

    def _syntax_problems(self) -> list[Problem]:
        # After an edit, only the function that has changed is parsed again.
        text = self.document.text
        cuts = [0, *(function.extent.start for function in self.functions), len(text)]
        if all(_is_python(text[start:end]) for start, end in pairwise(cuts)):
            return []
        module = parse_python(text)
        return [] if isinstance(module, ast.Module) else [syntax_problem(self.document, module)]

    @cached_property
    def in_force(self) -> dict[str, MlirFunction]:
        """By name. A later definition replaces an earlier one."""
        return {function.name: function for function in self.functions}

    @cached_property
    def references(self) -> list[MlirReference]:
        return [MlirReference(function) for function in self.in_force.values()]

    def symbol_at(self, offset: int) -> Symbol | None:
        names = (Symbol(each.name_location.span, MlirReference(each)) for each in self.functions)
        uses = (
            Symbol(each, FunctionUse(self.at(each), None, each.of(self.document.text))) for each in self.upstream_uses
        )
        return first_at(offset, names) or first_at(offset, uses)

    def item_at(self, offset: int) -> Span:
        return self.first_on_line(offset, self._extents)

    @cached_property
    def _extents(self) -> list[Span]:
        return [function.extent for function in self.functions]

    def _read_function(self, match: re.Match[str], decorators: list[int]) -> None:
        text, name, start = self.document.text, match["name"], match.start()
        end = end_of_function(text, start, len(text))
        name_location = Location(self.document, Span(*match.span("name")))
        source = Location(self.document, Span(start, end))
        if DOT not in name:
            return
        qualified, _, kind = name.partition(BAR)
        namespace, _, operator = qualified.partition(DOT)
        closing = end_of_brackets(text, match.end(), end) or match.end()
        rest_of_line = re.compile(r"[^\r\n]*").match(text, closing)
        header = Span(start, rest_of_line.end() if rest_of_line else closing)
        extent = Span(decorators[0] if decorators else start, end)
        is_exempt = any(text.startswith(_EXEMPTION, each) for each in decorators)
        operator_name = OperatorName(operator.replace(DOT, "."))
        self.functions.append(
            MlirFunction(name, name_location, source, namespace, operator_name, kind, header, extent, is_exempt)
        )


@lru_cache(maxsize=2048)
def _is_python(text: str) -> bool:
    return isinstance(parse_python(text), ast.Module)


def function_name(namespace: str, operator: str, kind: str) -> str:
    return f"{namespace}.{operator}".replace(".", DOT) + BAR + kind
