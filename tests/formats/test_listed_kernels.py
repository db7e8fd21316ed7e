"""The C++ of backends and of ExecuTorch, compared with their lists."""

import json

import pytest

from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.documentation import documentation_of
from tests.support.checking import YAML, brief, findings_in, shape_lsp, underlined, write_files
from tests.support.editor import start_editor

OPERATORS = """\
- func: halve(Tensor self) -> Tensor
- func: grow(Tensor self, SymInt by) -> Tensor
- func: grow.twice(Tensor self, float by) -> Tensor
- func: fade.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
- func: fade(Tensor self) -> Tensor
"""
BACKEND_NAME = "codegen/xla_native_functions.yaml"
BACKEND = "backend: XLA\ncpp_namespace: my::xla\nsupported: [grow, grow.twice, fade.out]\nfull_codegen: [halve]\n"
MEMBERS = """\
#include "XLANativeFunctions.h"
namespace my::xla {
at::Tensor XLANativeFunctions::grow(const at::Tensor& self, int64_t by) { return self; }
at::Tensor XLANativeFunctions::grow(const at::Tensor& self, double by) { return self; }
at::Tensor& XLANativeFunctions::fade_out(const at::Tensor& self, at::Tensor& out) { return out; }
}
"""
FADE = MEMBERS.splitlines()[4]
KERNEL = "  kernels:\n    - arg_meta: null\n      kernel_name: demo::{}\n"
LIST = (
    "- func: demo::tint.out(Tensor self, int[]? dims, Scalar? gain, bool[2] mask, *, Tensor(a!) out) -> Tensor(a!)\n"
    + KERNEL.format("tint_out")
    + "- op: fade.out\n"
    + KERNEL.format("fade_out")
)
KERNELS = """\
using Context = ::executorch::runtime::KernelRuntimeContext;
namespace demo::native {
Tensor& tint_out(Context& ctx, const Tensor& self, std::optional<IntArrayRef> dims,
    const exec_aten::optional<Scalar>& gain, ArrayRef<bool> mask, Tensor& out) { return out; }
Tensor& fade_out(Context& ctx, const Tensor& self, Tensor& out) { return out; }
}
"""


def check(text, name, listed):
    return findings_in(
        text, name="src/kernels.cpp", beside={name: listed, name.rpartition("/")[0] + "/" + YAML: OPERATORS}
    )


@pytest.mark.parametrize(
    ("rule", "name"), [("backend-kernel", BACKEND_NAME), ("executorch-kernel", "aot/functions.yaml")]
)
def test_the_documented_examples(rule, name):
    examples = documentation_of(RULES[rule]).examples
    assert [each.rule for each in check(examples["Bad"], name, examples["Given"])] == [rule]
    assert check(examples["Good"], name, examples["Given"]) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("\n", "\r\n", None),
        ("int64_t by", "MyInt by", None),
        (FADE, "DEFINE_OUT(fade)", None),
        ("namespace my::xla {", "using namespace my::xla;\nnamespace my {", None),
        ("double by", "float by", ("error", "kernel-signature", "float by")),
        ("at::Tensor& XLA", "at::Tensor XLA", ("error", "kernel-signature", "at::Tensor")),
        ("grow(const at::Tensor& self, int64_t", "grow_symint(const at::Tensor& self, c10::SymInt", ("error", "backend-kernel", "grow_symint")),
        (FADE, FADE + "\nvoid XLANativeFunctions::stray() {}", ("error", "backend-kernel", "stray")),
        (FADE, "", ("warning", "backend-kernel", "XLANativeFunctions")),
        ("my::xla {", "yours {", ("error", "backend-kernel", "XLANativeFunctions")),
        (FADE, "static " + FADE, ("error", "backend-kernel", "static")),
        (FADE, FADE + "\n// XLANativeFunctions::grow(x)", ("warning", "backend-kernel", "XLANativeFunctions::grow")),
        ("& XLA", "& my::xla::XLA", ("warning", "backend-kernel", "fade_out")),
        ("fade_out(", "fade_out (", ("warning", "backend-kernel", "fade_out")),
    ],
)  # fmt: skip
def test_one_mistake_in_a_backend_gives_one_finding(old, new, expected):
    assert old in MEMBERS
    assert brief(check(MEMBERS.replace(old, new), BACKEND_NAME, BACKEND)) == ([expected] if expected else [])


