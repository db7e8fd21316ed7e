"""What each release changed, as fields of `Release`. The tests compare the word lists with the real torchgen."""

from typing import Any

_BACKENDS = "CPU CUDA HIP XLA MPS IPU XPU HPU VE Lazy Meta PrivateUse1 PrivateUse2 PrivateUse3"
_FUNCTIONALITIES = "Quantized Sparse NestedTensor Autograd"


def _keys(functionalities: str, backends: str) -> str:
    return " ".join(prefix + backend for prefix in functionalities.split() for backend in backends.split())


LEGACY: dict[str, Any] = {
    "is_legacy": True,
    "entry_keys": """func name variants dispatch python_module device_guard named_guard requires_tensor arguments
        matches_jit_signature deprecated cpu_half cpu_bfloat16 cpu_bool cuda_bool""",
    "types": """Tensor Scalar int float bool str void Generator ScalarType Layout Device MemoryFormat QScheme Storage
        Dimname ConstQuantizerPtr""",
    "dispatch_keys": "CPU CUDA SparseCPU SparseCUDA MkldnnCPU QuantizedCPU",
    "python_modules": "nn",
}

HISTORY: dict[str, dict[str, Any]] = {
    "1.13": {
        "inherited_tags": "nondeterministic_seeded",
        "entry_keys": """func variants dispatch tags autogen structured structured_delegate structured_inherits
            precomputed ufunc_inner_loop python_module category_override device_check device_guard
            cpp_no_default_args manual_cpp_binding manual_kernel_registration use_const_ref_for_mutable_tensors""",
        "types": """Tensor Scalar int SymInt float bool str Generator ScalarType Layout Device MemoryFormat QScheme
            Storage Stream Dimname DimVector ConstQuantizerPtr""",
        "types_without_cpp": "ConstQuantizerPtr",
        "tags": """inplace_view view_copy generated dynamic_output_shape data_dependent_output
            nondeterministic_seeded nondeterministic_bitwise""",
        "dispatch_keys": """CPU CUDA MPS Meta MkldnnCPU ZeroTensor SparseCPU SparseCUDA SparseMeta SparseCsrCPU
            SparseCsrCUDA QuantizedCPU QuantizedCUDA QuantizedMeta NestedTensorCPU NestedTensorCUDA NestedTensorMeta
            CompositeImplicitAutograd CompositeImplicitAutogradNestedTensor CompositeExplicitAutograd
            CompositeExplicitAutogradNonFunctional""",
        "dispatch_key_names": f"""{_BACKENDS} {_keys(_FUNCTIONALITIES, _BACKENDS)} Autocast Autograd
            AutogradFunctionality AutogradNestedTensor AutogradOther BackendSelect Batched CatchAll
            CompositeExplicitAutograd CompositeExplicitAutogradNonFunctional CompositeImplicitAutograd
            CompositeImplicitAutogradNestedTensor CustomRNGKeyId FPGA IDEEP MKLDNN Metal MkldnnCPU Named ORT OpenCL
            OpenGL Python Sparse SparseCsrCPU SparseCsrCUDA TESTING_ONLY_GenericMode TESTING_ONLY_GenericWrapper
            Tracer Undefined VmapMode Vulkan ZeroTensor""",
        "structured_keys": "CPU CUDA MPS",
        "device_checks": "NoCheck ExactSame",
        "python_modules": "nn fft linalg nested sparse special",
        "dtypes": "Byte Char Short Int Long Half Float Double ComplexHalf ComplexFloat ComplexDouble Bool BFloat16",
        "ufunc_keys": "Generic ScalarOnly CPUScalar CPUVector CUDAFunctor CUDAFunctorOnSelf CUDAFunctorOnOther",
        "lone_outs": "_slow_conv2d_backward.grad_input adaptive_avg_pool3d_backward.grad_input",
        "lone_inplaces": "polygamma_",
        "mutables_without_out": "_cummax_helper _cummin_helper",
        "functionals_without_out": """_assert_async _dimI _dimV _has_same_storage_numel _linalg_check_errors
            _local_scalar_dense _nested_tensor_from_mask_left_aligned _nested_tensor_offsets _nnz _use_cudnn_ctc_loss
            _use_cudnn_ctc_loss.Tensor _validate_compressed_sparse_indices allclose dense_dim equal is_coalesced
            is_pinned is_same_size is_set_to q_per_channel_axis q_scale q_zero_point qscheme record_stream
            sparse_dim""",
        "not_functionalized": "record_stream resize_",
        "false_views": "resize_",
        "comma_tags": True,
        "max_kernel_namespaces": 2,
        "symint_returns_count": True,
        "functionalizes_implicit_views": True,
    },
    "2.0": {
        "inherited_tags": "view_copy",
        "formulas_need_symint": True,
        "tags": "core pointwise",
        "dispatch_key_names": """ADInplaceOrView Functionalize FuncTorchDynamicLayerBackMode
            FuncTorchDynamicLayerFrontMode""",
        "functionals_without_out": "_chunk_grad_outputs_efficient_attention _fused_sdp_choice",
        "comma_tags": False,
        "max_kernel_namespaces": 3,
        "view_copy_needs_kernel": True,
    },
    "2.1": {
        "foreach_follows_formulas": True,
        "types": "DeviceIndex",
        "dispatch_key_names": f"""MTIA {_keys(_FUNCTIONALITIES, "MTIA")} FuncTorchBatched FuncTorchGradWrapper
            FuncTorchBatchedDecomposition FuncTorchVmapMode""",
        "dtypes": "Float8_e4m3fn Float8_e5m2",
        "functionals_without_out": """_assert_async.msg _nested_tensor_storage_offsets sym_constrain_range
            sym_constrain_range_for_size -_nested_tensor_offsets""",
        "not_functionalized": "_fill_mem_eff_dropout_mask_ resize_as_",
        "false_views": "resize_as_",
        "dropout_arguments_need_seed": True,
        "symint_returns_count": False,
        "functionalizes_implicit_views": False,
    },
    "2.2": {
        "tags": "pt2_compliant_tag",
        "dispatch_key_names": "BatchedNestedTensor Conjugate Dense Negative NestedTensor",
        "dtypes": "Float8_e4m3fnuz Float8_e5m2fnuz",
        "optional_tensor_returns": True,
        "lazy_nodes_hold_generators": True,
    },
    "2.3": {
        "tags": "needs_fixed_stride_order",
        "dispatch_keys": "SparseCsrMeta",
        "dispatch_key_names": f"PreDispatch SparseCsr {_keys('SparseCsr', _BACKENDS + ' MTIA')}",
        "functionals_without_out": "_assert_scalar _cslt_sparse_mm_search _nested_get_ragged_idx _print",
        "groupable_views": "set_",
        "inverse_views": True,
        "executorch_wants_one_variant": True,
    },
    "2.4": {
        "dispatch_key_names": "AutocastCPU AutocastCUDA MAIA PythonDispatcher PythonTLSSnapshot -ORT",
        "functionals_without_out": "_sink_tokens",
    },
    "2.5": {
        "types": "GraphModule SymBool",
        "types_without_cpp": "GraphModule SymBool",
        "tags": "flexible_layout",
        "dispatch_keys": "XPU",
        "structured_keys": "XPU",
        "spaces_in_defaults": True,
    },
    "2.6": {
        "types": "-ConstQuantizerPtr",
        "tags": "maybe_aliasing_or_mutating",
        "dispatch_keys": "NestedTensorXPU SparseXPU",
        "functionals_without_out": "_assert_tensor_metadata",
        "keyword_exceptions": "_has_compatible_shallow_copy_type/from random_.from/from uniform_/from",
        "refuses_python_keywords": True,
        "core_needs_variants": True,
        "generates_from_mutable_first": True,
    },
    "2.7": {
        "dispatch_keys": "SparseCsrXPU",
        "dtypes": "Float8_e8m0fnu",
        "const_ref_excludes_out": True,
        "str_in_views": True,
    },
    "2.8": {
        "tags": "cudagraph_unsafe needs_contiguous_strides needs_exact_strides",
        "dispatch_keys": "MTIA NestedTensorHPU",
        "structured_keys": "MTIA",
        "executorch_wants_one_variant": False,
    },
    "2.9": {"types_without_cpp": "-SymBool", "dispatch_keys": "SparseCsrMPS SparseMPS"},
    "2.10": {"tags": "reduction"},
    "2.11": {"tags": "out_variant", "functionals_without_out": "_use_miopen_ctc_loss _use_miopen_ctc_loss.Tensor"},
    "2.12": {
        "not_functionalized": "_flash_attention_forward_no_dropout_inplace",
        "cumulative_outs": "cumsum.out cumprod.out",
    },
    "2.13": {"types": "-Dimname", "tags": "inplace out", "dispatch_key_names": "AutocastXPU"},
    "2.14": {},
}

#: Operators that first appear in a release and stay. They date a copy of PyTorch's own file.
LANDMARKS = {
    "1.13": "_spdiags lift_fresh concatenate",
    "2.0": "_is_all_true squeeze.dims _prelu_kernel",
    "2.1": "_int_mm sym_numel _foreach_sign",
    "2.2": "any.dims _foreach_div.Tensor _weight_int4pack_mm",
    "2.3": "_chunk_cat _lazy_clone slice_inverse",
    "2.4": "rms_norm _foreach_max batch_norm_backward",
    "2.5": "_spsolve _safe_softmax _unsafe_masked_index",
    "2.6": "_foreach_rsqrt _nested_from_padded_tensor _weight_int4pack_mm_for_cpu",
    "2.7": "_scaled_grouped_mm _dyn_quant_matmul_4bit _cudnn_attention_forward",
    "2.8": "mm.dtype _grouped_mm addmm.dtype",
    "2.9": "hash_tensor sym_is_contiguous _cudnn_attention_backward",
    "2.10": "_scaled_mm_v2 rand_like.generator _scaled_grouped_mm_v2",
    "2.11": "linalg__powsum miopen_ctc_loss _foreach_powsum.Scalar",
    "2.12": "get_device _foreach_clone _philox_normal_",
}
