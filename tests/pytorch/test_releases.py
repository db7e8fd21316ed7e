"""Each release's own files and generator."""

import json
import random
import shutil

from shape_lsp.model.families import NameGroup
from shape_lsp.model.release import builtin_release
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import brief, findings_in
from tests.support.mutations import mutated_files
from tests.support.torch_sources import OPERATORS, run_with_torchgen, torch_tree, torchgen_verdicts

LIST_SCHEMAS = """
import json, pathlib, torchgen.gen as gen
folder = pathlib.Path(gen.__file__).parent / "packaged/ATen/native"
parsed = gen.parse_native_yaml(str(folder / "native_functions.yaml"), str(folder / "tags.yaml"))
print(json.dumps([str(function.func) for function in parsed.native_functions]))
"""


def snapshot(path):
    return Workspace(Settings(), RULES).snapshot(path)


def name_of(version):
    return version.rpartition(".")[0]


def test_the_shipped_file_has_no_error_and_only_known_warnings(version):
    found = Checker().findings(snapshot(torch_tree(version) / OPERATORS))
    assert {(each.severity, each.rule) for each in found} <= {
        ("warning", "autogen-ignored"),
        ("hint", "empty-dispatch"),
    }


def test_a_lone_copy_is_dated_well_enough_to_pass(version, tmp_path):
    found = Checker().findings(snapshot(tmp_path / shutil.copy(torch_tree(version) / OPERATORS, tmp_path)))
    assert [each for each in brief(found) if each[0] == "error" or each[1] == "unsupported-release"] == []


def test_the_built_in_tables_equal_what_is_read_from_torchgen(version):
    assert snapshot(torch_tree(version) / OPERATORS).operators.release == builtin_release(name_of(version))


def test_the_same_operators_are_generated(version):
    file = snapshot(torch_tree(version) / OPERATORS).operators
    ours = sorted(operator.schema.text for operator in NameGroup(file.entries, file.release).operators)
    assert ours == sorted(json.loads(run_with_torchgen(torch_tree(version), "-c", LIST_SCHEMAS)))


def test_mutated_entries_get_an_error_exactly_when_torchgen_refuses_them(version):
    tree = torch_tree(version)
    texts = list(
        mutated_files(
            (tree / OPERATORS).read_text("utf-8"), random.Random(version), 1000 if version == "2.13.0" else 150
        )
    )
    verdicts = torchgen_verdicts(tree, texts)
    assert 0.1 < sum(map(bool, verdicts)) / len(texts) < 0.9
    for text, verdict in zip(texts, verdicts, strict=True):
        errors = [each for each in brief(findings_in(text, name_of(version))) if each[0] == "error"]
        assert bool(errors) == bool(verdict), f"{text}\n{verdict}\n{errors}"