def test_a_class_with_a_name_of_its_own():
    text = MEMBERS.replace("XLANativeFunctions::", "Mine::").replace("double", "float")
    [finding] = check(text, BACKEND_NAME, BACKEND + "class_name: Mine\n")
    assert [underlined(place) for place, _ in finding.related] == ["grow.twice", "grow.twice"]
    assert [edit.text for edit in finding.fix.edits] == ["double by"]


def test_a_source_without_a_list_says_so():
    assert [each.rule for each in findings_in(MEMBERS, name="kernels.cpp")] == ["operators-not-found"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("\n", "\r\n", None),
        ("ArrayRef<bool> mask", "std::array<bool, 2> mask", ("kernel-signature", "std::array<bool, 2> mask")),
        ("fade_out(Context& ctx, ", "fade_out(", ("kernel-signature", "fade_out")),
        ("Tensor& fade_out", "static Tensor& fade_out", ("executorch-kernel", "static")),
        ("Tensor& fade_out", "}\nnamespace demo {\nTensor& fade_out", ("executorch-kernel", "fade_out")),
        ("fade_out", "fade", ("executorch-kernel", "fade")),
    ],
)
def test_one_mistake_in_an_executorch_kernel_gives_one_warning(old, new, expected):
    assert old in KERNELS
    found = check(KERNELS.replace(old, new), "aot/functions.yaml", LIST)
    assert brief(found) == ([("warning", *expected)] if expected else [])


def test_no_fix_leaves_a_body_without_its_return():
    [finding] = check(KERNELS.replace("Tensor& fade_out", "void fade_out"), "aot/functions.yaml", LIST)
    assert (finding.rule, finding.fix) == ("kernel-signature", None)


def rules_of(folder, *arguments):
    found = json.loads(shape_lsp("check", "--output-format", "json", *arguments, cwd=folder).stdout)
    return sorted(each["rule"] for each in found if each["severity"] != "hint")


def test_a_list_alone_reads_no_kernels(tmp_path):
    files = {
        f"torch/{YAML}": OPERATORS,
        f"mine/{BACKEND_NAME}": BACKEND,
        "mine/src/xla.cpp": MEMBERS.replace("double", "float"),
        "mine/aot/functions.yaml": LIST,
        "mine/src/tint.cpp": KERNELS.replace("fade_out", "helper"),
    }
    write_files(tmp_path, files)
    lists = ("--root", "torch", f"mine/{BACKEND_NAME}", "mine/aot/functions.yaml")
    assert rules_of(tmp_path, *lists) == []
    assert rules_of(tmp_path, *lists, "--with-related") == ["kernel-signature", "missing-kernel"]
    assert rules_of(tmp_path, "--root", "torch", "mine") == ["kernel-signature", "missing-kernel"]
    assert rules_of(tmp_path, "--root", "torch", "mine/src/xla.cpp") == ["kernel-signature"]


def test_members_may_be_spread_over_files(tmp_path):
    files = {
        f"codegen/{YAML}": OPERATORS,
        BACKEND_NAME: BACKEND,
        "src/grow.cpp": MEMBERS.replace(FADE, ""),
        "src/fade.cpp": f"namespace my::xla {{\n{FADE}\n}}\n",
    }
    assert rules_of(write_files(tmp_path, files), "src/grow.cpp", "src/fade.cpp") == []
    (tmp_path / "src/fade.cpp").unlink()
    assert rules_of(tmp_path, "src/grow.cpp") == ["backend-kernel"]


async def test_an_open_source_follows_its_own_edits_and_the_lists(tmp_path):
    write_files(tmp_path, {f"codegen/{YAML}": OPERATORS, BACKEND_NAME: BACKEND, "src/aten_xla_type.cpp": MEMBERS})
    source, listed = tmp_path / "src/aten_xla_type.cpp", tmp_path / BACKEND_NAME
    async with start_editor() as editor:
        editor.open(source)
        editor.open(listed)
        editor.replace(source, "double", "float")
        assert await editor.diagnostics(source, ["kernel-signature"])
        editor.replace(listed, " grow.twice,", "")
        assert await editor.diagnostics(source, ["backend-kernel"])
