"""An entry's keys, the types of their values, and the keys that shape its bindings."""

from __future__ import annotations

import re

from shape_lsp.formats.native_functions.rules.edits import remove_key, respelt, set_key
from shape_lsp.model.entry import Entry
from shape_lsp.rules.rule import ERROR, WARNING, Breaks, Dialect, Fix, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.syntax.spelling import advise, closest, did_you_mean
from shape_lsp.syntax.yaml.nodes import Node, Scalar, items_of, keys_of, pairs_of, string_of

_BOOLEAN = (("bool",), "`True` or `False`, without quotes")
_NAME = (("str", "null"), "one name")
#: For each key, the YAML types that it takes and how to say so.
_VALUE_TYPES = {
    "use_const_ref_for_mutable_tensors": _BOOLEAN,
    "manual_kernel_registration": _BOOLEAN,
    "manual_cpp_binding": _BOOLEAN,
    "device_guard": _BOOLEAN,
    "structured": _BOOLEAN,
    "device_check": _NAME,
    "structured_delegate": _NAME,
    "structured_inherits": _NAME,
    "python_module": _NAME,
    "category_override": _NAME,
    "variants": (("str",), "`function`, `method` or `function, method`, without brackets"),
    "autogen": (("str",), "names joined by `, `, without brackets"),
    "cpp_no_default_args": (("list",), "a list of argument names, such as `[dim]`"),
    "tags": (("str", "list"), "one tag or a list of tags"),
    "dispatch": (("mapping", "null"), "indented `Key: kernel` lines"),
    "ufunc_inner_loop": (("str", "mapping"), "indented `Loop: name (Dtype, ...)` lines"),
}
_RETIRED_KEYS = (
    "use_c10_dispatcher",
    "supports_named_tensor",
    "named_guard",
    "requires_tensor",
    "matches_jit_signature",
)
_TRUTH = dict.fromkeys(["true", "yes", "1"], "True") | dict.fromkeys(["false", "no", "0"], "False")
_VARIANTS = ("function", "method")


def _has_wrong_type(key: str, yaml_type: str) -> bool:
    return key in _VALUE_TYPES and yaml_type not in _VALUE_TYPES[key][0]


def is_in_doubt(entry: Entry, *keys: str) -> bool:
    """Whether the author may have given one of these keys, but misspelt, misplaced or with a bad value."""
    known = entry.release.entry_keys
    strays = [name for name in entry.values if name not in known]
    strays += [string_of(key) or "" for key, _ in pairs_of(entry.values.get("dispatch")) if string_of(key) in known]
    if "dispatch" in keys and any(_is_dispatch_line(entry, name) for name in strays):
        return True
    has_bad_value = any(key in entry.values and _has_wrong_type(key, entry.values[key].type) for key in keys)
    return has_bad_value or any(closest(name, known) in keys for name in strays)


def _is_dispatch_line(entry: Entry, key: str) -> bool:
    return key.split(",")[0] in entry.release.dispatch_keys


@rule("unknown-key", ERROR, dialect=Dialect.BOTH, breaks=Breaks.ENTRY)
def unknown_key(entry: Entry) -> Reports:
    """An entry has a key that the generator does not read. The 2019 parser skips it, so there it is a warning.

    Bad:
        - func: halve(Tensor self) -> Tensor
          variant: method
    Good:
        - func: halve(Tensor self) -> Tensor
          variants: method
    """
    release = entry.release
    has_stray_kernels = False
    for key in keys_of(entry.node):
        name = key.value if isinstance(key, Scalar) else key.span.of(entry.chunk.text)
        if name in release.entry_keys or name == "__line__" or (name == "<<" and release.is_legacy):
            continue
        report = Report(entry.at(key), "", accepted=release.is_legacy)
        if _is_dispatch_line(entry, name):
            if has_stray_kernels:
                continue
            has_stray_kernels = True
            message = f"{quote(name)} is a dispatch key. Indent the kernels below `dispatch:`."
        elif name == "<<":
            message = "The generator refuses YAML merge keys. Write the keys out."
        elif name in _RETIRED_KEYS:
            message = f"{release.title} no longer has the key {quote(name)}. Remove it."
            report = report._replace(fix=remove_key(entry, name, safe=False))
        else:
            message = f"There is no key {quote(name)}. {advise(name, release.entry_keys)}"
            report = respelt(report, name, release.entry_keys - entry.values.keys())
        yield report._replace(message=message)


