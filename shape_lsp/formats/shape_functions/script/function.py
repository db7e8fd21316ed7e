"""Type-checks one function, statement by statement, as TorchScript's compiler would."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from shape_lsp.formats.shape_functions.script import conditions, containers
from shape_lsp.formats.shape_functions.script.advice import mismatch
from shape_lsp.formats.shape_functions.script.annotations import check_names, type_of
from shape_lsp.formats.shape_functions.script.evaluator import SYMBOLS
from shape_lsp.formats.shape_functions.script.expressions import Expressions
from shape_lsp.formats.shape_functions.script.overloads import AUGMENTED, AUGMENTED_ON_LISTS, result_of
from shape_lsp.formats.shape_functions.script.refusal import Node, Reason, Refusal, Refused, Region, Unsure, refuse
from shape_lsp.formats.shape_functions.script.scopes import Branch, Narrowing
from shape_lsp.formats.shape_functions.script.survey import Survey
from shape_lsp.formats.shape_functions.script.types import (
    ANY,
    INT,
    NONE,
    TENSOR,
    UNKNOWN,
    Type,
    is_subtype,
    unify,
    without_none,
)
from shape_lsp.formats.shape_functions.script.values import (
    UNKNOWN_VALUE,
    Global,
    Parameter,
    Signature,
    Value,
    converted,
    either,
)
from shape_lsp.syntax.python import shown

#: By the type of a default, the parameter types that Python cannot convert it to.
_INCOMPATIBLE_TYPES = {
    type(None): ("int", "float", "str", "list", "tuple"),
    int: ("str", "list", "tuple"),
    bool: ("str", "list", "tuple"),
    float: ("int", "str", "list", "tuple"),
    str: ("int", "float", "bool", "tuple"),
}


@dataclass(eq=False)
class Facts:
    """The result of type-checking a function. Its nodes are those of `survey.node`."""

    survey: Survey
    refusals: list[Refusal] = field(default_factory=list)
    #: Mistakes that compile.
    traps: list[Refusal] = field(default_factory=list)
    #: None if the annotations could not be read.
    parameters: tuple[Parameter, ...] | None = None
    result: Value = UNKNOWN_VALUE
    #: The whole body was checked.
    is_complete: bool = False
    returns: list[tuple[ast.Return, Value]] = field(default_factory=list)
    #: A path reaches the end of the body.
    can_reach_end: bool = False
    #: Each `while`, and each `break` or `return` that leaves a `for`.
    irregular_loops: list[ast.While | ast.Break | ast.Return] = field(default_factory=list)
    changes: list[tuple[Node, frozenset[int]]] = field(default_factory=list)
    callees: set[str] = field(default_factory=set)

    @cached_property
    def signature(self) -> Signature | None:
        """What callers are checked against. None after an error, so that they do not repeat it."""
        if self.parameters is None or self.refusals:
            return None
        changes = frozenset(position for _, positions in self.changes for position in positions)
        return Signature(self.parameters, _without_syntax(self.result), changes)


def _without_syntax(value: Value) -> Value:
    return Value(value.type, value.inputs, value.is_input, tuple(map(_without_syntax, value.parts)))


def check_function(survey: Survey, outside: Mapping[str, Global], evaluates_annotations: bool) -> Facts:
    """Type-checks a function. `outside` holds the top-level meaning of every name that the function reads."""
    checker = _Function(survey, outside)
    facts = checker.facts
    facts.refusals += survey.unsupported
    try:
        if not survey.unsupported:
            checker.read_signature(evaluates_annotations)
            checker.check_body()
    except Refused as refused:
        facts.refusals.append(refused.refusal)
    except (Unsure, RecursionError):
        pass  # What is known so far holds, and `is_complete` stays false.
    facts.changes, facts.traps = checker.changes, checker.traps
    facts.callees = survey.outer_names if facts.refusals else checker.callees
    return facts


class _Function(Expressions):
    def __init__(self, survey: Survey, outside: Mapping[str, Global]) -> None:
        super().__init__(outside)
        self.facts = Facts(survey)
        self._node = survey.node
        self._declared: Type | None = None
        self._result: Value | None = None
        #: The loops around the current statement. TorchScript unrolls one over a tuple, which is not among them.
        self._loops: list[ast.For | ast.While] = []

    def read_signature(self, evaluates_annotations: bool) -> None:
        survey, arguments = self.facts.survey, self._node.args
        if arguments.posonlyargs or survey.has_type_comment:
            raise Unsure
        if evaluates_annotations:
            for annotation in filter(None, [*(each.annotation for each in survey.parameters), self._node.returns]):
                check_names(annotation, self.lookup)
        defaults = dict(zip(reversed(arguments.args), reversed(arguments.defaults), strict=False))
        parameters = []
        for position, node in enumerate(survey.parameters):
            type_ = type_of(node.annotation, self.lookup) if node.annotation else TENSOR
            value = Value(type_, frozenset([position]), is_input=True, origin=None if node.annotation else node)
            if node in defaults:
                _check_default(defaults[node], value)
            parameters.append(Parameter(node.arg, type_, node in defaults, node in arguments.kwonlyargs))
            self.scopes.declare(node.arg, value)
        if self._node.returns:
            self._declared = type_of(self._node.returns, self.lookup)
            self.facts.result = Value(self._declared)
        self.facts.parameters = tuple(parameters)

    def check_body(self) -> None:
        if not self._block(self._node.body):
            self._fall_off()
        self.facts.result = self._result or Value(self._declared or NONE)
        self.facts.is_complete = True

    def _fall_off(self) -> None:
        if self._declared not in (None, NONE, UNKNOWN):
            message = f"A path through this ends without returning `{self._declared}`. End it with `return` or `raise`."
            raise Refused(Refusal(Reason.NO_RETURN, None, message))
        self.facts.can_reach_end = not _has_constant_test(self._node)
        if self._result:
            self._result = either(self._result, Value(NONE), unify(self._result.type, NONE) or UNKNOWN)

    def _block(self, statements: list[ast.stmt]) -> bool:
        """Whether every path returns or raises. What comes after that is not compiled."""
        return any(self._statement(statement) for statement in statements)

    def _statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Assign():
                self._assign(node)
            case ast.If() | ast.Assert():
                return self._branch(node)
            case ast.Expr():
                self.stored(node.value)
            case ast.Return():
                self._return(node)
                return True
            case ast.Raise(exc=ast.expr() as exception):
                self._raise(exception)
                return True
            case ast.For():
                return self._for(node)
            case ast.While():
                conditions.check_truth(node.test, self.value(node.test))
                self.facts.irregular_loops.append(node)
                self.scopes.enter()
                self._loop_body(node)
            case ast.AnnAssign(value=ast.expr() as value):
                self._annotated_assign(node, value)
            case ast.AugAssign():
                self._augment(node)
            case ast.Delete():
                self._delete(node)
            case ast.Break() | ast.Continue() if not self._loops and not _is_in_loop(node, self._node):
                raise refuse(Reason.UNSUPPORTED, node, f"{shown(node)} is outside a loop. Remove it, or `return`.")
            case ast.Break():
                self._leave_loop(node)
            case ast.Pass() | ast.Continue():
                pass  # Neither `continue` nor `break` narrows a type in the code after it.
            case _:
                raise Unsure
        return False

    def _assign(self, node: ast.Assign) -> None:
        value = self.stored(node.value)
        # `x = []` and `x = None` fix a type that a later error may have to point back to.
        if value.is_empty_literal or (isinstance(node.value, ast.Constant) and value.type == NONE):
            value = value._replace(origin=node)
        for target in node.targets:
            containers.bind(self, target, value, node.value)

    def _annotated_assign(self, node: ast.AnnAssign, source: ast.expr) -> None:
        if not isinstance(node.target, ast.Name):
            raise Unsure
        annotated = type_of(node.annotation, self.lookup)
        value = self.stored(source, annotated)
        if not is_subtype(value.type, annotated):
            message = f"{shown(node.target)} is annotated as `{annotated}`, but this is `{value.type}`."
            raise mismatch(source, message, value)
        self.scopes.assign(node.target, Value(annotated, value.inputs, value.is_input), is_annotated=True)

    def _augment(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Subscript) and not containers.changed_list(self, node.target):
            self.value(node.value)
            return
        before, operand = self.value(node.target), self.value(node.value)
        symbol, is_list = SYMBOLS[type(node.op)], before.type.name == "list"
        signatures = (AUGMENTED_ON_LISTS if is_list else AUGMENTED).get(symbol)
        type_ = result_of(signatures, (before, operand)) if signatures else None
        if type_ is None:
            message = f"TorchScript has no `{symbol}=` for `{before.type}` and `{operand.type}`."
            raise mismatch(node, message, before, operand)
        if is_list:
            self.note_change(node.target, before)
            after = before._replace(is_input=False)
        else:
            makes_float = symbol in ("/", "%", "**") and before.type == operand.type == INT
            after = Value(type_, origin=node if makes_float else before.origin or operand.origin)
        containers.bind(self, node.target, after, node)

    def _delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Name):
                if not self.scopes.get(target.id):
                    raise refuse(Reason.NAME, target, f"{shown(target)} is not defined here. Remove this `del`.")
                self.scopes.remove(target.id)
            elif isinstance(target, ast.Subscript):
                containers.changed_list(self, target)

    def _raise(self, exception: ast.expr) -> None:
        if self.stored(exception).type != UNKNOWN:
            raise refuse(Reason.TYPE, exception, "This is not an exception. Wrap it in `AssertionError(...)`.")

    def _return(self, node: ast.Return) -> None:
        value = self.value(node.value, self._declared) if node.value else Value(NONE)
        place = node.value or node
        earlier = self._result or value
        type_ = self._declared or unify(earlier.type, value.type)
        if self._declared and not converted(value, self._declared):
            message = f"This is `{value.type}`, but the result is annotated as `{self._declared}`."
            raise mismatch(place, message, value, Value(without_none(self._declared)))
        if type_ is None:
            message = f"This is `{value.type}`, but an earlier `return` gives `{earlier.type}`."
            refused = mismatch(place, message, value, earlier, otherwise="Return one type.")
            first = (Region.of(self.facts.returns[0][0]), "The first `return`.")
            raise Refused(refused.refusal._replace(related=(*refused.refusal.related, first)))
        self._result = either(earlier, value, type_)
        self.facts.returns.append((node, value))
        self._leave_loop(node)

    def _leave_loop(self, node: ast.Break | ast.Return) -> None:
        left = self._loops[-1:] if isinstance(node, ast.Break) else self._loops
        if left and all(isinstance(loop, ast.For) for loop in left):
            self.facts.irregular_loops.append(node)

    def _branch(self, node: ast.If | ast.Assert) -> bool:
        test = conditions.branching(self, node.test)
        if test.known is not None:
            self.scopes.narrow(test.if_true if test.known else test.if_false)
            return self._side(node, test.known)
        first, second = self._scoped(node, True, test.if_true), self._scoped(node, False, test.if_false)
        self.scopes.join(node, first, second)
        return first.exits and second.exits

    def _side(self, node: ast.If | ast.Assert, holds: bool) -> bool:
        if isinstance(node, ast.If):
            return self._block(node.body if holds else node.orelse)
        if node.msg and not holds:
            self.value(node.msg)
        return not holds

    def _scoped(self, node: ast.If | ast.Assert, holds: bool, narrowing: Narrowing) -> Branch:
        self.scopes.enter(narrowing)
        exits = self._side(node, holds)
        return Branch(self.scopes.leave(), exits)

    def _for(self, node: ast.For) -> bool:
        each, is_unrolled = containers.iteration(self, node.iter)
        if is_unrolled:
            return self._unrolled(node, each)
        self.scopes.enter()
        containers.bind(self, node.target, each)
        self._loop_body(node)
        if each.type == UNKNOWN:
            raise Unsure  # It may have been unrolled, and then its names stay defined.
        return False

    def _unrolled(self, node: ast.For, each: Value) -> bool:
        """Whether a loop over a tuple exits. Checking one iteration is enough unless it changes a type."""
        containers.bind(self, node.target, each)
        before = self.scopes.types()
        exits = self._block(node.body)
        if not exits and not before.items() <= self.scopes.types().items():
            raise Unsure
        return exits

    def _loop_body(self, node: ast.For | ast.While) -> None:
        self._loops.append(node)
        self._block(node.body)
        self._loops.pop()
        self.scopes.leave_loop()


def _is_in_loop(statement: ast.stmt, function: ast.FunctionDef) -> bool:
    region = Region.of(statement)
    loops = (Region.of(node) for node in ast.walk(function) if isinstance(node, ast.For | ast.While))
    return any(loop[:2] <= region[:2] and region[2:] <= loop[2:] for loop in loops)


def _has_constant_test(function: ast.FunctionDef) -> bool:
    """Whether it has an `assert 0` or a `while True`. TorchScript sees a path past those that no run takes."""
    tests = (node.test for node in ast.walk(function) if isinstance(node, ast.Assert | ast.While))
    return any(isinstance(test, ast.Constant) for test in tests)


def _check_default(default: ast.expr, parameter: Value) -> None:
    if not isinstance(default, ast.Constant) or parameter.type == ANY:
        return
    is_none = default.value is None
    expected = parameter.type if is_none else without_none(parameter.type)
    if expected.name in _INCOMPATIBLE_TYPES.get(type(default.value), ()):
        advice = f"Annotate the parameter as `Optional[{expected}]`." if is_none else "Change one of them."
        raise refuse(Reason.TYPE, default, f"This default is not of type `{expected}`. {advice}")
    if expected == TENSOR and not is_none:
        raise mismatch(default, "This default is not of type `Tensor`.", parameter)
