"""`show`, `references`, `diff` and `check --since` on custom operators."""

import json
from pathlib import Path

import pytest

from shape_lsp.ide.inlay_hints import inlay_hints
from shape_lsp.rules.all_rules import RULES
from shape_lsp.text import Span
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.cli.test_since import check, commit
from tests.support.checking import shape_lsp, write_files
from tests.support.extension import ATEN, BACKEND, EXTENSION, OPS, PYTHON_HALF

COUNT = '  m.def("count(Tensor image) -> int", &count_pixels);\n'
FRAGMENT = '#include "kernels.h"\nTORCH_LIBRARY_FRAGMENT(paint, m) {\n%s}\n'


def as_json(folder, *arguments):
    run = shape_lsp(*arguments, "--output-format", "json", cwd=folder)
    assert run.stdout, run.stderr
    return json.loads(run.stdout)


def line(place):
    return place and f"{place['path']}:{place['line']}"


def breaks(folder):
    found = json.loads(check(folder, "--output-format", "json").stdout)
    return [(line(each), each["message"]) for each in found if each["rule"] == "breaking-change"]


def test_show_gives_the_schema_and_the_kernels_with_the_fields_of_an_aten_operator(tmp_path):
    blur, out = as_json(write_files(tmp_path, EXTENSION), "show", "paint::blur")
    assert (blur["name"], line(blur["location"])) == ("paint::blur", "csrc/ops.cpp:5")
    assert out["schema"] == "paint::blur.out(Tensor image, int radius, Tensor! out) -> ()"
    assert [(*each["dispatch_keys"], each["name"], line(each["location"])) for each in blur["kernels"]] == [
        ("CUDA", "blur_cuda", "csrc/cuda.cu:1"),
        ("CPU", "blur_cpu", "csrc/kernels.cpp:2"),
    ]
    assert "int64_t radius" in blur["kernels"][0]["signature"]
    assert [(each["name"], line(each["registration"])) for each in out["kernels"]] == [("", "csrc/cuda.cu:5")]
    assert "CPU: blur_cpu  csrc/kernels.cpp:2" in shape_lsp("show", "blur", cwd=tmp_path).stdout
    (native,) = as_json(write_files(tmp_path, {"native_functions.yaml": ATEN}), "show", "abs")
    assert [*native] == [*blur]


@pytest.mark.parametrize(
    ("name", "found"),
    [("count", "paint::count"), ("torch.ops.paint.blur.default", "paint::blur"), ("aten::abs", "abs")],
)
def test_custom_operators_are_found_beside_those_of_aten(tmp_path, name, found):
    write_files(tmp_path, EXTENSION | {"native_functions.yaml": ATEN})
    assert [each["name"] for each in as_json(tmp_path, "show", name)] == [found]


def test_any_namespace_finds_one_that_the_build_chooses(tmp_path):
    write_files(tmp_path, {"ops.cpp": OPS.replace("(paint,", "(TORCH_EXTENSION_NAME,")})
    assert [each["name"] for each in as_json(tmp_path, "show", "_C::count")] == ["{TORCH_EXTENSION_NAME}::count"]


@pytest.mark.parametrize(
    ("name", "meant"),
    [("paint::blru", "paint::blur"), ("pain::count", "paint::count"), ("blur.in", "paint::blur.out")],
)
def test_a_near_miss_gets_suggestions(tmp_path, name, meant):
    run = shape_lsp("show", name, cwd=write_files(tmp_path, EXTENSION))
    assert (run.returncode, f"`{meant}`" in run.stderr) == (2, True)


def test_references_lists_the_definition_the_impls_and_the_kernels(tmp_path):
    found = as_json(write_files(tmp_path, EXTENSION), "references", "paint::blur.default")
    assert sorted((each["kind"], line(each)) for each in found) == [
        ("declaration", "csrc/ops.cpp:5"),
        ("impl", "csrc/cuda.cu:4"),
        ("impl", "csrc/ops.cpp:12"),
        ("kernel", "csrc/cuda.cu:1"),
        ("kernel", "csrc/kernels.cpp:2"),
    ]


