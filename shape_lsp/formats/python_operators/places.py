"""Where, in the file that is read, a call of `torch.library` and its arguments stand."""

from __future__ import annotations

import ast

from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator, Event, Site
from shape_lsp.formats.python_operators.modules import Module
from shape_lsp.formats.python_operators.registered import Argument, LibraryCall
from shape_lsp.formats.python_operators.texts import Text
from shape_lsp.formats.python_operators.values import Given, Value
from shape_lsp.text import Location


class Places:
    def __init__(self, event: Event, module: Module, evaluator: Evaluator) -> None:
        self._event = event
        self._module = module
        self._evaluator = evaluator
        self.site = self._choose_site()
        callee = self.site.node
        while isinstance(callee, ast.Call):
            callee = callee.func
        self.callee = module.locate_name(callee)

    def _choose_site(self) -> Site:
        """The outermost call that supplies something. Those around it only set it off, as `register_all()` does."""
        event = self._event
        values = [each.binding for each in event.arguments.values()]
        literals = {piece.node for each in values if isinstance(each, Text) for piece in each.pieces if piece.node}
        for site in event.sites[:-1]:
            for value in map(self._evaluator.value_of, site.arguments):
                if isinstance(value, Text) and any(piece.node in literals for piece in value.pieces):
                    return site
                if any(value is each for each in values) and value is not event.arguments.get("lib", (None,))[0]:
                    return site
            if any(site.node in getattr(getattr(each, "node", None), "decorator_list", ()) for each in values):
                return site
            if any(site.node in getattr(each, "decorator_list", ()) for each in literals):
                return site
        return event.sites[-1]

    def call(self, order: int) -> LibraryCall:
        event = self._event
        arguments = {name: self.argument(each) for name, each in event.arguments.items()}
        nodes = [each.node for each in event.arguments.values() if each.node]
        is_direct = all(any(node is each.node for each in self.site.arguments) for node in nodes)
        place = self.site.node, self.callee, is_direct and self.site is event.sites[-1]
        return LibraryCall(event.name, event.receiver, arguments, event.mismatch, *place, event.guard, order)

    def argument(self, given: Given) -> Argument:
        value = self._evaluator.value_of(given)
        written = [each for each in self.site.arguments if each.node]
        node = next((each.node for each in written if each.node is given.node), None)
        node = node or next((each.node for each in written if self._evaluator.value_of(each) is value), None)
        return Argument(value, self._module.locate(node) if node else self.callee, node)

    def of_name(self, name: Text, *, prefers_literal: bool) -> Location:
        """The literal that spells it, or else the argument that stands for it.

        A constant serves many calls, so its literal counts only if `prefers_literal`.
        """
        document = self._module.document
        around = self._module.locate(self.site.node).span
        places = [place for each in name.pieces if (place := each.location) and place.document is document]
        inside = [each for each in places if each.span.overlaps(around)]
        if len(inside) == len(name.pieces) > 0:
            spans = [each.span for each in inside]
            return Location(document, spans[0]._replace(end=max(each.end for each in spans)))
        if prefers_literal and places:
            return max(places, key=lambda each: each.span.end - each.span.start)
        literals = {each.node for each in name.pieces}
        for given in self.site.arguments:
            value: Value = self._evaluator.value_of(given)
            if given.node and isinstance(value, Text) and any(each.node in literals for each in value.pieces):
                return self._module.locate(given.node)
        return places[0] if places and isinstance(name.pieces[0].node, ast.stmt) else self.callee
