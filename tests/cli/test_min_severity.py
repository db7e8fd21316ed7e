import json

import pytest
import yaml

from scripts.write_file_lists import ROOT
from tests.support.checking import YAML, shape_lsp, write_files

ERROR = "- func: f(int64_t n=1) -> Tensor\n"
WARNING = "- func: g(bool b=true) -> Tensor\n"
HINT = "# shape-lsp: ignore[legacy-type]\n- func: h(int n) -> Tensor\n"


def severities(folder, *options):
    run = shape_lsp(*options, "--output-format", "json", cwd=folder)
    return [finding["severity"] for finding in json.loads(run.stdout)]


@pytest.mark.parametrize(
    ("settings", "options", "expected"),
    [
        ("", [], ["error", "warning", "hint"]),
        ("", ["--min-severity", "warning"], ["error", "warning"]),
        ('min-severity = "error"', [], ["error"]),
        ('min-severity = "error"', ["--min-severity", "hint"], ["error", "warning", "hint"]),
        ('min-severity = "error"', ["--error-on-warning"], ["error", "warning"]),
    ],
)
def test_less_severe_findings_are_hidden(tmp_path, settings, options, expected):
    write_files(tmp_path, {YAML: ERROR + WARNING + HINT, "shape-lsp.toml": settings})
    assert severities(tmp_path, "check", *options) == expected


@pytest.mark.parametrize("value", ['"info"', "1", '["error"]'])
def test_a_wrong_value_names_the_right_ones(tmp_path, value):
    run = shape_lsp("check", cwd=write_files(tmp_path, {YAML: WARNING, "shape-lsp.toml": f"min-severity = {value}"}))
    assert run.returncode == 2
    assert 'min-severity: write "error", "warning" or "hint".' in run.stderr


def test_an_unchecked_file_does_not_pass(tmp_path):
    write_files(tmp_path, {"xla_native_functions.yaml": "backend: XLA\ncpp_namespace: x\nsupported:\n- abs\n"})
    run = shape_lsp("check", "--min-severity", "error", cwd=tmp_path)
    assert run.returncode == 2
    assert "[operators-not-found]" in run.stdout


@pytest.mark.parametrize(("options", "default"), [([], "true"), (["--extend-select", "legacy-default"], "True")])
def test_a_hidden_finding_is_fixed_only_by_name(tmp_path, options, default):
    shape_lsp("check", "--fix", "--min-severity", "error", *options, cwd=write_files(tmp_path, {YAML: WARNING}))
    assert f"b={default}" in (tmp_path / YAML).read_text()


def test_a_hook_shows_hints_only_on_request(tmp_path):
    write_files(tmp_path, {YAML: HINT})
    _, *entry = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text("utf-8"))[0]["entry"].split()
    assert severities(tmp_path, *entry) == []
    assert severities(tmp_path, *entry, "--min-severity", "hint") == ["hint"]
