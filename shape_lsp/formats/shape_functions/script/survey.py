"""One pass over a function's syntax: the names in it, and the constructs that TorchScript has no syntax for."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.formats.shape_functions.script.refusal import Node, Reason, Refusal, Region, Rewrite

_TRY = "try", "Test the condition with `if` instead."
_IMPORT_ADVICE = "Import at the top of the file."
_SCOPE_ADVICE = "Pass the value as an argument."
_KEYWORDS = {
    "Try": _TRY,
    "TryStar": _TRY,
    "Import": ("import", _IMPORT_ADVICE),
    "ImportFrom": ("from", _IMPORT_ADVICE),
    "Global": ("global", _SCOPE_ADVICE),
    "Nonlocal": ("nonlocal", _SCOPE_ADVICE),
    "Match": ("match", "Write `if` and `elif`."),
    "FunctionDef": ("def", "Move it to the top level."),
    "AsyncFunctionDef": ("async", "Write a plain function at the top level."),
    "ClassDef": ("class", "Move it to the top level."),
    "AsyncFor": ("async", "Write a plain `for`."),
    "AsyncWith": ("async", "Write a plain `with`."),
    "Await": ("await", "Call a plain function."),
    "TypeAlias": ("type", "Write `Name = ...` at the top level."),
    "Lambda": ("lambda", "Write a function at the top level."),
    "Yield": ("yield", "Append to a list and return that."),
    "YieldFrom": ("yield", "Extend a list and return that."),
}
#: The kinds of statement and expression that TorchScript has, by name. Whatever a newer Python adds, it lacks.
SUPPORTED_KINDS = frozenset(
    """
    AnnAssign Assert Assign AugAssign Break Continue Delete Expr For If Pass Raise Return While With
    Attribute BinOp BoolOp Call Compare Constant Dict DictComp FormattedValue GeneratorExp IfExp JoinedStr List ListComp
    Name Slice Starred Subscript Tuple UnaryOp
    """.split()  # noqa: SIM905
)
_LARGEST_INT = 2**63 - 1


@dataclass(slots=True, eq=False)
class Survey:
    """The names and the unsupported syntax in a function.

    Its nodes belong to the first tree in which this text was seen, where the function may be on other lines.
    """

    node: ast.FunctionDef
    text: str
    read: set[str] = field(default_factory=set)
    #: The parameters and every name that is assigned.
    local: set[str] = field(default_factory=set)
    called: set[str] = field(default_factory=set)
    unsupported: list[Refusal] = field(default_factory=list)

    @property
    def outer_names(self) -> set[str]:
        """The names that it may take from the top level. Unlike Python, TorchScript allows `size = size(x)`."""
        return (self.read - self.local) | self.called

    @property
    def parameters(self) -> list[ast.arg]:
        return self.node.args.args + self.node.args.kwonlyargs

    @property
    def has_type_comment(self) -> bool:
        """Whether it has a `# type:` comment. TorchScript takes a signature from that, and we do not."""
        return re.search(r"#\s*type\s*:(?!\s*ignore)", self.text) is not None


@dataclass(frozen=True, slots=True)
class _Text:
    """The cache key of a function. The node is passed along but not compared."""

    text: str
    column: int
    node: ast.FunctionDef = field(compare=False)


def survey_of(function: ShapeFunction) -> Survey:
    """The function's names and unsupported syntax: the same object until its text changes."""
    document, span = function.source
    return _survey(_Text(span.of(document.text), function.node.col_offset, function.node))


@lru_cache(maxsize=1024)
def _survey(source: _Text) -> Survey:
    function = source.node
    survey = Survey(function, source.text, unsupported=_in_parameters(function.args))
    # Each node comes with whether to check it: what is inside an unsupported construct is not reported again.
    pending: list[tuple[ast.AST, bool]] = [(statement, True) for statement in function.body]
    pending += [(part, False) for part in (function.args, function.returns) if part]
    while pending:
        node, is_checked = pending.pop()
        if isinstance(node, ast.Name):
            (survey.read if isinstance(node.ctx, ast.Load) else survey.local).add(node.id)
            continue
        if isinstance(node, ast.arg):
            survey.local.add(node.arg)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            survey.read.add(node.target.id)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            survey.called.add(node.func.id)
        if is_checked and (refusal := _unsupported(node)):
            survey.unsupported.append(refusal)
            is_checked = False
        # A context manager can tell TorchScript to leave its block to Python.
        is_checked = is_checked and not isinstance(node, ast.With)
        pending += [(child, is_checked) for child in ast.iter_child_nodes(node)]
    return survey


def _refusal(place: Node | Region, message: str, rewrite: Rewrite | None = None) -> Refusal:
    return Refusal(Reason.UNSUPPORTED, place if isinstance(place, Region) else Region.of(place), message, (), rewrite)


