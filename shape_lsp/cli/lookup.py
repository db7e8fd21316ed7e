"""From the name that is given to `show` or `references` to its operators, ATen's or custom ones."""

from __future__ import annotations

import re
from argparse import ArgumentParser, Namespace
from typing import NamedTuple

from shape_lsp.cli.options import add_project_arguments
from shape_lsp.cli.project import (
    NoOperatorsError,
    open_custom,
    open_project,
    with_kernels,
    workspace_for,
)
from shape_lsp.ide.overview import UnknownOperatorError, operators_called
from shape_lsp.model.custom_operators import CustomOperators, may_be
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.model.symbols import ATEN, Declaration, OperatorId
from shape_lsp.syntax.spelling import similar
from shape_lsp.workspace.snapshot import Snapshot

#: What may stand before the name of an ATen operator.
_ATEN_SCOPES = (ATEN, "at", "at::native", "torch")


class Found(NamedTuple):
    snapshot: Snapshot
    declarations: list[Declaration]


def add_operator_arguments(parser: ArgumentParser) -> None:
    advice = "name or namespace::name for all its overloads, or name.overload for one"
    parser.add_argument("operator", metavar="OPERATOR", help=advice)
    add_project_arguments(parser)
    parser.add_argument("--output-format", choices=("text", "json"), default="text")


def look_up(options: Namespace) -> Found:
    """A bare name is ATen's if ATen has it. Raises UserError."""
    text = options.operator
    dotted = re.sub(r"^(?:torch\.ops\.(\w+)|(?:torch\.)?(aten)|(torch))\.", r"\1\2\3::", text)
    namespace, _, name = dotted.rpartition("::")
    id_ = OperatorId.parse(name, namespace)
    if namespace in _ATEN_SCOPES:
        return _native(options, or_installed=True)
    refusal = None
    if not namespace:
        try:
            return _native(options)
        except (NoOperatorsError, UnknownOperatorError) as error:
            refusal = error
    snapshot = open_custom(workspace_for(options))
    operators = snapshot.project.custom_operators if snapshot else CustomOperators(())
    if snapshot and (found := custom_named(operators, id_)):
        return Found(snapshot, found)
    if refusal is None and not any(each.id.namespace == namespace for each in operators.declarations):
        try:
            return _native(options)  # An operator file may have namespaces too.
        except (NoOperatorsError, UnknownOperatorError) as error:
            refusal = error
    if refusal and not operators.declarations:
        raise refusal
    native = refusal.choices if isinstance(refusal, UnknownOperatorError) else []
    raise UnknownOperatorError(text, native + near_custom(operators, id_))


def _native(options: Namespace, or_installed: bool = False) -> Found:
    """With `or_installed`, a project that has only custom operators lends the torch that they are checked against."""
    try:
        snapshot = open_project(workspace_for(options), with_backends=True)
    except NoOperatorsError:
        custom = open_custom(workspace_for(options)) if or_installed else None
        if not (custom and custom.operators):
            raise
        snapshot = custom
    file = snapshot.operators
    assert file
    operators = operators_called(file, options.operator)
    return Found(with_kernels(snapshot), [NativeDeclaration(file, each) for each in operators])


def custom_named(operators: CustomOperators, id_: OperatorId) -> list[Declaration]:
    """With those whose namespace the build chooses: one project may define an operator in both ways."""
    overload = "" if id_.overload == "default" else id_.overload
    return [
        each
        for each in operators.declarations
        if each.id.name == id_.name and (not id_.overload or each.id.overload == overload)
        if not id_.namespace or may_be(each.id.namespace, id_.namespace)
    ]


def near_custom(operators: CustomOperators, id_: OperatorId) -> list[str]:
    """Its name with another overload or namespace, or else similar names. Its own namespace comes first."""
    ids = dict.fromkeys(each.id for each in operators.declarations)
    names = {each.name for each in ids}
    if id_.name in names:
        near = [each for each in ids if each.name == id_.name]
    else:
        near = [each._replace(overload="") for name in similar(id_.name, names, 5) for each in ids if each.name == name]
    near.sort(key=lambda each: not may_be(each.namespace, id_.namespace))
    return list(dict.fromkeys(each.qualified for each in near))
