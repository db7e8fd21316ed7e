"""Rename of a custom operator, across C++ and Python."""

import re

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.cli.test_since import commit
from tests.server.test_custom_requests import applied
from tests.support.editor import start_editor
from tests.support.extension import EXTENSION, PYTHON_HALF

FILES = EXTENSION | PYTHON_HALF
LIBRARY = 'import torch\nlib = torch.library.Library("paint", "FRAGMENT")\n'
#: One more file, the new name for `blur`, and a part of the reason.
REFUSALS = [
    ("more.py", "", "tint", "`paint::tint` is taken: ops.py:8"),
    ("more.py", "", "lambda", "keyword of Python"),
    ("more.py", "", "a.b", "is not a name"),
    ("more.py", "import torch\ntorch.ops.paint.blur(", "soften", "more.py has a syntax error"),
    (
        "more.py",
        LIBRARY + 'def blur(x, radius=1): ...\nlib.impl(blur.__name__, blur, "XPU")',
        "soften",
        "takes the name",
    ),
    ("more.py", LIBRARY + 'A = "bl"\nlib.impl(A + "ur", print, "XPU")', "soften", "more.py:4 takes the name"),
    (
        "more.py",
        LIBRARY + 'A = "blur"\nlib.impl(A, print, "XPU")\nlib.define(A + "_all() -> ()")',
        "soften",
        "`paint::blur_all`",
    ),
    (
        "more.cpp",
        "#define ADD(x) m.impl(#x, &x)\nTORCH_LIBRARY_IMPL(paint, XPU, m) { ADD(blur); }",
        "soften",
        "more.cpp:2",
    ),
]


async def renamed(editor, root, name, word, new_name):
    """The texts that the rename changes."""
    params = types.RenameParams(new_name=new_name, **editor.at(root / name, word))
    texts = {}
    for uri, edits in (await editor.client.text_document_rename_async(params)).changes.items():
        changed = uri.removeprefix(f"{root.as_uri()}/")
        texts[changed] = editor.text(root / changed)
        for edit in reversed(edits):
            texts[changed] = applied(texts[changed], edit)
    return texts


def with_replaced(*pairs):
    texts = dict(FILES)
    for old, new in pairs:
        texts = {name: text.replace(old, new) for name, text in texts.items()}
    return {name: text for name, text in texts.items() if text != FILES[name]}


async def test_every_place_follows_from_either_language(tmp_path):
    commit(tmp_path, FILES)
    async with start_editor() as editor:
        softened = with_replaced(('"blur', '"soften'), (".blur", ".soften"), ("::blur", "::soften"))
        assert len(softened) == 4
        for name, word in (("paint/model.py", "blur.out"), ("csrc/ops.cpp", "blur("), ("paint/ops.py", 'blur")')):
            editor.open(tmp_path / name)
            assert await renamed(editor, tmp_path, name, word, "soften") == softened
        into = with_replaced(("blur.out", "blur.into"))
        assert await renamed(editor, tmp_path, "paint/model.py", "out(image", "into") == into
        # The function keeps its name, and so do the places that go through it.
        crisp = with_replaced(("::sharpen", "::crisp"), (".sharpen", ".crisp"))
        assert await renamed(editor, tmp_path, "paint/ops.py", 'sharpen"', "crisp") == crisp
        assert editor.client.messages == []


async def test_a_constant_follows_and_loose_mentions_are_listed(tmp_path):
    more = 'import torch\nNAME = "paint::tint"\ntorch.library.register_fake(NAME)(print)\n'
    loose = 'SKIPPED = ["paint::tint", "other::tint"]\ntinted = "tint"\n'
    loose += 'def f(name):\n    getattr(torch.ops.paint, name)\n    g(f"paint::t{name}")\n    g(f"paint::x{name}")\n'
    commit(tmp_path, FILES | {"more.py": more, "loose.py": loose})
    async with start_editor() as editor:
        editor.open(tmp_path / "paint/ops.py")
        texts = await renamed(editor, tmp_path, "paint/ops.py", "tint", "dye")
        assert texts == with_replaced(("tint", "dye")) | {"more.py": more.replace("tint", "dye")}
        await editor.until(lambda: editor.client.messages)
        assert re.findall(r"\w+\.py:[\d,]+", editor.client.messages[0].message) == ["loose.py:1,2", "loose.py:4,5"]


async def test_a_rename_that_cannot_be_whole_is_refused(tmp_path):
    commit(tmp_path, FILES)
    async with start_editor() as editor:
        editor.open(tmp_path / "csrc/ops.cpp")
        for name, text, new_name, reason in REFUSALS:
            editor.open(tmp_path / name, text)
            with pytest.raises(JsonRpcException) as refusal:
                await renamed(editor, tmp_path, "csrc/ops.cpp", "blur(", new_name)
            assert reason in refusal.value.message
            editor.close(tmp_path / name)