@rule("wrong-value-type", ERROR, breaks=Breaks.ENTRY)
def wrong_value_type(entry: Entry) -> Reports:
    """A key has a value of the wrong YAML type, such as a list for a name or a quoted boolean.

    Bad:
        - func: halve(Tensor self) -> Tensor
          variants: [function, method]
    Good:
        - func: halve(Tensor self) -> Tensor
          variants: function, method
    """
    for key, value in entry.values.items():
        if key in _VALUE_TYPES and value.type not in _VALUE_TYPES[key][0]:
            is_one_line = value.end > value.start and "\n" not in value.span.of(entry.chunk.text)
            yield Report(
                entry.at(value) if is_one_line else entry.at_key(key),
                f"`{key}` takes {_VALUE_TYPES[key][1]}.",
                fix=_retyped(entry, key, value),
            )


def _retyped(entry: Entry, key: str, value: Node) -> Fix | None:
    """The fix for a value that says the right thing in the wrong form."""
    allowed = _VALUE_TYPES[key][0]
    names = [string_of(item) or "" for item in items_of(value)]
    text = value.value if isinstance(value, Scalar) else ""
    if "bool" in allowed and text.lower() in _TRUTH:
        return set_key(entry, key, _TRUTH[text.lower()], safe=True)
    if "list" in allowed and text.isidentifier() and value.type == "str":
        return set_key(entry, key, f"[{text}]", safe=True)
    is_joined = key in ("variants", "autogen") or ("null" in allowed and "str" in allowed and len(names) == 1)
    if is_joined and names and all(re.fullmatch(r"[\w.]+", name) for name in names):
        return set_key(entry, key, ", ".join(names), safe=True)
    # A value without any name in it, such as null or `True`, has nothing to keep.
    return remove_key(entry, key, safe=False) if value.type in ("null", "bool") else None


def function_only(entry: Entry, *, safe: bool) -> Fix | None:
    return set_key(entry, "variants", "function", safe=safe)


@rule("invalid-variants", ERROR, keys=("variants",), dialect=Dialect.BOTH)
def invalid_variants(entry: Entry) -> Reports:
    """`variants` lists `function`, `method` or both, joined by a comma and one space.

    Bad:
        - func: halve(Tensor self) -> Tensor
          variants: function,method
    Good:
        - func: halve(Tensor self) -> Tensor
          variants: function, method
    """
    is_usual = string_of(entry.values.get("variants")) in (*_VARIANTS, "function, method", "method, function")
    for word in () if is_usual else entry.variants():
        if word.text not in _VARIANTS:
            parts = re.findall(r"\w+", word.text.lower())
            report = Report(entry.at(word), "", accepted=entry.release.is_legacy)
            if len(parts) > 1 and all(part in _VARIANTS for part in parts):
                message = f"Variants are joined by a comma and one space. Write `{', '.join(parts)}`."
                yield report._replace(message=message).replaced_by(", ".join(parts), safe=True)
            else:
                message = f"There is no variant {quote(word.text)}. {advise(word.text, _VARIANTS)}"
                yield respelt(report._replace(message=message), word.text, _VARIANTS)


@rule("method-without-self", ERROR, keys=("variants",))
def method_without_self(entry: Entry, schema: Schema) -> Reports:
    """A method is called on its positional `Tensor self`.

    Bad:
        - func: halve(Tensor input) -> Tensor
          variants: method
    Good:
        - func: halve(Tensor self) -> Tensor
          variants: method
    """
    receiver = schema.self_argument
    if (receiver and receiver.type.text == "Tensor") or schema.outs or not (method := entry.method_variant()):
        return
    if receiver is None and not schema.name.is_inplace:
        message = "A method needs a positional argument named `self`. Add one, or keep only `function`."
        yield Report(
            entry.at(method),
            message,
            ((entry.at_name(), "This schema has no `self`."),),
            fix=function_only(entry, safe=False),
        )
    elif receiver and receiver.type.base in entry.release.types:
        message = "A method is called on a tensor. Write `Tensor self`, or keep only `function`."
        yield Report(
            entry.in_schema(receiver.type_span),
            message,
            ((entry.at(method), "The method variant."),),
            fix=function_only(entry, safe=False),
        )


