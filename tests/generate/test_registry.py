import ast
import json
import math
import random
import re
import shutil
import types
import typing
from pathlib import Path

import pytest

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.staleness import stale_entries
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.generate.registry.cpp import MAX_LITERAL, registry_source
from shape_lsp.generate.registry.script import print_script
from shape_lsp.text import Document
from tests.support import shape_programs
from tests.support.checking import PYTHON, YAML, dedent, shape_lsp, underlined, write_files
from tests.support.shape_programs import answer_of, calls_for, functions_of_release, run_as_python
from tests.support.torch_sources import SHAPES, torch_tree

MAPPING = '\nadd_shape_compute_mapping("aten::f(Tensor self) -> Tensor", f)\n'
#: What the loader has without an import.
LOADER_NAMES = {
    **{name: getattr(typing, name) for name in ("List", "Tuple", "Dict", "Optional", "Union", "Any")},
    "torch": types.SimpleNamespace(**vars(math), mathremainder=math.remainder),
    "inf": math.inf,
}


def file_of(text):
    return ShapeFile(Document(Path(PYTHON), text))


def registry_of(file):
    script = print_script(file)
    assert script.refusals == []
    return registry_source(script.definitions, file.mappings)


def literals_of(registry):
    """As a C++ compiler cuts them."""
    return re.findall(r'R"=====\((.*?)\)====="', registry, re.DOTALL)


def script_of(text):
    return "".join(literals_of(registry_of(file_of(text))))


def test_the_printed_functions_of_a_release_answer_as_the_originals(version):
    path = torch_tree(version) / SHAPES
    script = script_of(path.read_text(encoding="utf-8"))
    names = [function.name for function in ast.parse(script).body]
    assert len(names) == len(set(names))
    assert "view_one_unused" not in names
    originals, printed, chance = functions_of_release(path), run_as_python(script, **LOADER_NAMES), random.Random(2)
    compared = [name for name in names if hasattr(originals, name)]
    assert len(compared) > 60
    for name in compared:
        for arguments in calls_for(getattr(originals, name), 100, chance):
            assert answer_of(getattr(printed, name), *arguments) == answer_of(getattr(originals, name), *arguments)


@pytest.mark.parametrize("name", shape_programs.SCHEMAS)
def test_rewrites_keep_their_meaning_in_python(name):
    original = getattr(run_as_python(shape_programs.SOURCE), name)
    printed = getattr(run_as_python(script_of(shape_programs.SOURCE), **LOADER_NAMES), name)
    for sizes in shape_programs.INPUTS:
        answer = answer_of(printed, sizes)
        if isinstance(answer, str):  # The escapes in the script stand for bytes.
            answer = answer.encode("latin-1").decode()
        assert answer == answer_of(original, sizes)


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("return 0 < a <= 2", "return 0 < a and a <= 2"),
        ("return 0 < a.pop() < 2", "return [0 < operand_1 and operand_1 < 2 for operand_1 in [a.pop()]][0]"),
        ("return a or a and a", "return a or (a and a)"),
        ("return ~a + 1", "return (~a) + 1"),
        ("input = a; return not input", "return not (input)"),
        ("return f'{a} {{}}'", 'return "{}{}".format(a, " {}")'),
        ("return math.ceil(a)", "return torch.ceil(a)"),
        ("raise ValueError('x') from None", 'raise AssertionError("x")'),
        ("a //= 1 + 1", "a = a // (1 + 1)"),
        ("ops = ops_1 = a; return ops", "return ops_2"),
        ("b: list[int | None] | float = a", "b: Union[List[Optional[int]], float] = a"),
        ("return torch.jit.annotate(list[int], [])", "return annotate(List[int], [])"),
    ],
)
def test_spelling(written, printed):
    assert script_of(f"def f(a: int):\n    {written}{MAPPING}").splitlines()[-1] == "  " + printed


@pytest.mark.parametrize(
    ("text", "culprit"),
    [
        ("def f(a: int):\n    return f'{a:3}'", "f'{a:3}'"),
        ("def f(a: int):\n    return math.prod(a)", "math.prod"),
        ("def f(a: int):\n    return [b for b in a if b]", "[b for b in a if b]"),
        ("def f(a: int):\n    return 9223372036854775808", "9223372036854775808"),
        ("def f(a: int):\n    return {a}", "{a}"),
        ("def f(a: int):\n    import os", "import os"),
        ("SIZE = 1\ndef f(a: int):\n    return SIZE", "SIZE"),
        ("from other import g\ndef f(a: int):\n    return g(a)", "g"),
        ("def f(a):\n    return a", "a"),
        ("def f(a: set[int]):\n    return a", "set[int]"),
        ("def f(*a: int):\n    return a", "a: int"),
        ("@cache\ndef f(a: int):\n    return a", "cache"),
        ("T = list[T]\ndef f(a: T):\n    return a", "f"),
        ("def f(a: int):\n    return " + "a + " * 600 + "a", "f"),
        ("from other import f", "f"),
        ("def f(a: int):\n    return a" + MAPPING + "def f(a: int):\n    return 1", "f"),
        (
            "def f(a: int):\n    return a\nfor s in 'ab':\n    add_shape_compute_mapping(s, f)",
            "add_shape_compute_mapping(s, f)",
        ),
    ],
)
def test_what_cannot_be_printed_is_refused_in_its_place(text, culprit):
    assert [underlined(each.location) for each in print_script(file_of(text + MAPPING)).refusals] == [culprit]


