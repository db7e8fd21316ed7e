"""What a PyTorch release accepts. Rules ask a `Release`; they never compare version numbers."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

from shape_lsp.model.release_history import HISTORY, LEGACY
from shape_lsp.model.release_runtime import RUNTIME

Words = frozenset[str]
RELEASE_NAMES = ("legacy", *HISTORY)
NEWEST = RELEASE_NAMES[-1]


class Release(NamedTuple):
    name: str

    entry_keys: Words = frozenset()
    types: Words = frozenset()
    #: Types that parse, but for which the generator has no C++ type.
    types_without_cpp: Words = frozenset()
    tags: Words = frozenset()
    #: A generated variant takes only these from its entry.
    inherited_tags: Words = frozenset()
    #: The keys that a dispatch table may use.
    dispatch_keys: Words = frozenset()
    #: Every key that the dispatcher knows.
    dispatch_key_names: Words = frozenset()
    structured_keys: Words = frozenset()
    device_checks: Words = frozenset()
    python_modules: Words = frozenset()
    dtypes: Words = frozenset()
    ufunc_keys: Words = frozenset()

    # What custom operators may use. Their tags are `tags`.
    #: The members of `c10::DispatchKey`.
    cpp_dispatch_keys: Words = frozenset()
    #: The keys that can be named by a string, as Python and the stable ABI do.
    string_dispatch_keys: Words = frozenset()
    #: The base types of the run-time schema parser.
    runtime_types: Words = frozenset()
    #: It takes any dtype's name as the default of a `ScalarType`.
    dtype_defaults: bool = False
    #: It no longer reads an unknown lowercase type of a custom operator as a variable.
    refuses_type_variables: bool = False

    #: Those functions of `torch.library` that not every release has.
    library_functions: Words = frozenset()
    takes_allow_override: bool = False
    #: A second kernel for one key, or a second fake, replaces the first rather than being refused.
    replaces_python_kernels: bool = False

    # How `custom_op` and `infer_schema` read a Python function.
    #: The keywords that `custom_op` takes.
    custom_op_keywords: Words = frozenset()
    #: `list[T]` and `collections.abc.Sequence[T]` count as lists.
    infers_builtin_lists: bool = False
    evaluates_string_annotations: bool = False
    #: A string annotation sees the function's module, rather than a few fixed names.
    annotations_see_module: bool = False
    #: A string, a dtype or a device may be a parameter's default.
    infers_named_defaults: bool = False
    takes_unknown_mutation: bool = False
    #: The result `Tuple[Tensor]` stays a tuple, rather than becoming a tensor.
    keeps_one_tuples: bool = False
    #: A class may be registered as a type of parameters.
    has_opaque_types: bool = False
    #: An operator without tensors is dispatched on its parameter `device`, which it therefore needs.
    dispatches_on_device: bool = False
    triton_op_uses_schema: bool = False
    #: A `backward` may not return more `None`s than there are arguments.
    refuses_surplus_gradients: bool = False

    # Operators that the generator exempts from a rule by name.
    lone_outs: Words = frozenset()
    lone_inplaces: Words = frozenset()
    mutables_without_out: Words = frozenset()
    functionals_without_out: Words = frozenset()
    not_functionalized: Words = frozenset()
    #: Tagged `inplace_view` without being views.
    false_views: Words = frozenset()
    #: Views that may have generated variants.
    groupable_views: Words = frozenset()
    #: Out variants that need a `dtype` argument.
    cumulative_outs: Words = frozenset()
    #: "operator argument" pairs that may use a Python keyword.
    keyword_exceptions: Words = frozenset()

    # How the autograd generator reads formulas. Its lists of names are in `GeneratorTables`.
    foreach_follows_formulas: bool = False
    formulas_need_symint: bool = False

    #: The 2019 dialect, which has a parser of its own.
    is_legacy: bool = False
    #: Several tags are written `a, b` rather than `[a, b]`.
    comma_tags: bool = False
    max_kernel_namespaces: int = 0
    dropout_arguments_need_seed: bool = False
    view_copy_needs_kernel: bool = False
    symint_returns_count: bool = False
    functionalizes_implicit_views: bool = False
    optional_tensor_returns: bool = False
    inverse_views: bool = False
    spaces_in_defaults: bool = False
    refuses_python_keywords: bool = False
    core_needs_variants: bool = False
    generates_from_mutable_first: bool = False
    const_ref_excludes_out: bool = False
    str_in_views: bool = False
    lazy_nodes_hold_generators: bool = False
    executorch_wants_one_variant: bool = False

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def title(self) -> str:
        return "PyTorch of 2019" if self.is_legacy else f"PyTorch {self.name}"

    def changed(self, changes: dict[str, Any]) -> Release:
        return self._replace(**changed_fields(self, changes))


def changed_fields(earlier: object, changes: dict[str, Any]) -> dict[str, Any]:
    """The values in a later release. A string adds its words to a list, or removes those that start with `-`."""
    values = dict(changes)
    for field, change in changes.items():
        if isinstance(change, str) and field != "name":
            words = {word.replace("/", " ") for word in change.split()}
            removed = {word[1:] for word in words if word[0] == "-"}
            values[field] = (getattr(earlier, field) | {word for word in words if word[0] != "-"}) - removed
    return values


@cache
def builtin_release(name: str) -> Release:
    if name == "legacy":
        return Release(name).changed(LEGACY)
    index = RELEASE_NAMES.index(name)
    earlier = builtin_release(RELEASE_NAMES[index - 1]) if index > 1 else Release(name)
    return earlier.changed({"name": name, **HISTORY[name], **RUNTIME.get(name, {})})


def version_key(name: str) -> tuple[int, ...]:
    return tuple(map(int, name.split(".")))


def nearest_release(version: str) -> Release | None:
    """The newest built-in release that is not newer than `major.minor`. None if that is before all of them."""
    known = [name for name in HISTORY if version_key(name) <= version_key(version)]
    return builtin_release(known[-1]) if known else None