@rule("invalid-device-check", ERROR, keys=("device_check",))
def invalid_device_check(entry: Entry) -> Reports:
    """`device_check` is `NoCheck` or `ExactSame`.

    Bad:
        - func: halve(Tensor self) -> Tensor
          device_check: Nocheck
    Good:
        - func: halve(Tensor self) -> Tensor
          device_check: NoCheck
    """
    value, known = string_of(entry.values.get("device_check")), entry.release.device_checks
    if value is not None and value not in known:
        yield respelt(
            Report(
                entry.at_value("device_check"),
                f"There is no device check {quote(value)}. {advise(value, known)}",
                fix=remove_key(entry, "device_check", safe=False),
            ),
            value,
            known,
        )


@rule("foreach-device-check", ERROR)
def foreach_device_check(entry: Entry, schema: Schema) -> Reports:
    """A `_foreach` operator falls back to a slow path for mixed devices, so it turns the device check off.

    Bad:
        - func: _foreach_halve(Tensor[] self) -> Tensor[]
    Good:
        - func: _foreach_halve(Tensor[] self) -> Tensor[]
          device_check: NoCheck
    """
    if schema.name.text.startswith("_foreach"):
        value = string_of(entry.values.get("device_check"))
        if (value is None or value in entry.release.device_checks - {"NoCheck"}) and not is_in_doubt(
            entry, "device_check"
        ):
            yield Report(
                entry.at_value("device_check"),
                "A `_foreach` operator needs `device_check: NoCheck`.",
                fix=set_key(entry, "device_check", "NoCheck", safe=True),
            )


@rule("python-module-with-method", ERROR, keys=("python_module",))
def python_module_with_method(entry: Entry) -> Reports:
    """An operator in a Python submodule cannot also be a method.

    Bad:
        - func: halve(Tensor self) -> Tensor
          python_module: nn
          variants: function, method
    Good:
        - func: halve(Tensor self) -> Tensor
          python_module: nn
    """
    if (
        string_of(entry.values.get("python_module")) is not None
        and (method := entry.method_variant())
        and not (entry.schema and entry.schema.outs)
    ):
        message = "An operator with a `python_module` cannot be a method. Remove one of the two."
        yield Report(
            entry.at(method),
            message,
            ((entry.at_key("python_module"), "The module is set here."),),
            fix=function_only(entry, safe=False),
        )


@rule("unknown-python-module", WARNING, keys=("python_module",), dialect=Dialect.BOTH)
def unknown_python_module(entry: Entry) -> Reports:
    """`python_module` is nearly the name of a module. The generator takes any name, and then binds nothing.

    Bad:
        - func: halve(Tensor self) -> Tensor
          python_module: specal
    Good:
        - func: halve(Tensor self) -> Tensor
          python_module: special
    """
    module, known = string_of(entry.values.get("python_module")), entry.release.python_modules
    # A name unlike any of ours may be a module that a fork has added.
    if module and module not in known and (advice := did_you_mean(module.removeprefix("torch."), known)):
        yield respelt(
            Report(
                entry.at_value("python_module"),
                f"No Python binding is generated for the module {quote(module)}. {advice}",
            ),
            module.removeprefix("torch."),
            known,
        )


@rule("invalid-no-default-args", ERROR, keys=("cpp_no_default_args",))
def invalid_no_default_args(entry: Entry, schema: Schema) -> Reports:
    """`cpp_no_default_args` names only arguments that have a default.

    Bad:
        - func: trim(Tensor self, int dim=0) -> Tensor
          cpp_no_default_args: [self]
    Good:
        - func: trim(Tensor self, int dim=0) -> Tensor
          cpp_no_default_args: [dim]
    """
    defaulted = [argument.name for argument in schema.arguments if argument.default and argument.name]
    for item in items_of(entry.values.get("cpp_no_default_args")):
        name = string_of(item)
        if name == "options" and schema.options:
            yield Report(
                entry.at(item), "`options` is the C++ name of the tensor options, whose default stays. Remove it."
            )
        elif name not in defaulted:
            written = name or item.span.of(entry.chunk.text)
            message = f"No argument {quote(written)} has a default. {advise(written, defaulted)}"
            yield respelt(Report(entry.at(item), message, ((entry.at_name(), "The schema."),)), written, defaulted)
