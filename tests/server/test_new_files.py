"""A file that appears on disk is found without a word from the editor."""

from tests.support.checking import YAML, write_files
from tests.support.editor import start_editor


async def test_a_new_backend_file_gets_its_diagnostics(tmp_path):
    operators = write_files(tmp_path, {YAML: "- func: halve(Tensor self) -> Tensor\n"}) / YAML
    backend = "backend: XLA\ncpp_namespace: x\nsupported:\n  - absent\n"
    async with start_editor() as editor:
        editor.open(operators)
        # The second comes after the folder has been listed.
        for name in ("a_native_functions.yaml", "b_native_functions.yaml"):
            write_files(tmp_path, {name: backend})
            [found] = await editor.diagnostics(tmp_path / name, ["unknown-operator"])
            assert "absent" in found.message
