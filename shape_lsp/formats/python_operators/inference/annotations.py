"""The type that an annotation has when `infer_schema` looks at it."""

from __future__ import annotations

import ast
import re
from functools import cached_property

from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.inference import types
from shape_lsp.formats.python_operators.inference.types import OTHER, QUOTED, UNKNOWN, PythonType, union
from shape_lsp.formats.python_operators.texts import Text
from shape_lsp.formats.python_operators.values import (
    Class,
    Constant,
    External,
    Function,
    Items,
    Scope,
    Subscripted,
    Undefined,
    Value,
)
from shape_lsp.model.release import Release
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import parse_python
from shape_lsp.workspace.formats import PYTHON

#: Aliases can make a type of any size out of a few lines.
_MAX_PARTS = 100
_SAME_AS = {
    "torch.types.Number": types.NUMBER,
    "torch._tensor.Tensor": types.TENSOR,
    "torch.types.Tensor": types.TENSOR,
    "torch._C.dtype": PythonType("torch.dtype"),
    "torch._C.device": PythonType("torch.device"),
    "typing.Text": types.STR,
}
#: Names that are no aliases of types in the table, and that nobody registers as opaque types.
_WELL_KNOWN = re.compile(
    r"""\w+ | (?:typing|collections|collections\.abc|numbers|pathlib|numpy)\.\w+
    | torch\.(?:[A-Za-z]\w*|cuda\.\w+Tensor|types\.Device|nn\.(?:parameter\.)?[A-Z]\w+)""",
    re.VERBOSE,
)
#: PyTorch itself registers these as opaque types.
_OPAQUE = ("torch.Generator",)
#: All that a string annotation can name, in the releases that evaluate it among their own imports.
_FIXED_NAMES = (
    *("torch", "torch.Tensor", "torch.device", "torch.dtype", "torch.types"),
    *("typing", "typing.List", "typing.Optional", "typing.Sequence", "typing.Union"),
)


class UnreadableError(Exception):
    """PyTorch cannot evaluate the annotation. Its text is the message."""


