"""From a function's annotations to a schema, as `infer_schema` does it."""

from __future__ import annotations

import ast
from functools import cached_property
from typing import NamedTuple

from shape_lsp.formats.python_operators.evaluation.binding import defaults_of
from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.evaluation.operations import items_of
from shape_lsp.formats.python_operators.inference import types
from shape_lsp.formats.python_operators.inference.annotations import Annotations, UnreadableError
from shape_lsp.formats.python_operators.inference.defaults import Default, default_of
from shape_lsp.formats.python_operators.inference.types import PythonType
from shape_lsp.formats.python_operators.registered import Argument, Inference
from shape_lsp.formats.python_operators.texts import known_text
from shape_lsp.formats.python_operators.values import NONE, External, Function, Value
from shape_lsp.model.custom_operators import UNKNOWN
from shape_lsp.model.release import NEWEST, Release, builtin_release

#: The value of `mutates_args` that stands for every tensor.
ALL_TENSORS = "unknown"


class Annotated(NamedTuple):
    """What came of the annotation of a parameter or of the result."""

    node: ast.expr | None
    python_type: PythonType = types.UNKNOWN
    #: Why PyTorch cannot evaluate it.
    failure: str | None = None


class Parameter(NamedTuple):
    node: ast.arg
    annotated: Annotated
    #: Without an alias annotation. None if it is refused, and `{?}` if it is unknown.
    schema_type: str | None
    is_keyword_only: bool
    default_node: ast.expr | None
    default: Default | None

    @property
    def name(self) -> str:
        return self.node.arg

    @property
    def is_tensor(self) -> bool:
        """It may be optional, or a list."""
        return (self.schema_type or "").startswith("Tensor")


def tag_name(value: Value) -> str | None:
    module, _, name = value.name.rpartition(".") if isinstance(value, External) else ("", "", "")
    return name if module in ("torch.Tag", "torch._C.Tag") else None


def tags_in(argument: Argument | None) -> list[str | None]:
    """None stands for any that are unknown."""
    if argument is None or argument.value == NONE:
        return []
    items = items_of(argument.value)
    return [tag_name(each) for each in ((argument.value,) if items is None else items)]


def names_in(value: Value) -> set[str] | None:
    """What `set(mutates_args)` gives, if that is known. For a string those are its letters."""
    if (text := known_text(value)) is not None:
        return set(text)
    items = items_of(value)
    names = {known_text(each) for each in items or ()}
    return None if items is None or None in names else {each for each in names if each is not None}


class Prototype:
    """A function that a schema is inferred from."""

    def __init__(
        self, function: Function, inference: Inference, evaluator: Evaluator, release: Release, time: int | None
    ) -> None:
        assert not isinstance(function.node, ast.Lambda)
        self.function, self.node, self.release = function, function.node, release
        self.mutates_args = inference.mutates_args
        self.tags = tags_in(inference.tags)
        self._evaluator = evaluator
        self._annotations = Annotations(function, evaluator, release, time)

    @classmethod
    def of(
        cls, inference: Inference, evaluator: Evaluator, release: Release, call: ast.expr | None = None
    ) -> Prototype | None:
        """None where the signature that PyTorch sees is not the written one. `call` is the registration."""
        function = inference.function
        if function is None or function.is_wrapped or isinstance(function.node, ast.Lambda):
            return None
        time = function.time if call in function.node.decorator_list else None
        return cls(function, inference, evaluator, release, time)

    @cached_property
    def parameters(self) -> list[Parameter]:
        """All but `*args` and `**kwargs`."""
        arguments = self.node.args
        defaults, keyword_only = defaults_of(arguments), set(arguments.kwonlyargs)
        nodes = [*arguments.posonlyargs, *arguments.args][self.function.receiver is not None :] + arguments.kwonlyargs
        parameters = []
        for node in nodes:
            annotated, written = self._annotated(node.annotation), defaults[node.arg]
            is_read = annotated.node and not annotated.failure
            schema_type = types.parameter_type(annotated.python_type, self.release) if is_read else None
            default = default_of(written, self.function, self._evaluator) if written else None
            parameters.append(Parameter(node, annotated, schema_type, node in keyword_only, written, default))
        return parameters

    @cached_property
    def result(self) -> Annotated:
        return self._annotated(self.node.returns)

    @cached_property
    def result_types(self) -> list[str | None]:
        is_read = self.result.node and not self.result.failure
        return types.result_types(self.result.python_type, self.release) if is_read else [None]

    @property
    def positional_only(self) -> list[ast.arg]:
        return self.node.args.posonlyargs[self.function.receiver is not None :]

    @property
    def mutates_all(self) -> bool:
        is_all = self.mutates_args is not None and known_text(self.mutates_args.value) == ALL_TENSORS
        return is_all and self.release.takes_unknown_mutation

    @cached_property
    def mutated(self) -> set[str] | None:
        """None if they are unknown, or are given in a form that is refused."""
        if self.mutates_args is None:
            return None
        if self.mutates_all:
            is_unknown = any(each.schema_type == UNKNOWN for each in self.parameters)
            return None if is_unknown else {each.name for each in self.parameters if each.is_tensor}
        is_string = known_text(self.mutates_args.value) is not None
        if is_string and self.release.takes_unknown_mutation and self.parameters:
            return None
        return names_in(self.mutates_args.value)

    @cached_property
    def schema(self) -> str | None:
        """Without a name. None if it is unknown or refused. A parameter whose type is unknown has the type `Any`."""
        mutated, results = self.mutated, [each for each in self.result_types if each and UNKNOWN not in each]
        if self.node.args.vararg or self.node.args.kwarg or self.positional_only or results != self.result_types:
            return None
        if mutated is None or not mutated <= {each.name for each in self.parameters if each.is_tensor}:
            return None
        parts: list[str] = []
        for index, each in enumerate(self.parameters):
            if each.schema_type is None or (each.default and each.default.text is None):
                return None
            if each.is_keyword_only and "*" not in parts:
                parts.append("*")
            parts.append(argument_text(each, f"(a{index}!)" if each.name in mutated else ""))
        results = self._aliased(results, mutated)
        is_bare = len(results) == 1 and not results[0].startswith("(")
        return f"({', '.join(parts)}) -> " + (results[0] if is_bare else f"({', '.join(results)})")

    def _aliased(self, results: list[str], mutated: set[str]) -> list[str]:
        """Under the tags `inplace` and `out`, the results are the mutated parameters."""
        aliases = [f"Tensor(a{index}!)" for index, each in enumerate(self.parameters) if each.name in mutated]
        is_tagged = "inplace" in self.tags or "out" in self.tags
        return aliases if is_tagged and results == ["Tensor"] * len(aliases) else results

    def _annotated(self, node: ast.expr | None) -> Annotated:
        try:
            return Annotated(node, self._annotations.type_of(node)) if node else Annotated(None)
        except UnreadableError as error:
            return Annotated(node, failure=str(error))


def argument_text(parameter: Parameter, alias: str = "") -> str:
    """As it stands in the schema."""
    type_, default = parameter.schema_type or UNKNOWN, parameter.default
    if type_ == UNKNOWN:
        type_ = "Any?" if default else "Any"
    text = f"{type_.replace('Tensor', 'Tensor' + alias)} {parameter.name}"
    return f"{text}={default.text}" if default else text


def inferred_schema(inference: Inference, evaluator: Evaluator) -> str | None:
    """The schema without a name, in the newest release. None if it is unknown or refused."""
    prototype = Prototype.of(inference, evaluator, builtin_release(NEWEST))
    return prototype.schema if prototype else None
