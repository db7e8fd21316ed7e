"""A generated registry, compiled and loaded into the real torch in the place of its own."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.text import Document
from tests.clients.programs import TIMEOUT_SECONDS, on_path, run
from tests.ide.test_shape_stub import stubs_for_real_operators
from tests.support import shape_programs
from tests.support.checking import shape_lsp
from tests.support.shape_programs import answer_of, calls_for, functions_of_release, run_as_python
from tests.support.torch_sources import SHAPES

# These tests run on one worker. They share the compiled registry.
pytestmark = pytest.mark.xdist_group("registry_in_torch")
PLANTED = """
def planted(self: list[int]):
    return [7, 7, 7]

add_shape_compute_mapping("aten::t(Tensor(a) self) -> Tensor(a)", planted)
"""


@pytest.fixture(scope="module")
def tree(tmp_path_factory, torch_213):
    """The release's files, with their one error fixed, and our own functions added."""
    tree = tmp_path_factory.mktemp("tree")
    shutil.copytree(torch_213 / "torchgen", tree / "torchgen")
    (tree / SHAPES).parent.mkdir(parents=True)
    for name in (SHAPES, "torch/version.py"):
        shutil.copyfile(torch_213 / name, tree / name)
    refused = shape_lsp("generate", "registry", cwd=tree)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "_batch_norm_with_update" in refused.stderr
    fixed = shape_lsp("check", "--fix", SHAPES, cwd=tree)
    assert fixed.returncode == 0, fixed.stdout
    with (tree / SHAPES).open("a", encoding="utf-8") as file:
        file.write(shape_programs.SOURCE + PLANTED)
    return tree


@pytest.fixture(scope="module")
def library(tree, torch_python):
    generated = shape_lsp("generate", "registry", "-o", "registry.cpp", cwd=tree)
    assert generated.returncode == 0, generated.stderr
    torch = next(torch_python.parents[1].glob("lib/python*/site-packages/torch"))
    compile_ = [on_path("g++"), "-std=c++20", "-shared", "-fPIC", f"-I{torch}/include", "registry.cpp"]
    run(*compile_, "-o", "registry.so", f"-L{torch}/lib", f"-Wl,-rpath,{torch}/lib", "-ltorch_cpu", "-lc10", cwd=tree)
    return tree / "registry.so"


