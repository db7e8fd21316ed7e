"""Hover, go-to and completion on custom operators in C++, and silence everywhere else in such a file."""

import pytest
from lsprotocol import types

from tests.cli.test_since import commit
from tests.support.editor import start_editor
from tests.support.extension import ATEN, BACKEND, EXTENSION, OPS

IMPL = "TORCH_LIBRARY_IMPL(paint, MPS, m) {\n  "
DEF = "TORCH_LIBRARY_FRAGMENT(paint, m) {\n  "
#: Half-typed code with the cursor at `$0`, and the text that one proposal makes of it. None if there is no proposal.
COMPLETIONS = [
    (IMPL + 'm.impl("bl$0', 'm.impl("blur.out'),
    (IMPL + 'm.impl("paint::bl$0xx", &f);\n}', 'm.impl("paint::blur", &f)'),
    (IMPL + 'm.impl(TORCH_SELECTIVE_NAME("$0"', 'NAME("count"'),
    ('TORCH_LIBRARY_IMPL(aten, MPS, m) {\n  m.impl("ab$0")\n}', 'm.impl("absent.dim")'),
    ("TORCH_LIBRARY_IMPL(paint, CU$0", "(paint, CUDA"),
    ("STABLE_TORCH_LIBRARY_IMPL(paint, $0, m) {}", "(paint, CPU, m)"),
    (DEF + 'm.impl("blur", c10::DispatchKey::$0', "DispatchKey::Meta"),
    (DEF + 'm.impl("blur", torch::kC$0, &f);\n}', "torch::kCUDA, &f"),
    (DEF + 'm.impl("blur", $0', '"blur", c10::DispatchKey::CPU'),
    (DEF + 'm.def("f(Ten$0', "f(Tensor"),
    (DEF + 'm.def("f(Tensor a, " // why\n "Sy$0");\n}', '"SymInt");'),
    (DEF + 'm.def(R"(f(Tensor a,\n  fl$0)");\n}', ' float)");'),
    (IMPL + 'm.impl("blur", $0', None),
    (IMPL + '// m.impl("$0', None),
    (IMPL + 'm.impl("blur"$0', None),
    (DEF + '}\nPYBIND11_MODULE(x, m) { m.def("f($0', None),
    (DEF + 'm.class_<A>("A").def("f($0', None),
]


@pytest.fixture
def csrc(tmp_path):
    commit(tmp_path, EXTENSION | {"csrc/backend.cpp": BACKEND, "csrc/native_functions.yaml": ATEN})
    return tmp_path / "csrc"


def lines(locations):
    return sorted(f"{each.uri.rpartition('/')[2]}:{each.range.start.line + 1}" for each in locations)


async def test_hover_and_go_to_lead_between_schema_impl_and_kernel(csrc):
    ops, kernels, backend = csrc / "ops.cpp", csrc / "kernels.cpp", csrc / "backend.cpp"
    async with start_editor() as editor:
        client = editor.client
        for path in (ops, kernels, backend):
            editor.open(path)
        assert lines(await editor.definition(ops, "blur(")) == ["cuda.cu:4", "ops.cpp:12"]
        assert lines(await editor.definition(ops, "count(")) == ["kernels.cpp:3"]
        assert lines(await editor.definition(ops, 'blur", &')) == ["ops.cpp:5"]
        assert lines(await editor.definition(ops, "blur_cpu")) == ["kernels.cpp:2"]
        assert lines(await editor.definition(kernels, "blur_cpu")) == ["ops.cpp:5"]
        assert lines(await editor.definition(backend, 'abs"')) == ["native_functions.yaml:1"]
        for name, expected in (("blur(", ["cuda.cu:1", "kernels.cpp:2"]), ("blur.out", ["cuda.cu:5"])):
            found = await client.text_document_implementation_async(types.ImplementationParams(**editor.at(ops, name)))
            assert lines(found) == expected
        for path, word in ((ops, "blur("), (ops, 'blur", &'), (ops, "blur_cpu"), (kernels, "blur_cpu")):
            shown = await editor.hover(path, word)
            parts = "paint::blur(Tensor image, int radius=1)", "int64_t radius", "**CUDA** `blur_cuda`", "cuda.cu#L1"
            assert [part for part in parts if part not in shown] == []
            params = types.ReferenceParams(context=types.ReferenceContext(True), **editor.at(path, word))
            found = await client.text_document_references_async(params)
            assert lines(found) == ["cuda.cu:1", "cuda.cu:4", "kernels.cpp:2", "ops.cpp:12", "ops.cpp:5"]
        assert "aten::abs(Tensor self)" in await editor.hover(backend, "my_abs")
        assert "writes" in await editor.hover(ops, "Tensor! out")
        symbols = await client.workspace_symbol_async(types.WorkspaceSymbolParams("blur"))
        assert [each.name for each in symbols] == ["paint::blur", "paint::blur.out"]

        await editor.diagnostics(ops, [])
        editor.replace(ops, "radius=1", "radius=2")
        await editor.diagnostics(ops, ["breaking-change"])


