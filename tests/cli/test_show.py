import json

from tests.server.test_checkout import NATIVE, TREE
from tests.support.checking import shape_lsp, write_files


def test_show_gives_each_kernel_its_place_and_signature(tmp_path):
    (glow,) = json.loads(
        shape_lsp("show", "glow.default", "--output-format", "json", cwd=write_files(tmp_path, TREE)).stdout
    )
    assert [variant["name"] for variant in glow["variants"]] == ["glow.out"]
    assert (glow["meta"]["location"]["path"], glow["meta"]["location"]["line"]) == (f"{NATIVE}/Glow.cpp", 2)
    (kernel,) = glow["kernels"]
    assert (kernel["dispatch_keys"], kernel["location"]["line"]) == (["CPU", "CUDA"], 5)
    assert kernel["signature"].startswith("TORCH_IMPL_FUNC(glow_out)(")


def test_show_names_the_shape_sources_and_the_derivative(torch_213):
    shown = shape_lsp("show", "aten::topk", "--root", torch_213).stdout
    assert all(
        text in shown for text in ("topk.values(", "Shape function topk", "_shape_functions.py:", "derivatives.yaml:")
    )


def test_an_unknown_name_gets_suggestions(tmp_path):
    write_files(tmp_path, TREE)
    for name, suggestion in (("glwo", "`glow`"), ("glow.Tensor", "`glow.out`")):
        run = shape_lsp("show", name, cwd=tmp_path)
        assert (run.returncode, suggestion in run.stderr) == (2, True)
