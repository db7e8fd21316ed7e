import json
import random
import re
import shutil
from pathlib import Path

import pytest

from shape_lsp.model.cpp.signatures import function_signatures, kernel_signature, meta_signature, method_signatures
from shape_lsp.model.families import NameGroup
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.release import builtin_release
from shape_lsp.text import Document
from tests.support.checking import dedent
from tests.support.torch_sources import OPERATORS, run_with_torchgen, torch_tree

ORACLE = Path(__file__).parents[1] / "support/cpp_oracle.py"
STRUCTURED = """
    - func: trim.dim(Tensor self, int dim, Tensor? mask=None) -> Tensor
      variants: function, method
      structured_delegate: trim.out
      dispatch:
        SparseCPU: trim_sparse
    - func: trim.out(Tensor self, int dim, Tensor? mask=None, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      precomputed:
      - dim -> int wrapped, int size
      - bool is_empty
      dispatch:
        CPU: trim_out
"""
UNUSUAL = r"""
    - func: odd(Tensor self, Tensor(b!)? maybe, SymInt[2]? pad=1, str[1]? names=None, bool[2]? mask=None, float[] at=[1.5,2]) -> (Tensor, SymInt[], bool[2], int?)
      cpp_no_default_args: [pad]
    - func: quoted(Tensor self, str a='say"\'hi', str? b="x") -> Tensor?
    - func: spaced(Tensor self, *, ScalarType dtype, Layout layout, Device device, bool pin_memory) -> Tensor
      dispatch:
        CPU: custom::spaced_cpu
    - func: wide(Tensor self, SymInt[2] size, SymInt[]? more, SymInt? n, Scalar[] values, Tensor?[] rest) -> Tensor
      structured_delegate: wide.out
    - func: wide.out(Tensor self, SymInt[2] size, SymInt[]? more, SymInt? n, Scalar[] values, Tensor?[] rest, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      tags: out
      precomputed:
      - self -> int ignored
      dispatch:
        CPU: wide_out
"""


def operators_in(text, release="2.13"):
    """Each operator by name, with its family."""
    file = OperatorFile(Document(Path("native_functions.yaml"), text), builtin_release(release))
    entries = [entry for entry in file.entries if entry.schema and entry.schema.is_complete]
    entries = [entry for entry in entries if entry.schema.self_argument or not entry.schema.name.is_inplace]
    families = NameGroup(entries, file.release).families
    return {each.name: (each, family) for family in families for each in [*family.written, *family.members.values()]}


def everything(operator, family):
    return {
        "functions": function_signatures(operator),
        "methods": method_signatures(operator),
        "kernels": {key: kernel_signature(operator, family, key) for key in operator.dispatch_keys},
        "meta": expanded(meta_signature(family)),
    }


def expanded(meta):
    """What the preprocessor makes of a meta macro: class name, return type and parameters."""
    if meta is None:
        return None
    precompute, two, names, parameters = re.fullmatch(
        r"TORCH_(PRECOMPUTE_)?META_FUNC(2)?\((.*?)\)\((.*)\)", meta
    ).groups()
    assert bool(two) == (", " in names)
    return [names.replace(", ", "_"), "meta_return_ty" if precompute else "void", parameters]


def assert_equal_to_torchgen(tree, release):
    expected = json.loads(run_with_torchgen(tree, ORACLE))
    operators = operators_in((tree / OPERATORS).read_text("utf-8"), release)
    assert operators.keys() == expected.keys()
    for name, (operator, family) in operators.items():
        assert everything(operator, family) == expected[name], name


def test_every_signature_equals_torchgens(version):
    assert_equal_to_torchgen(torch_tree(version), version.rpartition(".")[0])


def test_types_that_no_real_operator_uses_equal_torchgens(torch_213, tmp_path):
    shutil.copytree(torch_213 / "torchgen", tmp_path / "torchgen")
    (tmp_path / OPERATORS).write_text(dedent(UNUSUAL))
    assert_equal_to_torchgen(tmp_path, "2.13")


def test_a_structured_family_is_given_as_it_is_written_in_the_source():
    operator, family = operators_in(dedent(STRUCTURED))["trim.dim"]
    assert meta_signature(family) == (
        "TORCH_PRECOMPUTE_META_FUNC2(trim, dim)(const at::Tensor & self, int64_t dim, at::OptionalTensorRef mask)"
    )
    assert kernel_signature(operator, family, "CPU") == (
        "TORCH_IMPL_FUNC(trim_out)(const at::Tensor & self, int64_t wrapped, int64_t size, "
        "at::OptionalTensorRef mask, bool is_empty, const at::Tensor & out)"
    )
    assert kernel_signature(operator, family, "SparseCPU").startswith("at::Tensor trim_sparse(")
    assert kernel_signature(operator, family, "CUDA") == ""


def test_an_older_release_has_its_own_spellings():
    operator, _ = operators_in("- func: f(int? n=None) -> int", "2.3")["f"]
    assert function_signatures(operator) == ["int64_t at::f(c10::optional<int64_t> n=c10::nullopt)"]


@pytest.mark.parametrize("schema", ["f(Tenser self) -> Tensor", "f(bool[] mask) -> Tensor", "f(int n) -> Tensor[2]"])
def test_what_cannot_be_written_in_cpp_has_no_signature(schema):
    operator, family = operators_in(f"- func: {schema}")["f"]
    assert everything(operator, family) == {
        "functions": [],
        "methods": [],
        "kernels": {"CompositeImplicitAutograd": ""},
        "meta": None,
    }


def test_half_typed_entries_give_whole_signatures_or_none():
    generator = random.Random(0)
    text = dedent(STRUCTURED + UNUSUAL)
    given = 0
    for _ in range(600):
        start = generator.randrange(len(text))
        damaged = (
            text[:start] + generator.choice(["", " ", "?", "[", "[]", "="]) + text[start + generator.randrange(9) :]
        )
        for operator, family in operators_in(damaged).values():
            kernels = [kernel_signature(operator, family, key) for key in operator.dispatch_keys]
            signatures = [
                *function_signatures(operator),
                *method_signatures(operator),
                *kernels,
                meta_signature(family),
            ]
            assert all(each.endswith((")", ") const")) for each in signatures if each)
            given += any(signatures)
    assert given