async def test_completion_works_on_half_typed_code(csrc):
    async with start_editor() as editor:
        editor.open(csrc / "ops.cpp")
        await editor.definition(csrc / "ops.cpp", "blur(")  # It waits until the project is read.
        for index, (marked, expected) in enumerate(COMPLETIONS):
            path, text = csrc / f"typed{index}.cpp", marked.replace("$0", "")
            editor.open(path, text)
            params = types.CompletionParams(**editor.at(path, "", marked.index("$0")))
            found = await editor.client.text_document_completion_async(params)
            if expected is None:
                assert found is None, marked
            else:
                assert any(expected in applied(text, each.text_edit) for each in found.items), marked
            editor.close(path)


def applied(text, edit):
    rows = text.split("\n")
    start, end = edit.range.start, edit.range.end
    rows[start.line] = rows[start.line][: start.character] + edit.new_text + rows[end.line][end.character :]
    return "\n".join(rows)


async def assert_all_null(editor, path, word, skip):
    at = editor.at(path, word, skip)
    whole, span = {"text_document": at["text_document"]}, types.Range(at["position"], at["position"])
    requests = {
        "hover": types.HoverParams(**at),
        "definition": types.DefinitionParams(**at),
        "implementation": types.ImplementationParams(**at),
        "references": types.ReferenceParams(context=types.ReferenceContext(True), **at),
        "completion": types.CompletionParams(**at),
        "signature_help": types.SignatureHelpParams(**at),
        "document_highlight": types.DocumentHighlightParams(**at),
        "prepare_rename": types.PrepareRenameParams(**at),
        "rename": types.RenameParams(new_name="other", **at),
        "document_symbol": types.DocumentSymbolParams(**whole),
        "folding_range": types.FoldingRangeParams(**whole),
        "inlay_hint": types.InlayHintParams(range=span, **whole),
        "code_action": types.CodeActionParams(range=span, context=types.CodeActionContext([]), **whole),
    }
    for name, params in requests.items():
        assert await getattr(editor.client, f"text_document_{name}_async")(params) is None, (word, name)


async def test_everything_else_in_cpp_is_answered_with_null(csrc):
    ops, plain, backend = csrc / "ops.cpp", csrc / "plain.cpp", csrc / "backend.cpp"
    async with start_editor() as editor:
        editor.open(ops, OPS + "// func: abs(\n")
        editor.open(plain, "int main() {\n  return 0;\n}\n")
        editor.open(backend)
        await editor.definition(ops, "blur(")
        for path, word, skip in ((ops, "helper", 0), (ops, "func: abs(", 10), (plain, "main", 0), (backend, "self", 0)):
            await assert_all_null(editor, path, word, skip)
        params = types.PrepareRenameParams(**editor.at(backend, 'abs"'))
        assert await editor.client.text_document_prepare_rename_async(params) is None
