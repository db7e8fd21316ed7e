"""The editor's requests on custom operators in Python, also while the file does not parse."""

import pytest
from lsprotocol import types

from tests.cli.test_since import commit
from tests.server.test_custom_requests import applied, assert_all_null, lines
from tests.support.editor import start_editor
from tests.support.extension import ATEN, EXTENSION, PYTHON_HALF

OPS = PYTHON_HALF["paint/ops.py"]
IN_FUNCTION = "import torch\n\ndef f(x):\n    y = x\n    {}\n    return y\n\ndef g():\n    pass\n".format
#: Half-typed code with the cursor at `$0`, and the labels that are proposed.
COMPLETIONS = [
    ("torch.ops.$0", "paint aten"),
    (IN_FUNCTION("y = torch.ops.paint.$0"), "blur count sharpen tint"),
    (IN_FUNCTION("if abs(torch.ops.paint.blur.$0"), "default out"),
    (IN_FUNCTION("y = max(\n        1,\n        torch.ops.aten.ab$0\n    )"), "abs absent"),
    (IN_FUNCTION("brush = torch.ops.paint.blur\n    brush.$0"), "default out"),
    ("from torch import ops as o\r\nbroken(]\r\no.aten.absent.$0\r\n", "dim"),
    ("from paint.ops import canvas\ntorch.ops.aten.abs(canvas.blur.$0", "default out"),
    (OPS + 'lib.define("own() -> ()")\ncanvas.$0', "blur count own sharpen tint"),
    (IN_FUNCTION("torch.ops.paint.tint(x, $0"), "hue= wrap="),
    (IN_FUNCTION("torch.ops.paint.blur([1, 2], out=f(1, 2), # why\n ra$0)"), "radius="),
    ('import torch\n@torch.library.register_fake("$0', "paint aten"),
    ("import torch\n@torch.library.register_fake('paint::$0')\ndef f(x): ...", "blur blur.out count sharpen tint"),
    (OPS + 'lib.impl("$0', "blur blur.out count sharpen tint"),
    (OPS + '@torch.library.impl(lib, "bl$0', "blur blur.out count sharpen tint"),
    (IN_FUNCTION("x.$0") + "torch.ops.paint.blur", ""),
    ("from paint.ops import canvas\nimport torch.ops\ntorch.em$0", ""),
    (IN_FUNCTION("# torch.ops.$0"), ""),
    (IN_FUNCTION("print('torch.ops.$0')"), ""),
    (IN_FUNCTION("torch.ops.paint.blur(max($0"), ""),
    (IN_FUNCTION("torch.ops.paint.blur(x, radius=$0"), ""),
    (OPS + "def f(canvas):\n    canvas.$0", ""),
    (OPS + 'script.define("f($0', ""),
]
#: The same, and the text that one proposal makes of it.
INSERTIONS = [
    (OPS + 'lib.define("f(Ten$0', '"f(Tensor'),
    (OPS + 'lib.define("f(Tensor a, "  # why\n  "Sy$0")', '"SymInt")'),
    (OPS + "torch.library.define('paint::f', '(Tensor a) -> $0", "-> Tensor"),
    (OPS + '@torch.library.custom_op("paint::f", schema="(fl$0', '"(float'),
    (OPS + 'lib.impl("tint", f, "Me$0")', '"Meta")'),
    (OPS + '@sharpen.register_kernel("$0', '("cuda'),
    (OPS + 'torch.library.register_fake("pa$0::blur")', '("paint::blur")'),
    (OPS + "canvas.blur(x, ra$0d=2)", "(x, radius=2)"),
]
#: A half-typed call, the overload that is shown, and its marked argument.
SIGNATURES = [
    ("torch.ops.paint.blur($0", "blur", "Tensor image"),
    ("torch.ops.paint.blur(f(1, 2), (1, $0", "blur", "int radius=1"),
    ("torch.ops.paint.blur(x, ',', $0)", "blur.out", "Tensor! out"),
    ("torch.ops.paint.blur(x, out=$0", "blur.out", "Tensor! out"),
    ("torch.ops.paint.tint(x, wrap=True, $0", "tint", "float hue"),
    ("op = torch.ops.paint.sharpen.default\n    op(x,\n       $0", "sharpen", "float amount=1.0"),
    ("torch.ops.aten.absent(x, $0", "absent.dim", "int dim"),
]


@pytest.fixture
def package(tmp_path):
    commit(tmp_path, EXTENSION | PYTHON_HALF | {"paint/native_functions.yaml": ATEN})
    return tmp_path / "paint"


async def ask(editor, request, params, path, marked):
    editor.open(path, marked.replace("$0", ""))
    at = editor.at(path, "", marked.index("$0"))
    found = await getattr(editor.client, f"text_document_{request}_async")(params(**at))
    editor.close(path)
    return found


