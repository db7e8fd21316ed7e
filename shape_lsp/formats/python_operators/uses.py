"""From the expressions whose value is an operator to references."""

from __future__ import annotations

import ast

from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.evaluation.scanning import Mention
from shape_lsp.formats.python_operators.modules import Module
from shape_lsp.formats.python_operators.registered import OperatorUse
from shape_lsp.formats.python_operators.texts import Text, as_text, known_text
from shape_lsp.formats.python_operators.values import CustomOp, Method, Operators
from shape_lsp.model.custom_operators import is_known
from shape_lsp.model.symbols import OperatorId
from shape_lsp.text import Location


def uses_in(evaluator: Evaluator, module: Module) -> list[OperatorUse]:
    mentions = evaluator.mentions
    # `torch.ops.ns.name` is only a part of `torch.ops.ns.name.default`.
    inner = {_owner(node) for node, each in mentions.items() if not _names_no_more(each, mentions)}
    found = (_use(each, evaluator, module) for node, each in mentions.items() if node not in inner)
    return sorted(filter(None, found), key=lambda each: each.location.span)


def _names_no_more(mention: Mention, mentions: dict[ast.expr, Mention]) -> bool:
    owner = mentions.get(_owner(mention.node) or mention.node)
    if owner and isinstance(owner.value, Operators) and isinstance(mention.value, Operators):
        return len(mention.value.names) <= len(owner.value.names) or not is_known(mention.value.names[-1])
    return False


def _owner(node: ast.expr) -> ast.expr | None:
    match node:
        case ast.Attribute(owner) | ast.Call(ast.Name("getattr" | "hasattr"), [owner, _, *_]):
            return owner
    return None


def _use(mention: Mention, evaluator: Evaluator, module: Module) -> OperatorUse | None:
    node, value = mention.node, mention.value
    context = mention.statement, mention.scope, mention.time, mention.guard
    if isinstance(value, Operators):
        if len(value.names) < 2 or not is_known("".join(value.names[1:])):
            return None
        places, start = _spelled_names(mention, evaluator, module)
        use = OperatorUse(value.id, places.get(1) or module.locate_name(start), node, *context)
        use.is_packet, use.is_spelled = len(value.names) == 2, 1 in places
        use.namespace_location, use.overload_location = places.get(0), places.get(2)
    else:
        operator = value.receiver if isinstance(value, Method) else value
        namespace, _, name = (known_text(operator.name) or "" if isinstance(operator, CustomOp) else "").partition("::")
        named = node.value if isinstance(value, Method) and isinstance(node, ast.Attribute) else node
        if not name or isinstance(named, ast.Call):
            return None
        use = OperatorUse(OperatorId.parse(name, namespace), module.locate_name(named), node, *context)
        use.is_custom_op, use.member = True, value.name if isinstance(value, Method) else None
    use.call = mention.call
    return use


def _spelled_names(mention: Mention, evaluator: Evaluator, module: Module) -> tuple[dict[int, Location], ast.expr]:
    """Where the expression spells each of the names after `torch.ops`, and the part of it that spells no more."""
    places = {}
    while isinstance(mention.value, Operators) and (
        owner := evaluator.mentions.get(_owner(mention.node) or mention.node)
    ):
        node, index = mention.node, len(mention.value.names) - 1
        if not isinstance(owner.value, Operators) or len(owner.value.names) != index:
            break
        if not isinstance(node, ast.Call):
            places[index] = module.locate_name(node)
        elif isinstance(node.args[1], ast.Constant):
            text: Text = as_text(evaluator.meaning(node.args[1], mention.scope))
            places[index] = text.pieces[0].location or module.locate(node.args[1])
        elif index == 1:
            return places, node.args[1]
        mention = owner
    return places, mention.node
