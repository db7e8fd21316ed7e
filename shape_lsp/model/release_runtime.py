"""What each release changed for custom operators, as fields of `Release`.

The lists are those of 2.4 and 2.13. Where the release of a change between them is not known, a new word is dated to
2.5 and a removal to 2.13, so that nothing is refused that a release may take. Older releases share the lists of 2.4.
"""

_BACKENDS = "CPU CUDA HIP XLA MPS IPU XPU HPU VE Lazy MTIA PrivateUse1 PrivateUse2 PrivateUse3 Meta"
_FUNCTIONALITIES = ("Quantized", "Sparse", "SparseCsr", "NestedTensor", "Autograd")
_KEYS = f"""{_BACKENDS} MAIA ORT Undefined Dense FPGA Vulkan Metal Quantized CustomRNGKeyId MkldnnCPU Sparse SparseCsr
    NestedTensor BackendSelect Fake Python Named Functionalize Conjugate Negative ZeroTensor ADInplaceOrView Tracer
    Autograd AutogradOther AutogradFunctionality AutogradNestedTensor AutocastCPU AutocastCUDA AutocastXPU AutocastIPU
    AutocastHPU AutocastXLA AutocastPrivateUse1 Batched BatchedNestedTensor VmapMode FuncTorchBatched FuncTorchVmapMode
    FuncTorchGradWrapper FuncTorchBatchedDecomposition FuncTorchDynamicLayerBackMode FuncTorchDynamicLayerFrontMode
    DeferredInit PythonTLSSnapshot PythonDispatcher PreDispatch TESTING_ONLY_GenericWrapper TESTING_ONLY_GenericMode
    CompositeImplicitAutograd CompositeImplicitAutogradNestedTensor CompositeExplicitAutograd
    CompositeExplicitAutogradNonFunctional"""
_NEW_AUTOCAST = "AutocastMPS AutocastMAIA AutocastMTIA"


def _per_backend(backends: str) -> str:
    return " ".join(prefix + backend for prefix in _FUNCTIONALITIES for backend in backends.split())


_RANGES = " ".join(f"{end}Of{each}Backends" for end in ("Start", "End") for each in ("Dense", *_FUNCTIONALITIES[:-1]))

RUNTIME: dict[str, dict[str, str | bool]] = {
    "1.13": {
        "cpp_dispatch_keys": f"""{_KEYS} {_per_backend(_BACKENDS)} {_RANGES} CatchAll Autocast DefaultBackend
            CPUTensorId CUDATensorId PrivateUse1_PreAutograd PrivateUse2_PreAutograd PrivateUse3_PreAutograd
            StartOfAutogradFunctionalityBackends EndOfAutogradFunctionalityBackends EndOfFunctionalityKeys
            EndOfRuntimeBackendKeys StartOfAliasKeys EndOfAliasKeys""",
        "string_dispatch_keys": f"""{_KEYS} {_per_backend("CPU CUDA PrivateUse1")} QuantizedXPU SparseHIP SparseXPU
            SparseVE SparseMeta SparseCsrHIP SparseCsrXPU SparseCsrVE SparseCsrMeta NestedTensorMeta AutogradXLA
            AutogradMPS AutogradIPU AutogradXPU AutogradHPU AutogradLazy AutogradMeta AutogradPrivateUse2
            AutogradPrivateUse3""",
        "runtime_types": """Tensor int SymInt float complex bool str Scalar ScalarType Layout MemoryFormat Device
            DeviceIndex Dimname Generator Storage Stream QScheme Quantizer ConstQuantizerPtr Capsule Any AnyClassType
            AnyEnumType None NoneType""",
        "custom_op_keywords": "mutates_args device_types schema",
        "library_functions": "Library",
    },
    "2.4": {
        "cpp_dispatch_keys": "-ORT",
        "string_dispatch_keys": "-ORT",
        "refuses_type_variables": True,
        "library_functions": "custom_op register_fake register_kernel register_autograd",
    },
    "2.5": {
        "cpp_dispatch_keys": f"{_NEW_AUTOCAST} {_per_backend('MAIA')}",
        "string_dispatch_keys": f"{_NEW_AUTOCAST} SparseMPS SparseCsrMPS NestedTensorXPU NestedTensorHPU",
        "runtime_types": "SymBool",
        "dtype_defaults": True,
        "library_functions": "infer_schema register_vmap register_torch_dispatch",
        "evaluates_string_annotations": True,
        "infers_named_defaults": True,
        "takes_unknown_mutation": True,
        "dispatches_on_device": True,
    },
    "2.6": {"library_functions": "triton_op"},
    "2.7": {"library_functions": "register_autocast", "infers_builtin_lists": True, "annotations_see_module": True},
    "2.8": {"custom_op_keywords": "tags", "keeps_one_tuples": True, "takes_allow_override": True},
    "2.10": {"has_opaque_types": True},
    "2.13": {
        "cpp_dispatch_keys": "-Named",
        "string_dispatch_keys": "-Named",
        "runtime_types": "-Dimname",
        "replaces_python_kernels": True,
    },
    "2.14": {"triton_op_uses_schema": True, "refuses_surplus_gradients": True},
}

#: The types that any release has.
ALL_RUNTIME_TYPES = frozenset(
    word.removeprefix("-") for changes in RUNTIME.values() for word in str(changes.get("runtime_types", "")).split()
)
