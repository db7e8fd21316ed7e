import pytest
from lsprotocol import types

from shape_lsp.limits import MAX_FILE_BYTES
from tests.support.checking import PYTHON, YAML, write_files
from tests.support.editor import start_editor

ENTRY = "- func: f(Tensor self, int dim) -> Tensor\n"
SHAPES = 'def shape(self: list[int]):\n    return [1]\nadd_shape_compute_mapping("aten::f(Tensor self, int dim) -> Tensor", shape)\n'


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 26), ("utf-16", 23), ("utf-32", 22)])
async def test_edits_and_spans_use_the_negotiated_encoding(tmp_path, encoding, column):
    path = tmp_path / YAML
    async with start_editor(encoding) as editor:
        editor.open(path, "# a\u2028# b\r\n- func: f(str s='é😀', int n=1) -> Tensor\r\n")
        await editor.diagnostics(path, [])
        editor.replace(path, "int", "int64_t")
        (found,) = await editor.diagnostics(path, ["legacy-type"])
        assert found.range == types.Range(types.Position(1, column), types.Position(1, column + 7))


async def test_unsaved_text_refreshes_the_other_file(tmp_path):
    write_files(tmp_path, {YAML: ENTRY, PYTHON: SHAPES})
    async with start_editor() as editor:
        editor.open(tmp_path / YAML)
        editor.open(tmp_path / PYTHON)
        await editor.diagnostics(tmp_path / PYTHON, [])
        editor.replace(tmp_path / YAML, "dim", "axis")
        (found,) = await editor.diagnostics(tmp_path / PYTHON, ["mapping-mismatch"])
        assert found.related_information[0].location.uri == (tmp_path / YAML).as_uri()
        editor.close(tmp_path / YAML)
        await editor.diagnostics(tmp_path / PYTHON, [])


async def test_changes_on_disk_are_picked_up(tmp_path):
    write_files(tmp_path, {PYTHON: SHAPES})
    async with start_editor() as editor:
        editor.open(tmp_path / PYTHON)
        await editor.diagnostics(tmp_path / PYTHON, [])
        write_files(tmp_path, {YAML: ENTRY.replace("dim", "axis")})
        await editor.diagnostics(tmp_path / PYTHON, ["mapping-mismatch"])
        (tmp_path / YAML).unlink()
        await editor.diagnostics(tmp_path / PYTHON, [])


async def test_a_file_that_is_replaced_by_something_unreadable_is_named_and_found_again(tmp_path):
    path = write_files(tmp_path, {YAML: ENTRY.replace("dim", "axis"), PYTHON: SHAPES}) / YAML
    async with start_editor() as editor:
        editor.open(tmp_path / PYTHON)
        await editor.diagnostics(tmp_path / PYTHON, ["mapping-mismatch"])
        path.write_bytes(bytes(range(256)))
        await editor.until(lambda: any("not UTF-8" in each.message for each in editor.client.messages))
        await editor.diagnostics(tmp_path / PYTHON, [])
        path.unlink()
        path.mkdir()
        assert await editor.hover(tmp_path / PYTHON, "self") is None
        path.rmdir()
        path.write_text(ENTRY.replace("dim", "axis"))
        await editor.diagnostics(tmp_path / PYTHON, ["mapping-mismatch"])


async def test_an_open_file_has_the_same_size_limit_as_one_on_the_disk(tmp_path):
    async with start_editor() as editor:
        editor.open(tmp_path / YAML, ENTRY + "#" * MAX_FILE_BYTES)
        await editor.until(lambda: any("larger than" in each.message for each in editor.client.messages))
        assert await editor.hover(tmp_path / YAML, "f(") is None


async def test_bad_settings_get_a_message_and_the_rest_apply(tmp_path):
    write_files(tmp_path, {"shape-lsp.toml": "select = 3", YAML: ENTRY.replace("int", "Dimname")})
    async with start_editor(options={"torch-version": "2.6", "ignore": ["nonsense"]}) as editor:
        editor.open(tmp_path / YAML)
        await editor.diagnostics(tmp_path / YAML, [])
        await editor.until(lambda: len(editor.client.messages) == 2)
        editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams({"shape-lsp": {}}))
        await editor.diagnostics(tmp_path / YAML, ["unknown-type"])
        assert ["nonsense" in each.message for each in editor.client.messages] == [True, False]


async def test_an_unrelated_file_is_left_alone(tmp_path):
    write_files(tmp_path, {"ci.yaml": "jobs: [", YAML: ENTRY})
    async with start_editor() as editor:
        editor.open(tmp_path / "ci.yaml")
        editor.open(tmp_path / YAML)
        await editor.diagnostics(tmp_path / YAML, [])
        assert await editor.hover(tmp_path / "ci.yaml", "jobs") is None
        assert list(editor.client.diagnostics) == [(tmp_path / YAML).as_uri()]


@pytest.mark.parametrize(
    "uri", ["file:///c%3A/My%20Work/native_functions.yaml", "file://host/share/native_functions.yaml"]
)
async def test_a_windows_uri_is_answered_as_it_was_written(uri):
    async with start_editor() as editor:
        item = types.TextDocumentItem(uri, "yaml", 1, ENTRY + ENTRY)
        editor.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        (found,) = await editor.until(lambda: editor.client.diagnostics.get(uri))
        assert (found.code, found.related_information[0].location.uri) == ("duplicate-operator", uri)


async def test_a_project_behind_a_link_with_spaces_and_accents(tmp_path):
    write_files(tmp_path / "real", {YAML: ENTRY, PYTHON: SHAPES})
    linked = tmp_path / "mes opérateurs"
    linked.symlink_to(tmp_path / "real")
    async with start_editor() as editor:
        editor.open(linked / YAML)
        editor.open(linked / PYTHON)
        assert [each.uri for each in await editor.definition(linked / YAML, "f(")] == [(linked / PYTHON).as_uri()]
