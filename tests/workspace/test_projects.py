import pytest

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.workspace.search import find_files
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import PYTHON, YAML, brief, write_files
from tests.support.torch_sources import OPERATORS, SHAPES

CHECKOUT = f"aten/src/ATen/native/{YAML}"
ENTRY = "- func: f(Tensor self) -> Tensor\n"


def snapshot(path, **settings):
    return Workspace(Settings(**settings), RULES).snapshot(path)


@pytest.mark.parametrize(("operators", "shapes"), [(CHECKOUT, SHAPES), (OPERATORS, SHAPES), (YAML, PYTHON)])
def test_related_files_find_each_other(tmp_path, operators, shapes):
    write_files(tmp_path, {operators: ENTRY, shapes: ""})
    assert snapshot(tmp_path / shapes).operators.document.path == tmp_path / operators
    assert [each.document.path for each in snapshot(tmp_path / operators).project.files_of(ShapeFile)] == [
        tmp_path / shapes
    ]


def test_projects_do_not_mix(tmp_path):
    write_files(
        tmp_path, {CHECKOUT: ENTRY, SHAPES: "", f"test/{YAML}": ENTRY, "vendor/.git": "", f"vendor/{PYTHON}": ""}
    )
    assert snapshot(tmp_path / "test" / YAML).project.files_of(ShapeFile) == []
    assert snapshot(tmp_path / "vendor" / PYTHON).operators is None
    assert snapshot(tmp_path / "vendor" / PYTHON, root=tmp_path).operators.document.path == tmp_path / CHECKOUT


def test_a_fork_brings_its_own_vocabulary(tmp_path):
    model = """
        raise SystemExit("this file is never run")
        class BaseTy(Enum):
            Tensor = auto()
            Qubit = auto()
        dispatch_keys = [
            DispatchKey.QPU,
            DispatchKey.CompositeImplicitAutogradNestedTensor,
        ]
        def from_yaml(e):
            return e.pop("func"), e.pop("dispatch", None), e.pop("tags", []), e.pop("shots", 1)
    """
    entry = "- func: f(Qubit q) -> Tensor\n  dispatch: {QPU: k}\n  tags: noisy\n  shots: 3\n"
    tags = "- tag: noisy\n  desc: Gives other results each time.\n"
    write_files(
        tmp_path,
        {
            CHECKOUT: entry,
            "torchgen/model.py": model,
            "version.txt": "3.1.0a0\n",
            "aten/src/ATen/native/tags.yaml": tags,
        },
    )
    assert brief(Checker().findings(snapshot(tmp_path / CHECKOUT))) == []
    built_in = Checker().findings(snapshot(tmp_path / CHECKOUT, torch_version="2.13"))
    assert [word for _, _, word in brief(built_in)] == ["Qubit", "QPU", "noisy", "shots"]


@pytest.mark.parametrize(
    ("line", "copies", "release"),
    [
        ("- func: fN(Tensor self, Dimname dim) -> Tensor\n", 1, "2.14"),
        ("- func: fN(Tensor self, Dimname dim) -> Tensor\n", 5, "2.12"),
        ("- func: fN(Tensor self) -> void\n", 1, "2.14"),
        ("- func: fN(Tensor self) -> void\n", 5, "legacy"),
        ("- func: fN(Tensor self) -> Tensor\n  tags: view_copy, generated\n", 5, "1.13"),
    ],
)
def test_one_odd_entry_does_not_date_a_lone_file(tmp_path, line, copies, release):
    write_files(tmp_path, {YAML: ENTRY + "".join(line.replace("N", str(number)) for number in range(copies))})
    assert snapshot(tmp_path / YAML).operators.release.name == release


def test_a_tree_from_between_2019_and_1_13_gets_one_message(tmp_path):
    write_files(tmp_path, {CHECKOUT: ENTRY + "  use_c10_dispatcher: full\n", "version.txt": "1.8.0a0\n"})
    assert [each.rule for each in Checker().findings(snapshot(tmp_path / CHECKOUT))] == ["unsupported-release"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "xla_native_functions.yaml",
            "backend: XLA\ncpp_namespace: x\nsupported:\n  - add\nnon_native:\n  - func: f() -> Tensor\n",
        ),
        (YAML, "- op: add.out\n  kernels:\n    - arg_meta: null\n      kernel_name: k\n"),
        ("my_ops.yaml", "- func: my::f.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n  dispatch: {CPU: k}\n"),
    ],
)
def test_backend_and_executorch_files_get_no_false_errors(tmp_path, name, text):
    found = snapshot(write_files(tmp_path, {name: text}) / name)
    assert [each.title for each in found.formats] in (["Backends"], ["ExecuTorch"])
    assert [each for each in Checker().findings(found) if each.severity == "error"] == []


def test_a_search_skips_submodules_environments_and_ignored_files(tmp_path):
    skipped = ["build", "third_party/a", "third_party/b", "env", ".hidden", "src/generated"]
    write_files(tmp_path, {f"{folder}/{YAML}": "" for folder in [*skipped, "src"]})
    marks = {
        ".git/HEAD": "",
        ".gitignore": "/build\n",
        "src/.gitignore": "gen*/\n",
        "third_party/b/.git": "",
        "env/pyvenv.cfg": "",
    }
    write_files(tmp_path, {**marks, ".gitmodules": '[submodule "a"]\n\tpath = third_party/a\n'})
    assert find_files(tmp_path) == [tmp_path / "src" / YAML]
    assert find_files(tmp_path / "build") == [tmp_path / "build" / YAML]
