"""Python bindings, views and the AOTInductor shim, compared with the real generators."""

import shutil
from random import Random

import pytest

from shape_lsp.model.generator_tables import SOURCES, builtin_tables, read_tables
from shape_lsp.model.release import nearest_release
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.rules.documentation import documentation_of
from shape_lsp.text import Document
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.formats.support import verdicts
from tests.support.checking import FOLDER, brief, described, findings_in, workspace_of
from tests.support.mutations import mutated_files
from tests.support.torch_sources import OPERATORS, run_with_torchgen, torch_tree

NATIVE, DERIVATIVES = "aten/src/ATen/native/native_functions.yaml", "tools/autograd/derivatives.yaml"
FALLBACK_OPS, HEADER = "torchgen/aoti/fallback_ops.py", "torch/csrc/inductor/aoti_torch/generated/c_shim_cpu.h"
LATER_RULES = sorted(
    name
    for name, check in RULES.items()
    if check.function.__module__.endswith((".rules.bindings", ".view_tracking", ".aoti_shim"))
)
SHIM = {
    FALLBACK_OPS: 'inductor_fallback_ops = {"aten.halve.default"}\n',
    HEADER: "AOTITorchError aoti_torch_cpu_halve(AtenTensorHandle self, AtenTensorHandle* ret0);\n",
}
OPTIONS = "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None"
TYPES = """int int? int[] int[2] int[]? SymInt SymInt? SymInt[] float float? float[] float[]? bool bool? bool[2] str str?
    str[] Scalar Scalar? Scalar[] Tensor Tensor? Tensor[] Tensor?[] ScalarType ScalarType[] Layout? Device DeviceIndex
    MemoryFormat? Storage Stream QScheme SymBool DimVector Generator Generator? int[][] int?[]""".split()
RESULTS = [
    *("()", "int", "SymInt", "float", "bool", "str", "Scalar", "Layout", "Tensor?", "Tensor[]", "int[]"),
    *("(Tensor, int)", "(float, int)", "(Tensor, Tensor)", "(Tensor a, Tensor)", "(Tensor, Tensor[])"),
]


def in_checkout(text, beside=None, release="2.13"):
    return findings_in(text, release, NATIVE, beside)


def has_error(findings):
    return any(each.severity == "error" for each in findings)


@pytest.mark.parametrize("rule", LATER_RULES)
def test_the_bad_example_gives_one_finding_but_only_in_a_checkout(rule):
    examples, beside = documentation_of(RULES[rule]).examples, SHIM if "aoti" in rule else None
    assert [each[:2] for each in brief(in_checkout(examples["Bad"], beside, "2.4"))] == [(RULES[rule].severity, rule)]
    assert brief(in_checkout(examples["Good"], beside, "2.4")) == []
    assert brief(findings_in(examples["Bad"])) == []


def random_operators(random):
    def rarely(usual, *others):
        return random.choice(others) if random.random() < 0.25 else usual

    name, text = rarely("gain", "new_gain", "gain_like", "gain_backward", "range_gain"), ""
    for overload in random.sample(["a", "b"], random.choice([1, 1, 2])):
        first = rarely("Tensor self", "Tensor input", "int n")
        second = rarely("float x=1", "float x=1.0", "int[2] x=1", "bool requires_grad", *(f"{t} x" for t in TYPES))
        result, options = rarely("Tensor", *RESULTS), rarely("", f", *, {OPTIONS}")
        keys = ("python_module: nn", "python_module: other", "category_override: factory", "category_override: dummy")
        key = rarely("variants: function", "variants: method", "variants: function, method", *keys)
        text += f"- func: {name}.{overload}({first}, {second}{options}) -> {result}\n  {key}\n"
        if result == "Tensor" and random.random() < 0.5:
            out = f"Tensor(a!) {rarely('out', 'result')}"
            text += f"- func: {name}.{overload}_out({first}, {second}, *, {out}) -> Tensor(a!)\n"
            text += f"  {rarely(key, *keys)}\n"
    return text


def compare(tree, generator, texts, release="2.13"):
    texts = [text for text in dict.fromkeys(texts) if not has_error(findings_in(text, release))]
    refusals = verdicts(tree, generator, [(text, "[]") for text in texts])
    assert len(texts) / 5 < sum(map(bool, refusals)) < len(texts)
    ours = [has_error(in_checkout(text, release=release)) for text in texts]
    differing = [f"{text}{why}" for text, why, error in zip(texts, refusals, ours, strict=True) if bool(why) != error]
    assert not differing, "\n\n".join(differing)


def test_the_generator_of_bindings_refuses_exactly_what_has_an_error(version):
    if nearest_release(version).name in ("1.13", "2.0"):
        pytest.skip("This wheel has no autograd generators.")
    random = Random(version)
    texts = [random_operators(random) for _ in range(200)]
    texts += [f"- func: gain(Tensor self, {each} x) -> Tensor\n" for each in TYPES]
    texts += [f"- func: gain(Tensor self) -> {each}\n" for each in RESULTS]
    compare(torch_tree(version), "bindings", texts, nearest_release(version).name)


def view(name, arguments="Tensor(a) self"):
    return f"""\
- func: {name}.wide({arguments}) -> Tensor(a)
  dispatch:
    CPU: wide
- func: {name}_copy.wide({arguments.replace("(a)", "")}) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: wide_copy
  tags: view_copy
  autogen: {name}_copy.wide_out
"""


