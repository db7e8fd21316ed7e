"""Backend files and ExecuTorch's lists. Each verdict is also held against the real generator."""

import pytest

from shape_lsp.ide.refactoring.editing import applied
from tests.formats.support import BACKEND, DERIVATIVES, EXECUTORCH, WITH_EXECUTORCH, findings_of, verdicts
from tests.support.checking import brief, dedent, findings_in
from tests.support.torch_sources import torch_tree

OPERATORS = dedent("""
    - func: gain.Tensor(Tensor self, Tensor other) -> Tensor
      dispatch:
        CPU: gain
      autogen: gain.Tensor_out
    - func: stretch(Tensor self, SymInt[] size) -> Tensor
      dispatch:
        CPU: stretch
      autogen: stretch.out
    - func: twice(Tensor self) -> Tensor
    - func: twice_(Tensor(a!) self) -> Tensor(a!)
    - func: count(Tensor self) -> int
""")
HEAD = "backend: XLA\ncpp_namespace: demo\n"
BACKEND_CASES = [
    (HEAD + "supported: [gain.Tensor, gain.Tensor_out, stretch, count]\nsymint: [stretch]\nir_gen: [stretch]", None),
    (HEAD + "supported:\nclass_name: Mine\nuse_out_as_primary: true\ndevice_guard: False", None),
    (HEAD + "supported: [gain]", ("error", "unknown-operator", "gain")),
    (HEAD + "autograd: [aten::stretch]", ("error", "unknown-operator", "aten::stretch")),
    (HEAD + "full_codegen: [stretch_out]", ("error", "unknown-operator", "stretch_out")),
    (HEAD + "supported: [twice.out]", ("error", "unknown-operator", "twice.out")),
    (HEAD + "supported: [strech]\nsymint: [strech]", ("error", "unknown-operator", "strech")),
    (HEAD + "supported: [stretch]\nsymint: [strech]", ("warning", "unknown-operator", "strech")),
    (HEAD + "supported: [gain.Tensor]\nsymint: [gain.Tensor]", ("error", "backend-kernel", "gain.Tensor")),
    (HEAD + "suported: [stretch]\nsymint: [stretch]", ("error", "unknown-key", "suported")),
    (HEAD + "extra_headers: x", ("error", "unknown-key", "extra_headers")),
    (HEAD + "custom: []", ("error", "unknown-key", "custom")),
    ("backend: XLA\ncpp_namespce: demo", ("error", "unknown-key", "cpp_namespce")),
    ("cpp_namespace: demo", ("error", "missing-key", "cpp_namespace")),
    ("backend:\ncpp_namespace: demo", ("error", "wrong-value-type", "backend")),
    (HEAD + "supported: stretch", ("error", "wrong-value-type", "stretch")),
    (HEAD + "autograd:", ("error", "wrong-value-type", "autograd")),
    (HEAD + "device_guard: 'true'", ("error", "wrong-value-type", "'true'")),
    (HEAD + "supported:\n  - func: stretch", ("error", "wrong-value-type", "func: stretch")),
    (HEAD + "supported: [stretch]\nsupported: [count]", ("error", "duplicate-key", "supported")),
    (HEAD + "supported: [stretch", ("error", "yaml-syntax", "[stretch")),
    (HEAD + "supported: [stretch]\nfull_codegen: [stretch]", ("warning", "duplicate-listing", "stretch")),
    (HEAD + "full_codegen: [stretch]\nautograd: [stretch]", ("error", "conflicting-lists", "stretch")),
    (HEAD + "supported: [stretch]\nautograd: [stretch.out]", ("error", "conflicting-lists", "stretch.out")),
    # Without an out variant, the two are not a group.
    (HEAD + "supported: [twice]\nautograd: [twice_]", ("hint", "composite-loses-autograd", "twice")),
    (HEAD.replace("XLA", "Mine") + "supported: [stretch]", ("error", "invalid-backend", "Mine")),
    (HEAD.replace("XLA", "Mine"), ("warning", "invalid-backend", "Mine")),
    (HEAD.replace("XLA", "CPU") + "supported: [stretch]", ("error", "invalid-backend", "CPU")),
    (HEAD.replace("XLA", "Vulkan") + "autograd: [stretch]", ("error", "invalid-backend", "autograd")),
]

KERNEL = "\n  kernels:\n    - arg_meta: null\n      kernel_name: a::b\n"
TYPED = "    - arg_meta:\n        self: [T0, D0]\n      kernel_name: a::c\n  type_alias:\n    T0: [Float]\n  dim_order_alias:\n    D0: [0, 1]\n"
OWN = "- func: mine::halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)"
EXECUTORCH_CASES = [
    ("- op: stretch.out\n  kernels:\n" + TYPED + "- op: aten::gain.Tensor_out" + KERNEL + OWN + KERNEL, None),
    ("- op: stretch.out\n  dispatch:\n    CPU: stretch_out", None),
    ("- op: gain.out" + KERNEL, ("error", "unknown-operator", "gain.out")),
    ("- op: mine::stretch.out" + KERNEL, ("error", "unknown-operator", "mine::stretch.out")),
    (("- op: stretch.out" + KERNEL) * 2, ("error", "duplicate-operator", "stretch.out")),
    ((OWN + KERNEL) * 2, ("error", "duplicate-operator", "halve.out")),
    (OWN + KERNEL + OWN.replace("mine", "yours") + KERNEL, ("error", "duplicate-operator", "halve.out")),
    ("- opp: stretch.out" + KERNEL, ("error", "missing-key", "opp")),
    ("- op: stretch.out" + KERNEL + "  variant: function", ("error", "unknown-key", "variant")),
    (OWN + KERNEL + "  variant: function", ("error", "unknown-key", "variant")),
    (OWN.replace("Tensor self", "Tensr self") + KERNEL, ("error", "unknown-type", "Tensr")),
    (OWN.replace("-> Tensor(a!)", "-> Tensor") + KERNEL, ("error", "out-return-mismatch", "Tensor")),
    ("- op: stretch.out" + KERNEL + "    - kernel_name: a::c", ("error", "invalid-kernels", "kernel_name")),
    ("- op: stretch.out" + KERNEL + TYPED.replace("[T0", "[T1"), ("error", "invalid-kernels", "T1")),
]


