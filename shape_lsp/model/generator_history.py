"""What each release changed in the generators after `torchgen.gen`, as fields of `GeneratorTables`.

The tests compare the lists with the wheels'. Those before 2.1 ship only the results, so the rest starts as in 2.1.
"""

from typing import Any

_FOUR = "Tensor,Tensor,Tensor,Tensor"

GENERATOR_HISTORY: dict[str, dict[str, Any]] = {
    "1.13": {
        "skipped_names": """.*_backward .*_backward_(out|input|weight|bias) .*_forward .*_forward_out .*_jvp
            .*_overrideable _?sparse_(coo|compressed|csr|csc|bsr|bsc)_tensor.* _cholesky.* _cumprod.* _cumsum.*
            _fw_primal _has_same_storage_numel _inverse.* _local_scalar_dense _nested_view_from_buffer
            _nested_view_from_buffer_copy _nested_view_from_buffer_copy_out _new_zeros_with_same_feature_meta _prod.*
            _qr.* _range.* _reshape_alias _reshape_copy _reshape_copy_out _solve.* _sparse_add_out
            _sparse_dense_add_out _sparse_div.* _sparse_mul.* _sparse_sub.* _sum.* _svd.* _th_.* _thnn_.* _to_copy
            _to_copy_out _triangular_solve.* _unsafe_view _version alias contiguous copy copy_ copy_sparse_to_sparse_
            data fake_quantize_per_channel_affine_cachemask fake_quantize_per_tensor_affine_cachemask fill.Scalar
            fill.Tensor index index_out is_cuda is_leaf is_sparse is_sparse_csr item itemsize lift.* mH mT matrix_H
            nbytes nonzero(_(out|numpy))? normal_functional numpy_T output_nr range.* replace_ requires_grad_
            retains_grad set_ set_data size slice stride sym_numel sym_size sym_storage_offset sym_stride tensor to
            unique_dim_consecutive _nested_tensor_offsets""",
        "skipped_schemas": frozenset(
            f"{name}{suffix}.Scalar({tensor} self, Scalar other{rest}) -> {tensor}"
            for name, rest in (("add", ", Scalar alpha=1"), ("sub", ", Scalar alpha=1"), ("mul", ""), ("div", ""))
            for suffix, tensor in (("", "Tensor"), ("_", "Tensor(a!)"))
        ),
        "results": f"""void void* Tensor Tensor[] Scalar bool int float ScalarType QScheme IntArrayRef Tensor,Tensor
            Tensor,Tensor,Tensor {_FOUR} {_FOUR},Tensor {_FOUR},int Tensor,Tensor,Tensor,int Tensor,Tensor,float,int
            Tensor,Tensor,float,Tensor,int float,int Tensor,Tensor[]""",
        "argument_types": """Tensor Stream Storage Scalar Dimname ScalarType Device int SymInt bool float str Layout
            MemoryFormat""",
        "list_elements": "Tensor Tensor? Dimname int SymInt float Scalar",
        "views": """_conj _indices _neg_view _nested_view_from_buffer _reshape_alias
            _test_autograd_multiple_dispatch_view _values adjoint alias as_strided ccol_indices chunk col_indices
            contiguous crow_indices detach diagonal expand expand_as flatten imag indices mH mT matrix_H movedim narrow
            numpy_T permute real reshape reshape_as row_indices select slice sparse_coo_tensor_with_dims_and_tensors
            split split_with_sizes squeeze swapaxes swapdims t tensor_split transpose unbind unfold unsqueeze values
            view view_as view_as_complex view_as_real""",
        "manual_autograd": """_backward _fw_primal _make_dual _version copy_ data detach detach_ is_leaf options
            output_nr requires_grad_ resize_ resize_as_ retain_grad set_data""",
        "view_arguments": "int int? int[] SymInt SymInt? SymInt[] bool Tensor",
    },
    "2.0": {"results": f"{_FOUR},Tensor,Tensor {_FOUR},int,int,int,int,Tensor"},
    "2.1": {
        "without_derivative": """__and__ __iand__ __ilshift__ __ior__ __irshift__ __ixor__ __lshift__ __or__ __rshift__
            __xor__ _coalesced_ _nested_tensor_size _nested_tensor_strides _sobol_engine_draw _sobol_engine_ff
            _sobol_engine_initialize_state_ _sobol_engine_scramble_ allclose argmax argmin argsort bucketize empty_like
            full_like isin isinf isnan isneginf isposinf logical_and logical_not logical_or logical_xor new_empty
            new_empty_strided new_full new_ones new_zeros ones_like quantize_per_channel quantize_per_tensor rand_like
            randn_like record_stream searchsorted signbit zeros_like""",
        "foreach_without_formula": """_foreach_addcdiv/Tensor _foreach_addcmul/Tensor _foreach_copy/
            _foreach_maximum/Scalar _foreach_maximum/ScalarList _foreach_minimum/Scalar _foreach_minimum/ScalarList""",
        "foreach_with_fewer_arguments": """_foreach_add/Scalar _foreach_add/ScalarList _foreach_sub/Scalar
            _foreach_sub/ScalarList""",
        "foreach_of_inplace": "_foreach_zero_",
        "skipped_names": "-_nested_tensor_offsets",
        "results": f"Stream {_FOUR},int,int,Tensor,Tensor,Tensor -{_FOUR},int,int,int,int,Tensor",
        "argument_types": "DeviceIndex",
    },
    "2.2": {
        "without_derivative": "_nested_tensor_storage_offsets",
        "skipped_names": "-_nested_view_from_buffer -_nested_view_from_buffer_copy -_nested_view_from_buffer_copy_out",
        "results": f"{_FOUR},SymInt,SymInt,Tensor,Tensor,Tensor -{_FOUR},int,int,Tensor,Tensor,Tensor",
    },
    "2.3": {
        "views": "_nested_get_values _nested_view_from_jagged slice_inverse",
        "view_arguments": "Tensor?",
        "replays_view_lists": True,
        "has_dummy_category": True,
    },
    "2.4": {
        "foreach_of_any_count": """_foreach_add.Scalar _foreach_add.ScalarList _foreach_add_.Scalar
            _foreach_add_.ScalarList _foreach_sub.Scalar _foreach_sub.ScalarList _foreach_sub_.Scalar
            _foreach_sub_.ScalarList""",
        "skipped_names": "_batch_norm_no_update _batch_norm_with_update _batch_norm_with_update_out _foreach_copy",
        "stubs_compare_results": True,
    },
    # No wheel has the stubs' generator, so only a checkout can show what a later one does.
    "2.5": {"stubs_compare_results": False},
    "2.9": {"skipped_names": "sym_is_contiguous"},
    "2.12": {"skipped_names": "dim get_device is_contiguous numel storage_offset"},
    "2.13": {"argument_types": "-Dimname", "list_elements": "-Dimname"},
}

#: The patterns that were written for a few operators, but match every name that starts like theirs.
BROAD_PATTERNS = frozenset(
    start + ".*"
    for start in (
        *("range", "lift", "_range", "_sum", "_prod", "_cumsum", "_cumprod", "_solve", "_inverse", "_cholesky"),
        *("_triangular_solve", "_qr", "_svd", "_sparse_div", "_sparse_mul", "_sparse_sub"),
    )
)
#: The longer names that those patterns are meant for.
MEANT_TO_BE_UNBOUND = frozenset(["lift_fresh", "lift_fresh_copy", "_cholesky_solve_helper"])
#: PyTorch's own views that do without tracking.
MEANT_TO_BE_UNTRACKED = frozenset(["lift_fresh", "_sparse_broadcast_to"])
#: PyTorch's own views whose derivative says that they have no gradient.
VIEWS_WITHOUT_GRADIENT = frozenset(["view.dtype"])
