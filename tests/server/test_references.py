"""The list of references, on the command line and in the editor, and what the refactorings say is left."""

import json

import pytest
from lsprotocol import types

from tests.support.checking import shape_lsp, write_files
from tests.support.editor import start_editor
from tests.support.wire import connect

YAML = "aten/src/ATen/native/native_functions.yaml"
REGISTRY = "torch/csrc/jit/runtime/serialized_shape_function_registry.cpp"
TREE = {
    YAML: """
        - func: gain(Tensor self, float by) -> Tensor
          dispatch:
            CPU: gain_cpu
        - func: gain_(Tensor(a!) self, float by) -> Tensor(a!)
        - func: loss(Tensor self) -> Tensor
          dispatch:
            CPU: loss_cpu
    """,
    "aten/src/ATen/native/Gain.cpp": "namespace at::native {\nTensor gain_cpu(const Tensor& self, double by) {}\n}\n",
    "tools/autograd/derivatives.yaml": "- name: loss(Tensor self) -> Tensor\n  self: at::gain(grad, 2)\n",
    "torch/_meta_registrations.py": "@register_meta(aten.gain)\ndef meta_gain(self, by): ...\nALL = [aten.gain]\n",
    "torch/csrc/pass.cpp": """
        // "aten::gain"
        auto symbol = aten::gain;
        auto others = {"aten::gain_", "aten::gainful", "aten::gain.out", "my_aten::gain"};
        auto schema = "aten::gain(Tensor self, float by) -> Tensor";
    """,
    "torch/onnx.py": "# 'aten::gain'\nname = 'aten::gain'\n",
    REGISTRY: """
        const OperatorMap<std::string>& GetShapeFunctionMappings() {
          static const OperatorMap<std::string> shape_mappings {
            {"aten::loss(Tensor self, int old) -> Tensor", "same"},
          };
        }
    """,
}
PLACES = [
    ("declaration", YAML, 1),
    ("formula", "tools/autograd/derivatives.yaml", 2),
    ("kernel", "aten/src/ATen/native/Gain.cpp", 2),
    ("meta-function", "torch/_meta_registrations.py", 1),
    ("string", "torch/csrc/pass.cpp", 4),
    ("string", "torch/onnx.py", 2),
    ("variant", YAML, 4),
]


def test_the_command_lists_each_kind_of_place(tmp_path):
    found = json.loads(
        shape_lsp("references", "gain", "--output-format", "json", cwd=write_files(tmp_path, TREE)).stdout
    )
    assert sorted((each["kind"], each["path"], each["line"]) for each in found) == PLACES
    assert "torch/onnx.py:2:9: string: name = 'aten::gain'" in shape_lsp("references", "gain", cwd=tmp_path).stdout
    unknown = shape_lsp("references", "gian", cwd=tmp_path)
    assert (unknown.returncode, "`gain`" in unknown.stderr) == (2, True)


def test_a_finding_in_the_generated_registry_says_to_regenerate_it_and_has_no_fix(tmp_path):
    found = json.loads(shape_lsp("check", REGISTRY, "--output-format", "json", cwd=write_files(tmp_path, TREE)).stdout)
    assert found
    assert all("regenerate" in each["message"] and not each.get("fix") for each in found)


async def test_the_editor_gets_the_same_list(tmp_path):
    operators = write_files(tmp_path, TREE) / YAML
    async with start_editor() as editor:
        editor.open(operators)
        params = types.ReferenceParams(**editor.at(operators, "gain"), context=types.ReferenceContext(True))
        found = await editor.client.text_document_references_async(params)
    wanted = sorted(((tmp_path / path).as_uri(), line) for _, path, line in PLACES)
    assert sorted((each.uri, each.range.start.line + 1) for each in found) == wanted


async def test_a_rename_says_what_it_left(tmp_path):
    operators = write_files(tmp_path, TREE) / YAML
    async with start_editor() as editor:
        editor.open(operators)
        params = types.RenameParams(**editor.at(operators, "gain"), new_name="boost")
        edit = await editor.client.text_document_rename_async(params)
        message = editor.client.messages[-1].message
    assert [each.new_text for each in edit.changes[(tmp_path / "tools/autograd/derivatives.yaml").as_uri()]] == [
        "boost"
    ]
    for left in ("`gain_cpu`", "`meta_gain`", "torch/onnx.py:2", "`import torch`: torch/_meta_registrations.py:3."):
        assert left in message


@pytest.mark.parametrize("has_literals", [True, False])
def test_update_the_rest_says_what_it_left_once_it_is_applied(tmp_path, has_literals):
    operators = write_files(tmp_path, TREE) / YAML
    literals = {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}}
    with connect(
        {"workspace": {"applyEdit": True, "executeCommand": {}}, "textDocument": literals if has_literals else {}}
    ) as wire:
        wire.open(operators.as_uri(), operators.read_text().replace("float by", "float by, int steps=1", 1))
        (offer,) = [each for each in wire.actions(operators.as_uri(), "steps") if "Update the rest" in each["title"]]
        wire.execute(offer["command"] if has_literals else offer)
        if not has_literals:
            request = wire.receive("workspace/applyEdit")
            assert not wire.sent("window/showMessage")
            wire.send({"id": request["id"], "result": {"applied": True}})
        message = wire.receive("window/showMessage")["params"]["message"]
    for left in ("`gain_cpu`", "`meta_gain`", "derivatives.yaml:2", "torch/csrc/pass.cpp:3,4"):
        assert left in message


async def test_a_rename_names_first_what_stops_the_import(tmp_path):
    uses = {
        "torch/_torch_docs.py": 'add_docstr(torch.gain, """torch.gain(x)""")\nmytorch.gain, torch.gainful, torch.again\n',
        "torch/_tensor_docs.py": 'add_docstr_all(\n    "gain_", "")\n',
        "torch/_decomp/__init__.py": "def core_aten_decompositions():\n    return [aten.gain]\naten.gain.overloads()\n",
        "torch/nn/functional.py": 'gain = torch._C._nn.gain\nop = getattr(torch.ops.aten, "gain")\n',
        **{f"test/test_{number}.py": "aten.gain(x)\n" for number in range(30)},
    }
    operators = write_files(tmp_path, TREE | uses) / YAML
    async with start_editor() as editor:
        editor.open(operators)
        await editor.client.text_document_rename_async(types.RenameParams(**editor.at(operators, "gain"), new_name="b"))
        listed = editor.client.messages[-1].message.partition("may stop `import torch`: ")[2].split(", ")
    assert listed[:5] == [
        "torch/_meta_registrations.py:3",
        "torch/_tensor_docs.py:1",
        "torch/_torch_docs.py:1",
        "torch/_decomp/__init__.py:2,3",
        "torch/nn/functional.py:1,2",
    ]