def test_literals_are_short_and_hold_the_whole_script():
    file = file_of(shape_programs.SOURCE)
    literals = literals_of(registry_of(file))
    assert max(len(each.encode()) for each in literals) <= MAX_LITERAL
    assert "".join(literals) == "".join("\n" + each for each in print_script(file).definitions)


def test_a_schema_stays_inside_its_row():
    schema = 'aten::f(Tensor self, str mode="\\\\", str end=\'"}, {"é??/\', str long="' + "x" * 20_000 + '") -> Tensor'
    file = file_of(f"def f(a: int):\n    return a\nadd_shape_compute_mapping({schema!r}, f)")
    registry = registry_of(file)
    table = TableFile(Document(Path("registry.cpp"), registry))
    assert [[use.name for use in row.uses] for row in table.mappings] == [["f"]]
    assert stale_entries(file, table) == []
    assert registry.isascii() and "??" not in registry and "x" * 2000 not in registry


OPERATORS = "- func: halve(Tensor self) -> Tensor\n- func: peaks(Tensor self) -> Tensor\n"
FUNCTIONS = dedent("""
    def halve(self: list[int]):
        return [self[0] // 2]

    def none(self: list[int]):
        return [0]

    add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", halve)
    add_bounded_compute_mapping("aten::peaks(Tensor self) -> Tensor", none, halve)
""")
REGISTRY = "serialized_shape_function_registry.cpp"


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path, {YAML: OPERATORS, PYTHON: FUNCTIONS})


def generate(*arguments, cwd):
    return shape_lsp("generate", *arguments, cwd=cwd)


def test_the_command_prints_or_writes_and_leaves_an_unchanged_file(folder):
    printed = generate("registry", cwd=folder).stdout
    assert '{"aten::halve(Tensor self) -> Tensor", "halve"},' in printed
    assert '{"aten::peaks(Tensor self) -> Tensor", {"none", "halve"}},' in printed
    assert generate("registry", "-o", REGISTRY, cwd=folder).stdout == ""
    assert (folder / REGISTRY).read_text() == printed
    before = (folder / REGISTRY).stat()
    write_files(folder, {PYTHON: ("\ufeff" + FUNCTIONS.rstrip().replace("\n", "\r\n")).encode()})
    assert generate("registry", "-o", REGISTRY, cwd=folder).returncode == 0
    assert ((folder / REGISTRY).stat().st_ino, (folder / REGISTRY).stat().st_mtime_ns) == (
        before.st_ino,
        before.st_mtime_ns,
    )


@pytest.mark.parametrize(
    ("kind", "name", "old", "new", "place"),
    [
        ("registry", PYTHON, "aten::halve", "halve", f"{PYTHON}:7:"),
        ("registry", PYTHON, "[0]\n", "[9223372036854775808]\n", f"{PYTHON}:5:"),
        ("declarations", YAML, "peaks(Tensor", "peaks(Tensr", f"{YAML}:2:"),
    ],
)
def test_errors_go_to_standard_error_and_nothing_is_written(folder, kind, name, old, new, place):
    write_files(folder, {name: (folder / name).read_text().replace(old, new), "out": "kept"})
    run = generate(kind, "-o", "out", cwd=folder)
    assert (run.returncode, run.stdout, (folder / "out").read_text()) == (1, "", "kept")
    assert place in run.stderr


@pytest.mark.parametrize(("kind", "name"), [("registry", PYTHON), ("registry", YAML), ("declarations", YAML)])
def test_a_source_is_never_overwritten(folder, kind, name):
    before = (folder / name).read_text()
    assert generate(kind, "-o", name, cwd=folder).returncode == 2
    assert (folder / name).read_text() == before


def test_check_compares_the_tables_and_not_the_functions(folder):
    assert "found no " + REGISTRY in generate("registry", "--check", cwd=folder).stderr
    generate("registry", "-o", REGISTRY, cwd=folder)
    write_files(folder, {PYTHON: FUNCTIONS.replace("// 2", "// 3")})
    assert generate("registry", "--check", cwd=folder).returncode == 0
    write_files(folder, {PYTHON: FUNCTIONS.replace('Tensor", halve)', 'Tensor", none)')})
    shutil.move(folder / REGISTRY, folder / "other.cpp")
    before = (folder / "other.cpp").read_text()
    run = generate("registry", "--check", "-o", "other.cpp", cwd=folder)
    assert (run.returncode, run.stdout) == (1, f"{PYTHON}:7: The registry maps `halve` to `halve`, not to `none`.\n")
    assert (folder / "other.cpp").read_text() == before


def test_declarations_read_no_shape_file(folder):
    write_files(folder, {PYTHON: b"\xff"})
    run = generate("declarations", "--output-format", "json", cwd=folder)
    assert [record["name"] for record in json.loads(run.stdout)] == ["halve", "peaks"]
    assert generate("declarations", cwd=folder).stdout.startswith("- name: halve\n")
