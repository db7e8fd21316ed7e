"""The dispatch keys that a kernel is registered for."""

from __future__ import annotations

from shape_lsp.formats.python_operators.evaluation.operations import items_of
from shape_lsp.formats.python_operators.registered import EVERY_DEVICE, LibraryCall
from shape_lsp.formats.python_operators.texts import known_text
from shape_lsp.formats.python_operators.values import NONE

#: The devices that have a dispatch key.
KEYS_OF_DEVICES = {
    **{each.lower(): each for each in ("CPU", "CUDA", "HIP", "XLA", "MPS", "IPU", "XPU", "HPU", "VE", "MTIA", "MAIA")},
    **{each.lower(): each for each in ("Lazy", "Meta", "PrivateUse1")},
    "privateuseone": "PrivateUse1",
}


def keys_of(call: LibraryCall) -> list[str | None]:
    """Empty text stands for no key, and None for one that is unknown."""
    if call.name in ("Library.impl", "impl(lib)", "define(lib)"):
        given = call.value("dispatch_key")
        key = known_text(given) if given else ""
        if key == "":
            return [known_text(call.library.dispatch_key) if call.library else None]
        return [key]
    types = call.value("types") or call.value("device_types") or NONE
    if types == NONE:
        return [EVERY_DEVICE]
    return [_key_for(known_text(each)) for each in items_of(types) or [types]]


def _key_for(type_: str | None) -> str | None:
    if type_ == "default":
        return EVERY_DEVICE
    # A backend may give its own name to `PrivateUse1`.
    return KEYS_OF_DEVICES.get(type_, None if type_.islower() else type_) if type_ else None
