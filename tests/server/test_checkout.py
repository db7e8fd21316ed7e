"""The features that need a checkout's C++, over the protocol."""

import pytest
from lsprotocol import types

from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.documentation import documentation_of
from tests.support.checking import YAML, shape_lsp, write_files
from tests.support.editor import start_editor

NATIVE = "aten/src/ATen/native"
TREE = {
    f"{NATIVE}/{YAML}": """
        - func: glow(Tensor self, SymInt n) -> Tensor
          variants: function, method
          structured_delegate: glow.out
          tags: pointwise

        - func: glow.out(Tensor self, SymInt n, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU, CUDA: glow_out

        - func: dim_glow(Tensor self) -> Tensor
    """,
    f"{NATIVE}/tags.yaml": "- tag: pointwise\n  desc: One <b>by</b> [one](x).\n",
    f"{NATIVE}/Glow.cpp": """
        namespace at::meta {
        TORCH_META_FUNC(glow)(const Tensor& self, int64_t n) {}
        }
        namespace at::native {
        TORCH_IMPL_FUNC(glow_out)(const Tensor& self, int64_t n, const Tensor& out) { glow_stub(device_type(), *this); }
        Tensor dim_glow(const Tensor& self) { return self; }
        }
    """,
    f"{NATIVE}/cpu/GlowKernel.cpp": "namespace at::native {\nREGISTER_DISPATCH(glow_stub, &glow_kernel);\n}\n",
    f"{NATIVE}/cuda/GlowKernel.cu": "namespace at::native {\nREGISTER_DISPATCH(glow_stub, &glow_cuda);\n}\n",
}


@pytest.fixture
def operators(tmp_path):
    return write_files(tmp_path, TREE) / NATIVE / YAML


def places(locations):
    return [(each.uri.rpartition("/native/")[2], each.range.start.line) for each in locations]


async def test_go_to_waits_for_the_index_and_reaches_each_target(operators):
    async with start_editor() as editor:
        editor.open(operators)
        assert places(await editor.definition(operators, "glow_out")) == [("Glow.cpp", 4)]
        assert places(await editor.definition(operators, "glow(")) == [("Glow.cpp", 1)]
        assert places(await editor.definition(operators, "dim_glow")) == [("Glow.cpp", 5)]
        assert places(await editor.definition(operators, "glow.out")) == [(YAML, 5)]
        assert places(await editor.definition(operators, "pointwise")) == [("tags.yaml", 0)]
        registered = await editor.client.text_document_implementation_async(
            types.ImplementationParams(**editor.at(operators, "glow_out"))
        )
        assert places(registered) == [("cpu/GlowKernel.cpp", 1), ("cuda/GlowKernel.cu", 1)]


async def test_hover_tells_what_to_write(operators):
    async with start_editor() as editor:
        editor.open(operators)
        on_kernel = await editor.hover(operators, "glow_out")
        assert "TORCH_META_FUNC(glow)(const at::Tensor & self, int64_t n)" in on_kernel
        assert "TORCH_IMPL_FUNC(glow_out)(const at::Tensor & self, int64_t n, const at::Tensor & out)" in on_kernel
        on_operator = await editor.hover(operators, "glow(")
        assert "`glow.out` (out)" in on_operator
        assert "at::Tensor Tensor::glow(int64_t n) const" in on_operator
        assert await editor.hover(operators, "pointwise") == r"One \<b\>by\</b\> \[one\](x)."
        for word, says in (
            ("SymInt", "symbolic"),
            ("(a!)", "writes"),
            ("CUDA", "CUDA backend"),
            ("structured:", "meta function"),
        ):
            assert says in await editor.hover(operators, word, 1)


async def test_a_missing_kernel_is_warned_of_until_it_is_written(operators):
    async with start_editor() as editor:
        editor.open(operators)
        editor.replace(operators, "dim_glow", "half_glow")
        await editor.diagnostics(operators, ["missing-kernel"])
        write_files(
            operators.parent,
            {"Half.cpp": "namespace at::native {\nTensor half_glow(const Tensor& self) { return self; }\n}\n"},
        )
        await editor.diagnostics(operators, [])


def test_on_the_command_line_missing_kernel_has_to_be_asked_for(operators):
    operators.with_name("Glow.cpp").write_text("")
    assert "missing-kernel" not in shape_lsp("check", operators).stdout
    assert shape_lsp("check", "--extend-select", "missing-kernel", operators).stdout.count("[missing-kernel]") == 3


async def test_outline_symbols_folding_and_highlights(operators):
    document = types.TextDocumentIdentifier(operators.as_uri())
    async with start_editor() as editor:
        client = editor.client
        editor.open(operators)
        outline = await client.text_document_document_symbol_async(types.DocumentSymbolParams(document))
        assert [each.name for each in outline] == ["glow", "glow.out", "dim_glow"]
        assert [each.name for each in await client.workspace_symbol_async(types.WorkspaceSymbolParams("dim"))] == [
            "dim_glow"
        ]
        folds = await client.text_document_folding_range_async(types.FoldingRangeParams(document))
        assert [(each.start_line, each.end_line) for each in folds] == [(0, 3), (5, 8)]
        marks = await client.text_document_document_highlight_async(
            types.DocumentHighlightParams(**editor.at(operators, "a!"))
        )
        assert [each.range.start.character for each in marks] == [49, 68]


async def test_a_quick_fix_and_fix_all(operators):
    async with start_editor() as editor:
        editor.open(operators, "- func: a(double x) -> ()\n- func: b() -> ()\n- func: c(int64_t n) -> ()\n")
        where = editor.at(operators, "double")
        params = types.CodeActionParams(
            where["text_document"], types.Range(where["position"], where["position"]), types.CodeActionContext([])
        )
        offered = await editor.client.text_document_code_action_async(params)
        edits = {
            each.kind: [edit.new_text for edit in each.edit.changes[operators.as_uri()]]
            for each in offered
            if each.title.startswith(("Write", "Apply all safe shape-lsp"))
        }
        assert edits == {
            "quickfix": ["float"],
            "source.fixAll.shape-lsp": ["- func: a(float x) -> ()\n", "- func: c(int n) -> ()\n"],
        }


@pytest.mark.parametrize(("title", "count"), [("Bad", 1), ("Good", 0)])
def test_the_documented_examples_of_missing_kernel(tmp_path, title, count):
    examples = documentation_of(RULES["missing-kernel"]).examples
    write_files(tmp_path, {**TREE, f"{NATIVE}/{YAML}": examples[title], f"{NATIVE}/Halve.cpp": examples["Given"]})
    assert shape_lsp("check", "--select", "missing-kernel", tmp_path).stdout.count("[missing-kernel]") == count
