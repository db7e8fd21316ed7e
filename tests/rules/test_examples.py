"""Every rule's documented examples, against our checker and against the real torchgen."""

from importlib import import_module
from pkgutil import walk_packages

import pytest

import shape_lsp
from scripts.write_rules_page import current_texts
from shape_lsp.rules.all_rules import RULES, all_checks
from shape_lsp.rules.checker import KERNEL_RULES, _stopped_early
from shape_lsp.rules.documentation import documentation_of, is_custom_cpp, is_custom_python, is_python
from shape_lsp.rules.rule import Check
from shape_lsp.workspace.formats import REGISTRY_NAME
from tests.formats.test_later_generators import LATER_RULES
from tests.formats.test_rule_examples import OWN_RULES as OTHER_FORMATS_RULES
from tests.support.checking import PYTHON, YAML, brief, findings_in
from tests.support.python_operators import IMPORTS
from tests.support.torch_sources import torchgen_verdicts

OPERATORS = "- func: halve(Tensor self) -> Tensor\n"
HELPER = "def same(self: list[int]) -> list[int]:\n    return [size for size in self]\n"
# These need more files than the operators, and are tested beside them: in tests/formats and with a checkout's C++.
ELSEWHERE = {*OTHER_FORMATS_RULES, "lazy-codegen", "executorch-schema"}
ELSEWHERE.add("registration-unknown-operator")  # In tests/formats/test_registrations.py.
ELSEWHERE |= {*LATER_RULES, "deprecated-call"}  # These need a checkout, or deprecated.yaml.
ELSEWHERE |= {"backend-kernel", "executorch-kernel"}  # In tests/formats/test_listed_kernels.py.
ELSEWHERE.update(KERNEL_RULES)  # In tests/kernels/test_checking.py.
ELSEWHERE.add("breaking-change")  # In tests/rules/test_breaking.py.
EXAMPLE_RULES = [rule for rule in RULES if rule not in ELSEWHERE]


def findings_of(rule, title):
    examples = documentation_of(RULES[rule]).examples
    text = examples[title]
    if is_custom_cpp(text):
        return findings_in(text, name="ops.cpp")
    if is_custom_python(text):
        return findings_in(IMPORTS + text, name="ops.py")
    if not is_python(text):
        return findings_in(text, release=None)
    text = text if "def " in text else HELPER + text
    beside = {YAML: examples.get("Given", OPERATORS)}
    if "Generated" in examples:
        beside[REGISTRY_NAME] = examples["Generated"]
    findings = findings_in(text, name=PYTHON, beside=beside)
    # An example of another rule may leave out the mapping, or the use of the helper.
    return [each for each in findings if each.rule == rule or each.rule != "shape-unused-function"]


@pytest.mark.parametrize("rule", EXAMPLE_RULES)
def test_the_bad_example_gives_one_finding_of_its_rule(rule):
    assert [found for _, found, _ in brief(findings_of(rule, "Bad"))] == [rule]


@pytest.mark.parametrize("rule", EXAMPLE_RULES)
def test_the_good_example_gives_none(rule):
    assert brief(findings_of(rule, "Good")) == []


def test_torchgen_refuses_exactly_the_examples_with_errors(torch_213):
    examples = {
        (rule, title): documentation_of(RULES[rule]).examples[title]
        for rule in EXAMPLE_RULES
        for title in ("Bad", "Good")
    }
    examples = {key: text for key, text in examples.items() if not (is_python(text) or is_custom_cpp(text))}
    refused = {
        key for key, verdict in zip(examples, torchgen_verdicts(torch_213, examples.values()), strict=True) if verdict
    }
    assert refused == {
        key for key, text in examples.items() if any(each.severity == "error" for each in findings_in(text))
    }


def test_every_check_reports_under_a_rule_that_is_documented_once():
    assert {(check.name, check.severity) for check in all_checks()} == {(name, RULES[name].severity) for name in RULES}
    assert sum(bool(check.documentation) for check in all_checks()) == len(RULES)


def test_every_check_is_in_a_list_that_runs():
    names = [each.name for each in walk_packages(shape_lsp.__path__, "shape_lsp.") if "rules" in each.name]
    declared = {each for name in names for each in vars(import_module(name)).values() if isinstance(each, Check)} - {
        _stopped_early
    }
    assert [check.function for check in declared - set(all_checks())] == []


def test_the_rules_page_and_the_tables_of_rules_are_current():
    for path, text in current_texts().items():
        assert path.read_text("utf-8") == text, f"{path.name}: run scripts/write_rules_page.py"