def test_the_generator_of_views_refuses_exactly_the_arguments_that_have_an_error(torch_213):
    # Python would refuse the others first.
    types = [each for each in TYPES if not in_checkout(f"- func: gain(Tensor self, {each} x) -> Tensor\n")]
    compare(torch_213, "views", [view("unfold", f"Tensor(a) self, {each} x") for each in types])


@pytest.mark.parametrize(
    ("lines", "rules"),
    [
        ("self: grads[0]", ["unsupported-view"]),
        ("self: grad", []),
        ("self: grads[0]\n  output_differentiability: [True, False]", []),
    ],
)
def test_a_derivative_decides_how_many_results_of_a_view_count(lines, rules):
    operators = documentation_of(RULES["unsupported-view"]).examples["Bad"]
    beside = {DERIVATIVES: f"- name: chunk.pair(Tensor self) -> (Tensor, Tensor)\n  {lines}\n"}
    assert [each.rule for each in in_checkout(operators, beside)] == rules


@pytest.mark.parametrize("type_", ["Storage?", "Stream?", "Tensor[]?", "Scalar[]?"])
def test_an_argument_whose_binding_would_not_compile(type_):
    findings = in_checkout(f"- func: gain(Tensor self, {type_} x) -> Tensor\n")
    assert brief(findings) == [("error", "python-argument", type_)]


def test_a_module_unlike_any_gets_no_binding():
    findings = in_checkout("- func: gain(Tensor self) -> Tensor\n  python_module: quantum\n")
    assert brief(findings) == [("warning", "unknown-python-module", "quantum")]


@pytest.mark.parametrize(
    ("text", "place", "source"),
    [
        ("- func: range_norm(Tensor self) -> Tensor\n", "gen_python_functions", '_SKIP_PYTHON_BINDINGS = ["range"]'),
        ("- func: tally(Tensor self) -> SymInt\n", "gen_python_functions", '_SKIP_PYTHON_BINDINGS = ["tal+y"]'),
        (view("glimpse"), "gen_inplace_or_view_type", 'VIEW_FUNCTIONS = {"glimpse": "self"}'),
    ],
)
def test_a_checkouts_own_tables_count_as_soon_as_they_are_edited(text, place, source):
    workspace, checker = workspace_of({NATIVE: text}, "2.13"), Checker()
    assert len(checker.findings(workspace.snapshot(FOLDER / NATIVE))) == 1
    path = FOLDER / f"tools/autograd/{place}.py"
    workspace.open[path] = Document(path, source)
    assert checker.findings(workspace.snapshot(FOLDER / NATIVE)) == []


def test_the_builtin_tables_are_the_wheels(version):
    tables, read = builtin_tables(nearest_release(version)), {}
    for place in SOURCES:
        if (path := torch_tree(version) / place.replace("tools/", "torchgen/packaged/")).exists():
            read |= read_tables(place, path.read_text("utf-8"))
    assert "results" in read
    assert read == {field: getattr(tables, field) for field in read}


def test_pytorchs_own_operators_get_no_finding(version):
    text = (torch_tree(version) / OPERATORS).read_text("utf-8")
    findings = in_checkout(text, release=nearest_release(version).name)
    assert [each for each in brief(findings) if each[1] in (*LATER_RULES, "unknown-python-module")] == []


def test_the_findings_after_an_edit_are_those_of_a_fresh_check(torch_213):
    random = Random(0)
    texts = [random_operators(random) for _ in range(100)]
    texts += mutated_files((torch_213 / OPERATORS).read_text("utf-8"), random, 100)
    workspace, checker = workspace_of(SHIM, "2.13"), Checker()
    for before, text in zip(["", *texts], texts, strict=False):
        workspace.open[FOLDER / NATIVE] = Document(FOLDER / NATIVE, text + before.replace("gain", "boost"))
        snapshot = workspace.snapshot(FOLDER / NATIVE)
        assert described(checker.findings(snapshot)) == described(Checker(shortcuts=False).findings(snapshot))


WRITE_HEADER = """
import sys
from torchgen import gen, gen_aoti_c_shim as shim, model, utils
parsed = gen.parse_native_yaml(sys.argv[1] + "/native_functions.yaml", sys.argv[1] + "/tags.yaml")
groups = gen.get_grouped_native_functions(parsed.native_functions)
groups = [each for each in groups if isinstance(each, model.NativeFunctionsGroup)]
keys = {model.DispatchKey.CPU, model.DispatchKey.CUDA, None}
files = utils.FileManager(sys.argv[2], sys.argv[2], False)
shim.gen_aoti_c_shim_files(files, keys, parsed.native_functions, parsed.backend_indices, groups, "", False, True)
"""


def test_the_headers_that_the_generator_writes_fit_until_an_operator_changes(torch_213, tmp_path):
    native = tmp_path / NATIVE
    shutil.copytree((torch_213 / OPERATORS).parent, native.parent)
    shutil.copytree((torch_213 / FALLBACK_OPS).parent, (tmp_path / FALLBACK_OPS).parent)
    run_with_torchgen(torch_213, "-c", WRITE_HEADER, native.parent, (tmp_path / HEADER).parent)
    workspace, checker, text = Workspace(Settings(torch_version="2.13"), RULES), Checker(), native.read_text("utf-8")

    def stale(old, new):
        workspace.open[native] = Document(native, text.replace(old, new))
        return [each[2] for each in brief(checker.findings(workspace.snapshot(native))) if each[1] == "stale-aoti-shim"]

    assert stale("", "") == []
    assert stale("bool sorted=True", "bool sorted=True, int more=0") == ["int more=0"]
    assert stale("bool largest=True", "bool largest=False") == []
    assert stale("func: topk(", "func: topk.renamed(") == ["topk.values"]