def ask(python, library, **request):
    done = subprocess.run(
        [python, Path(__file__).with_name("registry_probe.py")],
        input=json.dumps(request),
        env={**os.environ, "LD_PRELOAD": str(library or "")},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def agrees(loaded, expected):
    if isinstance(expected, str):
        return isinstance(loaded, dict) and f"AssertionError: {expected}" in loaded["error"]
    return loaded == json.loads(json.dumps(expected))


def propagation(expression, *shapes):
    return f"def f({', '.join('abc'[: len(shapes)])}):\n    return {expression}\n", shapes


def test_a_planted_wrong_function_shows_that_ours_is_loaded(torch_python, library):
    request = [propagation("torch.t(a)", [2, 3])]
    assert ask(torch_python, None, propagate=request)["propagate"] == [[3, 2]]
    assert ask(torch_python, library, propagate=request)["propagate"] == [[7, 7, 7]]


#: An expression, the shapes of `a`, `b` and `c`, and the shape of the result.
INFERENCES = [
    ("torch.conv2d(a, b, None, [2, 2], [3, 3])", [[1, 3, 224, 224], [64, 3, 7, 7]], [1, 64, 112, 112]),
    ("torch.conv3d(a, b)", [[2, 3, 8, 8, 8], [4, 3, 3, 3, 3]], [2, 4, 6, 6, 6]),
    ("torch.conv_transpose2d(a, b)", [[2, 3, 8, 8], [3, 4, 3, 3]], [2, 4, 10, 10]),
    ("torch.max_pool2d(a, [2, 2])", [[2, 3, 8, 8]], [2, 3, 4, 4]),
    ("torch.relu(a + b)", [[4, 1, 3], [5, 1]], [4, 5, 3]),
    ("a.mul_(b)", [[4, 3], [3]], [4, 3]),
    ("torch.matmul(a, b)", [[4, 2, 3], [3, 5]], [4, 2, 5]),
    ("torch._C._nn.linear(a, b, c)", [[2, 3], [4, 3], [4]], [2, 4]),
    ("torch.embedding(a, b)", [[9, 4], [2, 3]], [2, 3, 4]),
    ("torch.cat([a, b], 1)", [[4, 2], [4, 3]], [4, 5]),
    ("torch.stack([a, b], 1)", [[4, 3], [4, 3]], [4, 2, 3]),
    ("torch.max(a, 1)[1]", [[2, 3, 4]], [2, 4]),
    ("a.argmax(1)", [[3, 5]], [3]),
    ("a.view([-1, 3])", [[2, 3, 4]], [8, 3]),
    ("a.flatten(1).unsqueeze(0)", [[2, 3, 4]], [1, 2, 12]),
    ("a[1:3].permute([1, 0])", [[5, 3]], [3, 2]),
]


def test_right_shapes_are_inferred(torch_python, library):
    request = [propagation(expression, *shapes) for expression, shapes, _ in INFERENCES]
    assert ask(torch_python, library, propagate=request)["propagate"] == [result for *_, result in INFERENCES]


def test_unknown_sizes_are_simplified_as_far_as_with_the_built_in_registry(torch_python, library):
    request = [
        propagation(expression, [*first[:unknown], None, *first[unknown + 1 :]], *others)
        for expression, (first, *others), _ in INFERENCES
        for unknown in range(len(first))
    ]
    ours = ask(torch_python, library, propagate=request)["propagate"]
    assert ours[0] == [None, 64, 112, 112]
    assert ours == ask(torch_python, None, propagate=request)["propagate"]


def test_the_releases_functions_answer_in_the_loader_as_in_python(torch_python, library, tree):
    originals, chance = functions_of_release(tree / SHAPES), random.Random(3)
    mappings = ShapeFile(Document(tree / SHAPES, (tree / SHAPES).read_text(encoding="utf-8"))).mappings
    functions = {
        mapping.schema.text: getattr(originals, mapping.uses[0].name)
        for mapping in mappings
        if len(mapping.uses) == 1 and hasattr(originals, mapping.uses[0].name) and mapping.schema.name.text != "t"
    }
    assert len(functions) > 70
    calls = {schema: calls_for(function, 60, chance) for schema, function in functions.items()}
    answers = ask(torch_python, library, run=calls)["run"]
    for schema, function in functions.items():
        for arguments, loaded in zip(calls[schema], answers[schema], strict=True):
            expected = answer_of(function, *arguments)
            # The two word their own errors, and print numbers, differently.
            both_raise = isinstance(expected, str) and isinstance(loaded, dict)
            assert both_raise or agrees(loaded, expected), (schema, arguments)


def test_rewrites_mean_in_the_loader_what_the_originals_mean_in_python(torch_python, library):
    originals = run_as_python(shape_programs.SOURCE)
    calls = {schema: [[sizes] for sizes in shape_programs.INPUTS] for schema in shape_programs.SCHEMAS.values()}
    answers = ask(torch_python, library, run=calls)["run"]
    for name, schema in shape_programs.SCHEMAS.items():
        for sizes, loaded in zip(shape_programs.INPUTS, answers[schema], strict=True):
            assert agrees(loaded, answer_of(getattr(originals, name), sizes)), (name, sizes, loaded)


def test_torch_compiles_the_stub_of_every_real_operator(torch_python, torch_213, tmp_path):
    start = """\
import torch

compiled = []

def add_shape_compute_mapping(schema, function):
    arguments = torch._C.parse_schema(schema).arguments
    assert len(torch.jit.script(function).schema.arguments) == len(arguments)
    compiled.append(schema)
"""
    _, texts = stubs_for_real_operators(torch_213, "import math\n")
    (tmp_path / "stubs.py").write_text(start + "".join(texts) + "print(len(compiled))\n", encoding="utf-8")
    done = subprocess.run(
        [torch_python, tmp_path / "stubs.py"], capture_output=True, text=True, timeout=TIMEOUT_SECONDS
    )
    assert (done.returncode, done.stdout) == (0, f"{len(texts)}\n"), done.stderr
