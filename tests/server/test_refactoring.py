import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support.checking import YAML, write_files
from tests.support.editor import start_editor

DERIVATIVES = "derivatives.yaml"
FILES = {
    YAML: """
        - func: gain(Tensor self, float by) -> Tensor
          dispatch:
            CPU: gain_cpu
        - func: loss(Tensor self, float by) -> Tensor
          dispatch:
            CPU: loss_cpu
    """,
    DERIVATIVES: "- name: gain(Tensor self, float by) -> Tensor\n  self: grad * by\n",
}


async def test_rename_spans_the_files_and_refuses_a_clash(tmp_path):
    operators = write_files(tmp_path, FILES) / YAML
    async with start_editor() as editor:
        editor.open(operators)
        edit = await editor.client.text_document_rename_async(
            types.RenameParams(**editor.at(operators, "by"), new_name="factor")
        )
        assert {uri.rpartition("/")[2]: len(edits) for uri, edits in edit.changes.items()} == {YAML: 1, DERIVATIVES: 2}
        assert "C++ is not touched" in editor.client.messages[0].message
        with pytest.raises(JsonRpcException, match="loss"):
            await editor.client.text_document_rename_async(
                types.RenameParams(**editor.at(operators, "gain"), new_name="loss")
            )


async def test_an_edit_shows_in_the_unopened_derivatives_and_can_be_carried_over(tmp_path):
    operators = write_files(tmp_path, FILES) / YAML
    async with start_editor() as editor:
        editor.open(operators)
        editor.replace(operators, "float by", "float by, int steps=1")
        await editor.diagnostics(tmp_path / DERIVATIVES, ["derivative-mismatch"])
        where = editor.at(operators, "steps")
        params = types.CodeActionParams(
            where["text_document"], types.Range(where["position"], where["position"]), types.CodeActionContext([])
        )
        (action,) = [
            each
            for each in await editor.client.text_document_code_action_async(params)
            if each.title.startswith("Update the rest")
        ]
        assert list(action.edit.changes) == [(tmp_path / DERIVATIVES).as_uri()]
        assert "Kernels: `gain_cpu`" in action.title  # This editor runs no command after an action.


async def test_a_other_file_file_has_hover_go_to_and_completion(tmp_path):
    derivatives = write_files(tmp_path, FILES) / DERIVATIVES
    async with start_editor() as editor:
        editor.open(derivatives)
        assert "CPU: gain_cpu" in await editor.hover(derivatives, "gain")
        assert [each.uri for each in await editor.definition(derivatives, "gain")] == [(tmp_path / YAML).as_uri()]
        editor.replace(derivatives, "* by\n", "* by\n- name: lo")
        found = await editor.client.text_document_completion_async(
            types.CompletionParams(**editor.at(derivatives, ": lo", 4))
        )
        assert any(item.label.startswith("loss") for item in found.items)
