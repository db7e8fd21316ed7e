"""What the generators for lazy tensors and ExecuTorch refuse when they write C++, compared with the real ones."""

import pytest

from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.documentation import documentation_of
from tests.formats.support import BACKEND, EXECUTORCH, WITH_EXECUTORCH, findings_of, verdicts
from tests.support.checking import brief, findings_in, underlined
from tests.support.torch_sources import torch_tree

TYPES = """Tensor Tensor? Tensor[] Tensor[]? Tensor?[] Scalar Scalar? Scalar[] Scalar[]? int int[] int[2]? int[][] int?[]
    SymInt SymInt? SymInt[] SymInt[]? float[]? bool[2] str str? ScalarType? Layout? MemoryFormat? Device Device?
    DeviceIndex Generator Generator? QScheme Storage Stream DimVector"""
LAZY = "backend: Lazy\ncpp_namespace: torch::lazy\n"
KERNEL = "  kernels:\n    - arg_meta: null\n      kernel_name: demo::f\n"


def native(*schemas):
    return "".join(
        f"- func: {each}\n" + "  tags: nondeterministic_seeded\n" * ("Generator" in each) for each in schemas
    )


def assert_same_verdicts(name, generator, version, pairs):
    refusals = verdicts(torch_tree(version), generator, pairs)
    release = version.rpartition(".")[0]
    errors = [
        sum(each.severity == "error" for each in findings_of(name, text, given, release)) for given, text in pairs
    ]
    assert [(pair, why) for pair, why, count in zip(pairs, refusals, errors, strict=True) if bool(why) != count] == []
    assert {0, 1} == set(errors)


@pytest.mark.parametrize(("rule", "name"), [("lazy-codegen", BACKEND), ("executorch-schema", EXECUTORCH)])
def test_the_documented_examples(rule, name):
    examples = documentation_of(RULES[rule]).examples
    assert [each.rule for each in findings_of(name, examples["Bad"], examples["Given"])] == [rule]
    assert findings_of(name, examples["Good"], examples["Given"]) == []


def test_lazy_verdicts():
    schemas = [f"f({first}{each} x) -> Tensor" for each in TYPES.split() for first in ("Tensor self, ", "")]
    schemas += ["f(Device? x) -> (Tensor, Tensor)", "f(Tensor self, *, Generator? a, Generator? b) -> Tensor"]
    pairs = [(native(each), LAZY + "full_codegen: [f]\n") for each in schemas]
    pairs += [(native(each), LAZY + "full_codegen: [f]\nsymint: [f]\n") for each in schemas if "SymInt" in each]
    other = "g(Tensor self) -> Tensor"
    for each in schemas[::2]:
        pairs.append((native(each, other), LAZY + "supported: [g]\nir_gen: [f]\n"))
        pairs.append((native(other), LAZY + f"supported: [g]\nnon_native:\n  - func: {each}\n"))
    pairs.append((native(other), LAZY + "ir_gen: [g]\n"))
    pairs.append((native("f_(Tensor(a!)[] self) -> ()"), LAZY + "full_codegen: [f_]\n"))
    assert_same_verdicts(BACKEND, "lazy", "2.13.0", pairs)


@pytest.mark.parametrize(("release", "count"), [("2.1", 1), ("2.2", 0)])
def test_a_required_generator_by_release(release, count):
    found = findings_of(BACKEND, LAZY + "full_codegen: [f]\n", native("f(Tensor x, Generator g) -> Tensor"), release)
    assert [each.rule for each in found if each.severity == "error"] == ["lazy-codegen"] * count


def test_executorch_verdicts():
    schemas = [f"f.out(Tensor self, {each} x, *, Tensor(a!) out) -> Tensor(a!)" for each in TYPES.split()]
    results = ("()", "int", "float", "Tensor[]", "(Tensor, Tensor)", "(Tensor, int)", "Device")
    schemas += [f"f(Tensor self, int n) -> {each}" for each in results]
    texts = [native(f"demo::{each}") + KERNEL for each in schemas]
    plain = "- func: demo::f(Tensor self) -> Tensor\n"
    texts += [f"{plain}  variants: {each}\n{KERNEL}" for each in ("method", "function, method")]
    for dtypes, more in (("Float", ""), ("Float, Int", ""), ("Float", KERNEL.partition("\n")[2])):
        aliases = f"  type_alias: {{T0: [{dtypes}]}}\n  dim_order_alias: {{D0: [0]}}\n"
        texts.append(plain + aliases + KERNEL.replace("null", "{self: [T0, D0]}") + more)
    given = native("g(Tensor self) -> Tensor")
    assert_same_verdicts("custom_ops.yaml", "executorch_code", WITH_EXECUTORCH, [(given, each) for each in texts])


def test_an_aten_operator_that_executorch_cannot_take():
    found = findings_of(EXECUTORCH, "- op: f\n" + KERNEL, native("f(Tensor self, Layout x) -> Tensor"))
    assert brief(found) == [("error", "executorch-schema", "f")]
    assert underlined(found[0].related[0][0]) == "Layout"


DECLARED = "TORCH_API std::vector<torch::lazy::Shape> compute_shape_f(const at::Tensor & self, {}<double> x);"


@pytest.mark.parametrize(
    ("release", "header", "related"),
    [
        ("2.4", DECLARED.format("::std::optional") + "\r\n", None),
        ("2.3", DECLARED.format("c10::optional"), None),
        ("2.4", DECLARED.format("c10::optional"), ["compute_shape_f"]),
        ("2.4", "#pragma once\n", []),
    ],
)
def test_the_line_in_the_shape_header(release, header, related):
    beside = {
        "aten/src/ATen/native/native_functions.yaml": native("f(Tensor self, float? x) -> Tensor"),
        "torch/csrc/lazy/core/shape_inference.h": header,
    }
    found = findings_in(LAZY + "full_codegen: [f]\n", release, "aten/src/ATen/native/ts_native_functions.yaml", beside)
    errors = [[underlined(place) for place, _ in each.related] for each in found if each.severity == "error"]
    assert errors == ([] if related is None else [related])
