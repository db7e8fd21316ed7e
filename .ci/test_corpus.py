"""Tests on other projects' files and PyTorch's recorded answers. They need ../shared, so only .ci/run starts them."""

import json
from pathlib import Path

import yaml

from shape_lsp.generate.declarations.output import to_yaml
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.generate.test_declarations import records_of
from tests.generate.test_registry import LOADER_NAMES, file_of, script_of
from tests.support.checking import YAML, brief
from tests.support.shape_programs import answer_of, run_as_python
from tests.support.torch_sources import SHAPES

pytest_plugins = ["tests.conftest"]

SHARED = Path(__file__).parents[2] / "shared"
ATEN_2019 = SHARED / "corpus/aten-2019"
CASES = SHARED / "cases/eval.jsonl"


def test_real_files_have_no_error_and_the_repeats_of_xpu_are_found(torch_213):
    workspace = Workspace(Settings(root=torch_213), RULES)
    paths = [
        path
        for name in ("executorch", "lazy", "npu", "xla", "xpu")
        for path in (SHARED / "corpus" / name).glob("*.yaml")
    ]
    assert paths
    findings = [each for path in paths for each in Checker().findings(workspace.snapshot(path))]
    assert [(rule, name) for severity, rule, name in brief(findings) if severity != "hint"] == [
        ("duplicate-listing", name)
        for name in ("_softmax", "_softmax.out", "_softmax_backward_data", "_softmax_backward_data.out")
    ]


def test_the_2019_file_gives_the_records_of_its_parser():
    records = records_of((ATEN_2019 / YAML).read_text("utf-8"), "legacy")
    expected = (ATEN_2019 / "declarations.jsonl").read_text("utf-8").splitlines()
    for record, line in zip(records, expected, strict=True):
        # As text, because in Python 1 equals True.
        assert json.dumps(record, sort_keys=True) == json.dumps(json.loads(line), sort_keys=True)
    assert yaml.load(to_yaml(records), yaml.CSafeLoader) == records


def test_the_printed_functions_answer_the_evaluation_cases(torch_213):
    text = (torch_213 / SHAPES).read_text(encoding="utf-8")
    printed = run_as_python(script_of(text), **LOADER_NAMES)
    functions = {f"{each.schema.namespace}::{each.schema.name.text}": each.uses[0] for each in file_of(text).mappings}
    reached_by_another_name = {"aten::rsub.Scalar": "aten::rsub.Tensor", "aten::dequantize.self": "aten::dequantize"}
    for case in map(json.loads, CASES.read_text().splitlines()):
        use = functions[reached_by_another_name.get(case["op"], case["op"])]
        answer = answer_of(getattr(printed, use.name), *case["args"][: len(use.function.node.args.args)])
        shapes = "error" if isinstance(answer, str) else list(answer) if isinstance(answer, tuple) else [answer]
        assert shapes == case["shapes"], case