def test_references_of_an_aten_operator_include_the_impls_of_a_backend(tmp_path):
    write_files(tmp_path, {"torch/native_functions.yaml": ATEN})
    commit(tmp_path / "backend", {"ops.cpp": BACKEND, "shape-lsp.toml": 'root = "../torch"\n'})
    found = as_json(tmp_path / "backend", "references", "aten::abs")
    assert [(each["kind"], line(each)) for each in found[1:]] == [("impl", "ops.cpp:3"), ("kernel", "ops.cpp:1")]


def test_the_release_that_a_backend_chooses_holds_for_operators_elsewhere(tmp_path):
    write_files(tmp_path, {"torch/native_functions.yaml": ATEN, "torch/version.txt": "1.8.0\n"})
    listed = {"xla_native_functions.yaml": "backend: XLA\ncpp_namespace: x\nsupported:\n  - abs\n"}
    commit(tmp_path / "backend", listed | {"shape-lsp.toml": 'root = "../torch"\ntorch-version = "2.13"\n'})
    assert [each["backend"] for each in as_json(tmp_path / "backend", "show", "abs")[0]["backends"]] == ["XLA"]


def test_diff_compares_folders_and_revisions(tmp_path):
    edited = OPS.replace("int radius=1", "float radius=1").replace("count(", "size(").replace("radius, ", "radius,")
    commit(tmp_path / "new", EXTENSION)
    write_files(tmp_path / "old", EXTENSION)
    write_files(tmp_path / "new", {"csrc/ops.cpp": edited})
    found = as_json(tmp_path, "diff", "old", "new")
    assert [(each["name"], each["change"], each["backward_compatible"]) for each in found] == [
        ("paint::blur", "changed", False),
        ("paint::count", "removed", False),
        ("paint::size", "added", True),
    ]
    assert as_json(tmp_path / "new/csrc", "diff", "HEAD", ".") == found
    assert as_json(tmp_path, "diff", "old/csrc/ops.cpp", "new/csrc/ops.cpp") == found
    assert "removed paint::count(Tensor image) -> int" in shape_lsp("diff", "old", "new", cwd=tmp_path).stdout


def test_diff_refuses_two_folders_without_operators(tmp_path):
    write_files(tmp_path, {"old/a.cpp": "int a;\n", "new/a.cpp": "int b;\n"})
    assert shape_lsp("diff", "old", "new", cwd=tmp_path).returncode == 2


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"ops.cpp": OPS.replace("radius=1", "size=1")}, [("csrc/ops.cpp:5", "`radius` is now called `size`")]),
        ({"ops.cpp": OPS.replace(COUNT, "")}, [("csrc/ops.cpp:6", "`paint::count` was removed")]),
        ({"ops.cpp": OPS.replace("radius=1", "radius=1, bool wrap=False")}, []),
        ({"ops.cpp": OPS.replace("radius=1", "radius=1, bool")}, []),
        ({"ops.cpp": OPS.replace(COUNT, ""), "more.cpp": FRAGMENT % COUNT}, []),
        ({"ops.cpp": OPS.replace(COUNT, "  DEFINE_THE_REST(m);\n")}, []),
        (
            {"ops.cpp": OPS.replace(COUNT, ""), "more.cpp": FRAGMENT % COUNT.replace("image", "x")},
            [("csrc/ops.cpp:6", "`image` is now called `x`")],
        ),
    ],
    ids=["changed", "removed", "compatible", "half-typed", "moved", "hidden", "moved and changed"],
)
def test_since_warns_of_what_breaks_callers(tmp_path, files, expected):
    commit(tmp_path, EXTENSION)
    write_files(tmp_path / "csrc", files)
    found = breaks(tmp_path)
    assert [place for place, _ in found] == [place for place, _ in expected]
    assert all(words in message for (_, words), (_, message) in zip(expected, found, strict=True))


def test_the_operators_of_a_deleted_file_are_removed_but_not_those_of_a_renamed_one(tmp_path):
    hiding = FRAGMENT % "  DEFINE_THE_REST(m);\n"
    commit(tmp_path, {"a.cpp": OPS.replace(COUNT, ""), "b.cpp": FRAGMENT % COUNT, "hiding.cpp": hiding})
    (tmp_path / "b.cpp").rename(tmp_path / "c.cpp")
    assert breaks(tmp_path) == []
    (tmp_path / "c.cpp").unlink()
    ((place, message),) = breaks(tmp_path)
    assert (place, "`paint::count` was removed" in message) == ("a.cpp:5", True)