async def test_hover_and_go_to_lead_across_the_languages(package):
    ops, model, shapes, cpp = (
        package / "ops.py",
        package / "model.py",
        package / "shapes.py",
        package.parent / "csrc/ops.cpp",
    )
    async with start_editor() as editor:
        client = editor.client
        for path in (ops, model, shapes, cpp):
            editor.open(path)
        for path, word in (
            (model, "default"),
            (ops, 'blur")'),
            (ops, "blur_fake"),
            (ops, "blur(image)"),
            (cpp, "blur("),
        ):
            shown = await editor.hover(path, word)
            parts = "paint::blur(Tensor image, int radius=1)", "**CPU** `blur_cpu`", "**fake** `blur_fake`"
            assert [part for part in parts if part not in shown] == [], word
        for path, word in ((ops, 'sharpen"'), (ops, "sharpen(image"), (ops, "sharpen_fake"), (model, "sharpen")):
            shown = await editor.hover(path, word)
            assert "paint::sharpen(Tensor image, float amount=1.0) -> Tensor" in shown
            assert "at::Tensor" not in shown
        assert "paint::count(" in await editor.hover(shapes, "count_fake")
        assert "abs(Tensor self)" in await editor.hover(model, "abs")

        assert lines(await editor.definition(model, "blur.out")) == ["ops.cpp:6"]
        assert lines(await editor.definition(model, "sharpen")) == ["ops.py:17"]
        assert lines(await editor.definition(model, "abs")) == ["native_functions.yaml:1"]
        assert lines(await editor.definition(ops, "blur_fake")) == ["ops.cpp:5"]
        for path, word in ((model, "blur.default"), (cpp, "blur(")):
            found = await client.text_document_implementation_async(types.ImplementationParams(**editor.at(path, word)))
            assert lines(found) == ["cuda.cu:1", "kernels.cpp:2", "ops.py:13"]
        params = types.ReferenceParams(context=types.ReferenceContext(False), **editor.at(cpp, "blur("))
        in_python = [each for each in lines(await client.text_document_references_async(params)) if ".py" in each]
        assert in_python == ["model.py:5", "model.py:7", "ops.py:12", "ops.py:13", "ops.py:19"]

        editor.replace(ops, "canvas.blur(image))", "canvas.tint(image, ")
        assert "paint::tint(Tensor image" in await editor.hover(ops, "tint(image, ")
        assert lines(await editor.definition(ops, "tint(image, ")) == ["ops.py:8"]
        assert "paint::blur(" in await editor.hover(ops, "blur_fake")


async def test_completion_and_signature_help_work_on_half_typed_code(package):
    path = package / "typed.py"
    async with start_editor() as editor:
        for marked, expected in COMPLETIONS:
            found = await ask(editor, "completion", types.CompletionParams, path, marked)
            assert (found and sorted(each.label for each in found.items)) == (sorted(expected.split()) or None), marked
        for marked, expected in INSERTIONS:
            found = await ask(editor, "completion", types.CompletionParams, path, marked)
            assert any(expected in applied(marked.replace("$0", ""), each.text_edit) for each in found.items), marked
        for marked, overload, argument in SIGNATURES:
            found = await ask(editor, "signature_help", types.SignatureHelpParams, path, IN_FUNCTION(marked))
            shown = found.signatures[found.active_signature]
            assert (shown.label.partition("(")[0], shown.parameters[found.active_parameter].label) == (
                overload,
                argument,
            )


async def test_a_file_becomes_ours_when_torch_ops_is_typed(package):
    path = package / "new.py"
    async with start_editor() as editor:
        editor.open(path, "import torch\nx = torch.\n")
        await assert_all_null(editor, path, "torch.", 6)
        editor.replace(path, "torch.", "torch.ops.")
        found = await editor.client.text_document_completion_async(types.CompletionParams(**editor.at(path, "ops.", 4)))
        assert [each.label for each in found.items] == ["paint", "aten"]


async def test_everything_else_in_python_is_answered_with_null(package):
    ops, model = package / "ops.py", package / "model.py"
    async with start_editor() as editor:
        editor.open(ops)
        editor.open(model)
        await editor.definition(model, "sharpen")
        for path, word, skip in (
            (ops, "empty_like(", 11),
            (ops, "amount *", 0),
            (model, "forward", 0),
            (model, "ops", 0),
        ):
            await assert_all_null(editor, path, word, skip)
        # A function and a variable are Python's own to rename, and an operator of ATen is not the project's.
        for path, word in ((ops, "sharpen(image"), (ops, "sharpen.register"), (ops, "blur_fake"), (model, "abs")):
            params = types.PrepareRenameParams(**editor.at(path, word))
            assert await editor.client.text_document_prepare_rename_async(params) is None, word
