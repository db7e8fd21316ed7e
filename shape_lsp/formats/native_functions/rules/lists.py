"""Which checks run on each subject of native_functions.yaml, and in which order."""

from __future__ import annotations

from shape_lsp.formats.native_functions.rules import (
    aliases,
    argument_names,
    autogen,
    defaults,
    delegates,
    dialect_2019,
    dispatch,
    document,
    drift,
    duplicates,
    families,
    inplace,
    kernels,
    keys,
    legacy_types,
    out_arguments,
    precomputed,
    schemas,
    structured,
    tags,
    tensor_options,
    types,
    ufuncs,
    views,
)
from shape_lsp.rules.engine import Checks, FirstOf

_TYPE = (
    legacy_types.legacy_type,
    types.unknown_type,
    types.type_without_cpp_form,
    argument_names.invalid_argument_name,
)

# These two may look only at the argument or return, and at the release: a spelling that passes is not checked again.
ARGUMENT = Checks(
    FirstOf(*_TYPE, types.nested_symint),
    FirstOf(legacy_types.legacy_default, defaults.invalid_default, defaults.default_type_mismatch),
)
RETURN = Checks(FirstOf(*_TYPE, types.unsupported_return_type))

# Whether these two report may depend only on the text after the operator's name, on whether that name says in-place
# or out, and on the release: such a text is not checked again once it has passed.
ARGUMENT_LIST = Checks(
    defaults.required_after_default,
    argument_names.duplicate_argument,
    tensor_options.invalid_tensor_options,
    tensor_options.tensor_options_order,
)
#: What a schema writes to and returns. It is skipped after a bad annotation or tensor type, which leaves that unclear.
MUTATION = Checks(
    FirstOf(
        inplace.inplace_with_out,
        inplace.inplace_without_self,
        inplace.inplace_self_not_mutable,
        inplace.inplace_return_mismatch,
        inplace.inplace_name_missing,
        out_arguments.out_not_keyword_only,
        out_arguments.out_as_in_cpp,
        out_arguments.out_not_mutable,
        out_arguments.out_not_last,
        out_arguments.out_return_mismatch,
        aliases.mutable_before_self,
        aliases.unbound_return_alias,
        aliases.mixed_returns,
        aliases.shared_alias,
        dialect_2019.out_returns,
        dialect_2019.inplace_has_self,
        dialect_2019.inplace_writes_self,
        dialect_2019.inplace_returns_self,
    )
)

#: What the YAML parser could not read in an entry. An entry without a schema gets no other checks.
ENTRY_PROBLEMS = Checks(
    document.yaml_syntax,
    document.limit_exceeded,
    document.merge_conflict,
    document.duplicate_key,
    document.missing_func,
)
#: What the schema parser could not read.
SCHEMA_PROBLEMS = Checks(
    document.schema_too_long, schemas.schema_syntax, schemas.schema_spacing, schemas.invalid_annotation
)
ENTRY = Checks(
    autogen.invalid_autogen,
    delegates.delegate_with_kernel,
    dialect_2019.name_key,
    dispatch.invalid_dispatch_line,
    dispatch.unknown_dispatch_key,
    dispatch.empty_dispatch,
    dispatch.repeated_dispatch_key,
    dispatch.invalid_kernel_name,
    dispatch.dispatch_with_manual_registration,
    dispatch.conflicting_composites,
    keys.unknown_key,
    keys.wrong_value_type,
    keys.invalid_variants,
    keys.invalid_device_check,
    keys.python_module_with_method,
    keys.unknown_python_module,
    schemas.out_suffix,
    structured.structured_without_guard,
    structured.needs_structured,
    structured.structured_name_qualified,
    structured.structured_without_kernel,
    tags.unknown_tag,
    ufuncs.invalid_ufunc_loop,
)
#: An entry whose every argument and return could be read.
SCHEMA = Checks(
    argument_names.reserved_argument_name,
    types.optional_written_tensor,
    defaults.bernoulli_default,
    dialect_2019.option_forms,
    dialect_2019.out_variants,
    dispatch.redundant_dispatch,
    dispatch.factory_without_dispatch,
    dispatch.symint_kernel_without_symint,
    keys.method_without_self,
    keys.foreach_device_check,
    keys.invalid_no_default_args,
    out_arguments.out_as_method,
    out_arguments.out_with_const_ref,
    precomputed.invalid_precomputed,
    schemas.invalid_operator_name,
    structured.structured_not_out,
    structured.delegate_on_out,
    tags.missing_seeded_tag,
    views.inplace_view_tag,
)

#: An entry that no error has broken, and the entries of other names.
LINKS = Checks(delegates.unknown_delegate, delegates.misspelt_variant, duplicates.header_name_clash)
NAME_GROUP = Checks(document.too_many_overloads, duplicates.duplicate_operator, duplicates.duplicate_signature)
FAMILY = Checks(
    # Which members it has.
    FirstOf(
        drift.variant_drift,
        autogen.impossible_out,
        autogen.autogen_mismatch,
        autogen.generated_tag_by_hand,
        autogen.autogen_ignored,
        families.missing_functional,
        families.no_tensor_result,
        families.missing_variants,
        families.scratch_in_family,
        families.functional_suffix_missing,
        families.aliasing_functional,
        delegates.delegate_mismatch,
        delegates.foreign_delegate,
    ),
    aliases.shared_alias_in_group,
    families.family_namespace,
    families.cumulative_without_dtype,
    dispatch.kernel_namespace,
    structured.unsupported_in_structured,
    tensor_options.options_need_out,
    ufuncs.ufunc_not_generable,
)
VIEW_SET = Checks(
    FirstOf(
        views.inplace_view_without_view,
        views.view_clash,
        views.missing_view_copy,
        views.invalid_view_copy,
        views.invalid_view,
        views.inplace_view_kernels,
        views.view_copy_without_view,
    )
)
#: A function that an entry asks for, and its checkout.
KERNEL_NAMES = Checks(kernels.shared_structured_name, FirstOf(kernels.repeated_native, kernels.namespace_with_autogen))
UNDEFINED_KERNELS = Checks(kernels.missing_kernel)
RELEASE = Checks(document.unsupported_release)