class Annotations:
    """Those of one function."""

    def __init__(self, function: Function, evaluator: Evaluator, release: Release, time: int | None) -> None:
        """`time` is the moment of the registration, or None for the end of the import."""
        self._function, self._evaluator, self._release, self._time = function, evaluator, release, time
        self._parts_left = 0

    def type_of(self, node: ast.expr) -> PythonType:
        self._parts_left = _MAX_PARTS
        if self._function.module.postpones_annotations:
            return self._evaluated(node)
        value = self._evaluator.meaning(node, self._function.scope, self._function.time)
        return self._unquoted(value) if isinstance(value, Text) else self._type(value, unquotes=True)

    def _unquoted(self, text: Text) -> PythonType:
        if not text.is_known:
            return UNKNOWN
        match parse_python(text.value.lstrip(" \t")):
            case ast.Module([ast.Expr(node)]):
                return self._evaluated(node)
        raise UnreadableError(f"PyTorch evaluates this string, and {quote(text.value)} is no type. Write one.")

    def _evaluated(self, node: ast.expr) -> PythonType:
        """PyTorch evaluates a string once, and without the names of any function around."""
        release = self._release
        if not release.evaluates_string_annotations:
            is_postponed = self._function.module.postpones_annotations
            advice = "Remove `from __future__ import annotations`." if is_postponed else "Remove the quotes."
            raise UnreadableError(f"{release.title} cannot read an annotation that is a string. {advice}")
        if release.annotations_see_module:
            value = self._evaluator.meaning(node, self._function.scope.outermost, self._time)
        else:
            value = self._evaluator.meaning(node, self._fixed_scope)
        names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
        for name in names if self._is_plain(node) else ():
            self._require(name)
        return self._type(value, unquotes=False)

    @staticmethod
    def _is_plain(node: ast.expr) -> bool:
        """Whether every name in it is looked up."""
        binding = (ast.IfExp, ast.BoolOp, ast.Lambda, ast.comprehension, ast.NamedExpr)
        return not any(isinstance(each, binding) for each in ast.walk(node))

    def _require(self, name: ast.Name) -> None:
        scope, release = self._function.scope, self._release
        if not release.annotations_see_module:
            if isinstance(self._evaluator.meaning(name, self._fixed_scope), Undefined):
                known = ", ".join(each.rpartition(".")[2] for each in _FIXED_NAMES)
                raise UnreadableError(
                    f"{release.title} does not know {quote(name.id)} in an annotation that is a string or is "
                    f"postponed. Use only built-in types and {known}."
                )
        elif isinstance(value := self._evaluator.meaning(name, scope.outermost, self._time), Undefined):
            raise self._undefined(value)

    def _undefined(self, value: Undefined) -> UnreadableError:
        name, scope = quote(value.name), self._function.scope
        if value.is_for_type_checkers:
            return UnreadableError(
                f"{name} exists only for type checkers, but PyTorch evaluates this annotation. "
                "Move it out of `if TYPE_CHECKING:`."
            )
        if scope.find(value.name):
            return UnreadableError(
                f"{name} is not a name of the module yet when PyTorch evaluates this annotation. "
                "Define or import it at the top level, above the operator."
            )
        return UnreadableError(f"{name} is not defined, and PyTorch evaluates this annotation. Import or correct it.")

    @cached_property
    def _fixed_scope(self) -> Scope:
        scope = Scope(self._function.module)
        for dotted in _FIXED_NAMES:
            scope.bind(dotted.rpartition(".")[2], External(dotted))
        return scope

    def _type(self, value: Value, *, unquotes: bool) -> PythonType:
        """`unquotes` holds where PyTorch evaluates the strings in the brackets of a built-in type."""
        self._parts_left -= 1
        match value:
            case _ if self._parts_left < 0:
                return UNKNOWN
            case External():
                return self._named(value)
            case Subscripted():
                return self._subscripted(value, unquotes=unquotes)
            case Constant(constant):
                return types.NONE if constant is None else types.ELLIPSIS if constant is ... else OTHER
            case Text():
                return self._still_quoted(value)
            case Items(items, kind):
                parts = tuple(self._type(each, unquotes=False) for each in items)
                return PythonType(types.TUPLE_DISPLAY, parts) if kind is tuple else OTHER
            case Class():
                return UNKNOWN if self._may_be_opaque(value) else OTHER
            case Function(is_wrapped=False):
                return OTHER
            case Undefined():
                raise self._undefined(value)
        return UNKNOWN

    def _still_quoted(self, text: Text) -> PythonType:
        self._parts_left -= _MAX_PARTS // 10  # A string may name itself, and each round takes much stack.
        try:
            return PythonType(QUOTED, (self._unquoted(text),))
        except UnreadableError:
            return PythonType(QUOTED, (UNKNOWN,))

    def _named(self, value: External) -> PythonType:
        if "." not in value.name:  # A module.
            return OTHER if value.name == "torch" else UNKNOWN
        name = value.name.removeprefix("builtins.").replace("typing_extensions.", "typing.")
        if name in _SAME_AS:
            return _SAME_AS[name]
        is_opaque = name in _OPAQUE and self._release.has_opaque_types
        return PythonType(name) if _WELL_KNOWN.fullmatch(name) and not is_opaque else UNKNOWN

    def _subscripted(self, value: Subscripted, *, unquotes: bool) -> PythonType:
        base = self._named(value.base)
        if base == UNKNOWN:
            return UNKNOWN
        if base.name == "typing.Literal":
            return PythonType(base.name, tuple(map(_type_of_literal, value.arguments)))
        is_union = base.name in (types.UNION, "typing.Optional")
        # The types of `typing` turn a string into a `ForwardRef`, which PyTorch leaves alone.
        keeps_strings = unquotes and self._release.annotations_see_module and not base.name.startswith("typing.")
        arguments = [
            self._unquoted(each)
            if isinstance(each, Text) and keeps_strings
            else self._type(each, unquotes=unquotes and not is_union)
            for each in (value.arguments[:1] if base.name == "typing.Annotated" else value.arguments)
        ]
        if base.name == "typing.Optional" and len(arguments) == 1:
            return union([*arguments, types.NONE])
        return union(arguments) if base.name == types.UNION and arguments else PythonType(base.name, tuple(arguments))

    def _may_be_opaque(self, class_: Class) -> bool:
        node, sources = class_.node, self._evaluator.sources
        if not self._release.has_opaque_types:
            return False
        # A base may be registered, as `Enum` is, and a decorator or a metaclass may register it.
        bases = (self._evaluator.meaning(each, class_.members.parent or class_.members) for each in node.bases)
        if node.keywords or any(not isinstance(each, External) or self._named(each) == UNKNOWN for each in bases):
            return True
        if not sources.is_complete or any("dataclass" not in class_.module.words_in(d) for d in node.decorator_list):
            return True
        words = ("register_opaque_type", "register_custom_class")
        documents = (sources.read(path) for word in words for path in sources.containing(word, PYTHON))
        return any(each and node.name in each.text for each in documents)


def _type_of_literal(value: Value) -> PythonType:
    if isinstance(value, Constant):
        return types.NONE if value.value is None else PythonType(type(value.value).__name__)
    return types.STR if isinstance(value, Text) else UNKNOWN