def test_each_build_has_its_own_definition_and_kernel(tmp_path):
    block = 'TORCH_LIBRARY(%s, m) {\n  m.def("f(Tensor x) -> ()");\n  m.impl("f", torch::k%s, &f);\n}\n'
    prototype, kernel = "void f(const at::Tensor& x);\n", "void f(const at::Tensor& x) {}\n"
    gpu = prototype + block % ("TORCH_EXTENSION_NAME", "CUDA")
    commit(tmp_path, {"a.cpp": prototype + block % ("_C", "CPU"), "b.cpp": gpu, "f.cpp": kernel, "f.cu": kernel})
    shown = as_json(tmp_path, "show", "_C::f")
    assert [line(each["kernels"][0]["location"]) for each in shown] == ["f.cpp:1", "f.cu:1"]
    commit(tmp_path, {"c.cpp": gpu})
    write_files(tmp_path, {"c.cpp": gpu.replace("(Tensor x", "(Tensor y")})
    assert [place for place, _ in breaks(tmp_path)] == ["c.cpp:3"]
    assert [each["new"] for each in as_json(tmp_path, "diff", "HEAD", ".")] == [
        "{TORCH_EXTENSION_NAME}::f(Tensor y) -> ()"
    ]


def test_a_file_that_keeps_only_its_kernel_is_reported_once(tmp_path):
    kernel = EXTENSION["csrc/kernels.cpp"]
    commit(tmp_path, EXTENSION | {"csrc/kernels.cpp": kernel + FRAGMENT % '  m.def("old() -> ()");\n'})
    write_files(tmp_path, {"csrc/kernels.cpp": kernel})
    assert ["`paint::old` was removed" in message for _, message in breaks(tmp_path)] == [True]


def test_show_references_and_diff_cover_python(tmp_path):
    gradient = "def back(ctx, grad):\n    return grad, None\n\n\nsharpen.register_autograd(back)\n"
    ops = PYTHON_HALF["paint/ops.py"] + gradient
    commit(tmp_path, EXTENSION | PYTHON_HALF | {"paint/ops.py": ops})
    [shown] = as_json(tmp_path, "show", "paint::sharpen")
    functions = [*shown["kernels"], *shown["shape_sources"], shown["derivative"]]
    assert [each["name"] for each in functions] == ["sharpen", "sharpen_fake", "back"]
    kinds = {each["kind"] for each in as_json(tmp_path, "references", "paint::sharpen")}
    assert kinds == {"declaration", "kernel", "fake", "backward", "function", "call"}

    write_files(tmp_path, {"paint/ops.py": ops.replace("amount: float = 1.0", "amount: float")})
    [change] = as_json(tmp_path, "diff", "HEAD", ".")
    assert (change["name"], change["backward_compatible"]) == ("paint::sharpen", False)
    write_files(tmp_path, {"paint/ops.py": ops + "broken("})
    assert "syntax error are not compared: paint/ops.py:" in shape_lsp("diff", "HEAD", ".", cwd=tmp_path).stderr


def test_the_example_of_the_extension_runs():
    snapshot = Workspace(Settings(), RULES).snapshot(Path(__file__).parents[2] / "examples/extension/audio.py")
    [hint] = inlay_hints(snapshot, Span(0, len(snapshot.document.text)))
    assert "[2, 1]" in hint.label


def test_the_operand_of_a_registration_is_no_call(tmp_path):
    source = """
        import torch
        @torch.library.custom_op("paint::dim", mutates_args=())
        def dim(x: torch.Tensor) -> torch.Tensor: return x * 0.5
        @dim.register_fake
        def _(x): return torch.empty_like(x)
        dim.register_autograd(lambda ctx, grad: dim(grad))
        torch.library.register_vmap(torch.ops.paint.dim.default, rule)
    """
    found = as_json(write_files(tmp_path, {"ops.py": source}), "references", "paint::dim")
    assert [(each["line"], each["column"]) for each in found if each["kind"] == "call"] == [(6, 41)]
    assert {"fake", "backward", "vmap"} <= {each["kind"] for each in found}