@pytest.mark.parametrize(("text", "expected"), BACKEND_CASES)
def test_one_mistake_in_a_backend_file_gives_one_finding(text, expected):
    assert brief(findings_of(BACKEND, text, OPERATORS)) == ([expected] if expected else [])


@pytest.mark.parametrize(("text", "expected"), EXECUTORCH_CASES)
def test_one_mistake_in_an_executorch_file_gives_one_finding(text, expected):
    assert brief(findings_of(EXECUTORCH, text, OPERATORS)) == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("generator", "release", "cases"),
    [("backend", "2.13.0", BACKEND_CASES), ("executorch", WITH_EXECUTORCH, EXECUTORCH_CASES)],
)
def test_the_generator_refuses_exactly_the_cases_with_errors(generator, release, cases):
    refusals = verdicts(torch_tree(release), generator, [(OPERATORS, text) for text, _ in cases])
    refused = {text for (text, _), refusal in zip(cases, refusals, strict=True) if refusal}
    assert refused == {text for text, expected in cases if expected and expected[0] == "error"}


@pytest.mark.parametrize(
    ("written", "meant"),
    [("gain", "gain.Tensor"), ("gain.out", "gain.Tensor_out"), ("Stretch", "stretch"), ("stretch_out", "stretch.out"), ("aten::stretch", "stretch")],
)  # fmt: skip
def test_a_wrong_name_gets_a_suggestion(written, meant):
    text = f"{HEAD}supported:\n  - {written}\n"
    [finding] = findings_of(BACKEND, text, OPERATORS)
    assert f"Did you mean `{meant}`?" in finding.message
    assert applied(text, finding.fix.edits) == text.replace(written, meant)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_fix_for_a_repeat_removes_its_line(line_end):
    text = f"\ufeff{HEAD}supported:\n  - stretch\n  - count".replace("\n", line_end)
    [finding] = findings_of(BACKEND, f"{text}{line_end}  - stretch", OPERATORS)
    assert applied(finding.location.document.text, finding.fix.edits) == text


def test_a_list_without_kernels_only_selects_operators():
    text = "- op: stretch.out\n- op: gain.out\n- op: stretch.out\n"
    assert [severity for severity, _, _ in brief(findings_of(EXECUTORCH, text, OPERATORS))] == ["warning", "warning"]


def test_npu_has_keys_and_operators_of_its_own():
    text = dedent("""
        backend: NPU
        cpp_namespace: demo
        supported:
          - func: stretch
            op_api: True
          - twice
          - own_cast
          - func: own_cats
        custom:
          - func: own_cast(Tensor self, int format) -> Tensor
            exposed: True
          - func: own_size(Tensr self) -> int
        quant: [stretch]
    """)
    assert brief(findings_of("npu_native_functions.yaml", text, OPERATORS)) == [
        ("error", "unknown-operator", "own_cats"),
        ("error", "unknown-type", "Tensr"),
    ]


def test_lazy_nodes_get_the_schema_rules():
    text = (
        HEAD
        + "supported: [stretch]\nnon_native:\n  - func: cast(Tensor input, ScalarTyp to) -> Tensor\n    properties: [ShapeCompte]\n"
    )
    assert [found for _, _, found in brief(findings_of(BACKEND, text, OPERATORS))] == ["ScalarTyp", "ShapeCompte"]


def test_a_composite_with_a_formula_keeps_its_autograd():
    operators = "- func: part(Tensor self) -> Tensor\n  dispatch:\n    CompositeImplicitAutograd: part\n    NestedTensorCPU: part\n"
    for derivatives, count in (("- name: part(Tensor self) -> Tensor\n  self: grad\n", 0), ("[] # none()\n", 1)):
        beside = {"native_functions.yaml": operators, DERIVATIVES: derivatives}
        assert len(findings_in(HEAD + "supported: [part]", name=BACKEND, beside=beside)) == count


def test_an_ignore_comment_covers_one_item():
    text = HEAD + "supported:\n  - twice  # shape-lsp: ignore[composite-loses-autograd]\n  - twice_\n"
    text += "  # shape-lsp: ignore[unknown-operator]\n  - nothing\n  - nowhere\n"
    assert [found for _, _, found in brief(findings_of(BACKEND, text, OPERATORS))] == ["twice_", "nowhere"]


def test_without_operators_that_is_said_once_and_the_rest_is_checked():
    text = HEAD + "supported: [a, b, a]\nautograd: [b]\n"
    assert [rule for _, rule, _ in brief(findings_of(BACKEND, text, None))] == [
        "operators-not-found",
        "duplicate-listing",
        "conflicting-lists",
    ]


def test_a_quoted_schema_gets_its_fix():
    text = '- func: "mine::f.out(int64_t n, *, Tensor(a!) out) -> Tensor(a!)"' + KERNEL
    [finding] = findings_of(EXECUTORCH, text, OPERATORS)
    assert applied(text, finding.fix.edits) == text.replace("int64_t", "int")