def _in_parameters(parameters: ast.arguments) -> list[Refusal]:
    refusals = [
        _refusal(each, "TorchScript takes no variable number of arguments. Name each parameter.")
        for each in (parameters.vararg, parameters.kwarg)
        if each
    ]
    names: set[str] = set()
    for parameter in parameters.args + parameters.kwonlyargs:
        if parameter.arg in names:
            refusals.append(_refusal(parameter, "An earlier parameter has this name. Rename one of them."))
        names.add(parameter.arg)
    for default in filter(None, parameters.kw_defaults):
        refusals.append(_refusal(default, "In TorchScript a parameter after `*` has no default. Remove the `*`."))
    for default in parameters.defaults:
        if isinstance(default, ast.List | ast.Dict | ast.ListComp):
            message = "TorchScript allows no list or dict as a default. Write a tuple, or None for an Optional."
            refusals.append(_refusal(default, message))
    return refusals


def _unsupported(node: ast.AST) -> Refusal | None:
    if type(node).__name__ in _KEYWORDS and isinstance(node, ast.stmt | ast.expr):
        keyword, advice = _KEYWORDS[type(node).__name__]
        name = "import" if keyword == "from" else keyword
        return _refusal(Region.of_keyword(node, keyword), f"TorchScript has no `{name}` inside a function. {advice}")
    if isinstance(node, ast.expr):
        return _unsupported_expression(node) or _unknown_kind(node)
    match node:
        case ast.For(orelse=[_, *_]) | ast.While(orelse=[_, *_]):
            region = Region.of_keyword(node, "for" if isinstance(node, ast.For) else "while")
            return _refusal(region, "In TorchScript a loop has no `else`. Set a flag, and test it after the loop.")
        case ast.AnnAssign(value=None):
            return _refusal(node, "In TorchScript an annotated name needs a value. Assign one here.")
        case ast.AugAssign(op=ast.FloorDiv() | ast.MatMult()):
            return _unsupported_augmentation(node)
        case ast.Raise(exc=None):
            return _refusal(node, "TorchScript has no bare `raise`. Write `raise AssertionError(...)`.")
        case ast.keyword(arg=None):
            return _refusal(node, "TorchScript cannot unpack keyword arguments. Pass each one.")
    return _unknown_kind(node) if isinstance(node, ast.stmt) else None


def _unknown_kind(node: ast.stmt | ast.expr) -> Refusal | None:
    kind = type(node).__name__
    if kind == "TemplateStr":
        return _refusal(node, "TorchScript has no t-strings. Write an f-string.")
    return None if kind in SUPPORTED_KINDS else _refusal(node, "TorchScript lacks this syntax. Write it another way.")


def _unsupported_augmentation(node: ast.AugAssign) -> Refusal:
    symbol = "//" if isinstance(node.op, ast.FloorDiv) else "@"
    rewrite = None
    with suppress(RecursionError, ValueError):
        text = f"{ast.unparse(node.target)} = {ast.unparse(ast.BinOp(node.target, node.op, node.value))}"
        # Any other target is evaluated twice afterwards.
        rewrite = Rewrite.of(node, text, is_safe=isinstance(node.target, ast.Name) and node.lineno == node.end_lineno)
    return _refusal(node, f"TorchScript has no `{symbol}=`. Write it as `x = x {symbol} y`.", rewrite)


def _unsupported_expression(node: ast.expr) -> Refusal | None:
    match node:
        case ast.Constant(value=bytes()):
            return _refusal(node, "TorchScript has no bytes. Write a string.")
        case ast.Constant(value=int(number)) if number > _LARGEST_INT:
            return _refusal(node, f"TorchScript's ints have 64 bits. Write at most {_LARGEST_INT}.")
        case ast.NamedExpr():
            return _refusal(node, "TorchScript has no `:=`. Assign in a statement of its own.")
        case ast.Set() | ast.SetComp():
            return _refusal(node, "TorchScript has no sets. Write a list.")
        case ast.UnaryOp(op=ast.UAdd()):
            sign = Region.of_keyword(node, "+")
            return _refusal(sign, "TorchScript has no unary `+`. Remove it.", Rewrite("Remove `+`", sign, "", True))
        case ast.Dict(keys=keys) if None in keys:
            return _refusal(node, "TorchScript cannot unpack a dict into another. Call `update`.")
        case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
            first, *others = node.generators
            if others:
                return _refusal(others[0].target, "In TorchScript a comprehension has one `for`. Write nested loops.")
            if first.ifs:
                message = "In TorchScript a comprehension has no filter. Write a loop that appends under an `if`."
                return _refusal(first.ifs[0], message)
        case ast.JoinedStr(values=values):
            fields = [each for each in values if isinstance(each, ast.FormattedValue)]
            if any(each.format_spec or each.conversion != -1 for each in fields):
                return _refusal(node, "In TorchScript an f-string has no formats, `!r` or `=`. Write a plain `{x}`.")
    return None
