import inspect
import json
import random

import pytest

from shape_lsp.cli.main import main
from shape_lsp.cli.project import open_project
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.interpreter.arguments import WrongCall, bind
from shape_lsp.formats.shape_functions.interpreter.limits import Raised
from shape_lsp.formats.shape_functions.interpreter.program import Program
from shape_lsp.formats.shape_functions.interpreter.results import shapes_from
from shape_lsp.formats.shape_functions.matching import reached_operator, runtime_type
from shape_lsp.ide.runnable import runnables_named
from shape_lsp.rules.all_rules import RULES
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import PYTHON, YAML, shape_lsp, write_files
from tests.support.shape_programs import answer_of, functions_of_release, sample
from tests.support.torch_sources import SHAPES

FILES = {
    YAML: """
        - func: pool(Tensor self, int[2] size, int[2] stride=1, *, int reduction=Mean) -> Tensor
        - func: pool.by(Tensor self, float factor) -> Tensor
        - func: pool.like(Tensor self, Tensor other, Tensor third) -> Tensor
        - func: halves(Tensor self) -> (Tensor, Tensor)
        - func: clip(Tensor self) -> Tensor
        - func: clip_(Tensor(a!) self) -> Tensor(a!)
        - func: peaks(Tensor self) -> Tensor
        - func: glow(Tensor self) -> Tensor
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
        - func: spin(Tensor self, int mode) -> Tensor
        - func: bare(Tensor self) -> Tensor
    """,
    PYTHON: """
        def unary(self: list[int]):
            return [size for size in self]

        def checked(size: int):
            if size < 0:
                raise AssertionError(f"{size} is negative\\x1b")
            return size

        def pool(self: list[int], size: list[int], stride: list[int], *, reduction: int):
            return [checked(self[0] - size[0]) // stride[0], self[1] - size[1], reduction]

        def scaled(self: list[int], factor: float):
            return [int(self[0] * factor)]

        def halves(self: list[int]):
            return [self[0] // 2], [self[0] - self[0] // 2]

        def emptied(self: list[int]):
            self[0] = 0
            return self

        def spin(self: list[int], mode: int):
            while mode == 0:
                pass
            if mode == 1:
                return open("made", "w")
            return 1.5

        add_shape_compute_mapping("aten::pool(Tensor self, int[] size, int[] stride=[9, 9], *, int reduction=0) -> Tensor", pool)
        add_shape_compute_mapping("aten::pool.misnamed(Tensor self, float factor) -> Tensor", scaled)
        add_shape_compute_mapping("aten::halves(Tensor self) -> (Tensor, Tensor)", halves)
        add_shape_compute_mapping("aten::clip(Tensor self) -> Tensor", unary)
        add_shape_compute_mapping("aten::spin(Tensor self, int mode) -> Tensor", spin)
        add_shape_compute_mapping("prim::stretch.x(Tensor a, float by=2.0) -> Tensor", scaled)
        add_shape_compute_mapping("bare(Tensor self) -> Tensor", unary)
        add_bounded_compute_mapping("aten::peaks(Tensor self) -> Tensor", emptied, unary)
    """,
}


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write_files(tmp_path, FILES))

    def run(line):
        return main(["eval", *line.split()]), *capsys.readouterr()

    return run


def test_the_command_runs_a_real_function(torch_213):
    run = shape_lsp("eval", "conv2d", "[1,3,224,224]", "[64,3,7,7]", "stride=2", "padding=3", "--root", torch_213)
    assert (run.returncode, run.stdout, run.stderr) == (0, "[1, 64, 112, 112]\n", "")


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("pool [9,9] 1", "[8, 8, 1]"),
        ("aten::pool (9,9) [1,2] 2 -5", "[4, 7, -5]"),
        ("pool reduction=2 size=1 self=[9,9]", "[8, 8, 2]"),
        ("pool.by [4] 2", "[8]"),
        ("pool [4] factor=0.5", "[2]"),
        ("halves [5]", "[2], [3]"),
        ("clip_ [5]", "[5]"),
        ("bare [5]", "[5]"),
        ("prim::stretch [5]", "[10]"),
        ("peaks [5]", "at least [0]\nat most [5]"),
        ("halves [5] --output-format json", '{"shapes": [[2], [3]]}'),
        ("peaks [5] --output-format json", '{"lower_bounds": [[0]], "upper_bounds": [[5]]}'),
    ],
)
def test_answers(evaluate, line, printed):
    assert evaluate(line) == (0, printed + "\n", "")


def test_a_table_in_cpp_leads_to_the_python_function(evaluate, tmp_path):
    assert "C++ tables" in evaluate("glow [2]")[2]
    table = 'static const OperatorMap<std::string> set{ {"aten::glow(Tensor self) -> Tensor", "unary"}, };'
    write_files(tmp_path, {"symbolic_shape_registry_util.cpp": table})
    assert evaluate("glow [2]") == evaluate("glow_ [2]") == (0, "[2]\n", "")


def test_a_raise_shows_its_line_and_the_callers(evaluate):
    status, out, err = evaluate("pool [1,1] 2")
    assert (status, out) == (1, "")
    assert err.splitlines() == [
        "shape-lsp: error: AssertionError: -1 is negative\ufffd",
        "  `size < 0` is true: -1 against 0",
        f"  at {PYTHON}:6",
        '    raise AssertionError(f"{size} is negative\\x1b")',
        f"  called from {PYTHON}:10",
        "    return [checked(self[0] - size[0]) // stride[0], self[1] - size[1], reduction]",
    ]


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("pool [1,1] 2", "AssertionError: -1 is negative"),
        ("pool [1] 1", "IndexError"),
        ("spin [1] 0", "Stopped after 1,000,000 steps"),
        ("spin [1] 2", "`spin` returned `1.5`"),
    ],
)
def test_no_answer_is_an_error_in_json(evaluate, line, start):
    status, out, _ = evaluate(line + " --output-format json")
    assert status == 1
    assert json.loads(out)["error"].startswith(start)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("spin [1]", "`mode` is missing"),
        ("spin [1] 1 2", "3 arguments are too many"),
        ("spin [1] 1 mode=2", "`mode` is given twice"),
        ("spin [1] mode=1 mode=2", "`mode` is given twice"),
        ("spin [1] mod=2", "no argument `mod`"),
        ("spin mode=2 [1]", "follows a named argument"),
        ("spin 3 1", "list of its sizes"),
        ("spin None 1", "list of its sizes"),
        ("spin [1] 1.5", "takes an integer"),
        ("spin [1] 9223372036854775808", "64 bits"),
        ("spin [1 1", "not a Python literal"),
        ("spin __import__('os') 1", "not a Python literal"),
        ("spin " + "[" * 5000, "not a Python literal"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_call_shows_the_schema(evaluate, line, complaint):
    status, out, err = evaluate(line)
    assert (status, out) == (2, "")
    assert complaint in err
    assert err.endswith("  aten::spin(Tensor self, int mode) -> Tensor\n")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("pol [1]", "Did you mean `pool`?"),
        ("stretch [1]", "Did you mean `prim::stretch`?"),
        ("pool.like [1] [1] [1]", "has no shape function. These have one: `pool`, `pool.by`."),
        ("pool.misnamed [1] 1.0", "there is no operator"),
        ("::", "there is no operator"),
        ("spin [1] 1", "`open` is neither"),
    ],
)
def test_what_cannot_be_run(evaluate, tmp_path, line, complaint):
    status, out, err = evaluate(line)
    assert (status, out) == (2, "")
    assert complaint in err
    assert not (tmp_path / "made").exists()


def test_a_broken_file_is_named_with_its_line(evaluate, tmp_path):
    write_files(tmp_path, {PYTHON: "\n# comment\ndef (\n"})
    assert f"{PYTHON}:2: This is not valid Python" in evaluate("clip [1]")[2]


def annotation_of(argument):
    """The Python type of the values that a schema's argument takes."""
    plain = {"Tensor": list[int], "int": int, "float": float, "bool": bool, "Scalar": int | float}
    annotation = plain.get(runtime_type(argument.type).rstrip("[]?"), type(None))
    for suffix in argument.type.suffixes:
        annotation = annotation | None if suffix == "?" and annotation is not type(None) else annotation
        annotation = annotation if suffix == "?" else list[annotation]
    return annotation


def test_every_mapped_operator_answers_as_its_python_function(torch_213):
    snapshot = open_project(Workspace(Settings(root=torch_213), RULES))
    program, real, chance = (
        Program(snapshot.project.files_of(ShapeFile)),
        functions_of_release(torch_213 / SHAPES),
        random.Random(4),
    )
    for mapping in snapshot.project.files_of(ShapeFile)[0].mappings:
        schema = (reached_operator(mapping.schema, snapshot.operators) or mapping).schema
        runnable = runnables_named(snapshot, f"{mapping.schema.namespace}::{schema.name.text}")[0]
        assert [function.name for function in runnable.functions()] == [use.name for use in mapping.uses]
        for function in runnable.functions() * 25:
            arguments = [sample(annotation_of(each), chance) for each in schema.arguments]
            original = getattr(real, function.name)
            expected = answer_of(original, *arguments[: len(inspect.signature(original).parameters)])
            try:
                shapes = shapes_from(program, function, schema, bind(schema, arguments, {}))
            except Raised:
                assert isinstance(expected, str), (schema.text, arguments)
            else:
                assert shapes == (list(expected) if len(schema.returns) > 1 else [expected]), (schema.text, arguments)


def test_every_default_of_a_release_can_be_read(torch_213):
    snapshot = open_project(Workspace(Settings(root=torch_213), RULES))
    chance, unread = random.Random(5), []
    for schema in (entry.schema for entry in snapshot.operators.entries):
        required = [each for each in schema.arguments if each.default is None]
        given = {each.name: "" if each.type.text == "str" else sample(annotation_of(each), chance) for each in required}
        try:
            bind(schema, [], given)
        except WrongCall as error:
            if not any(str(error).startswith(f"`{name}`") for name in given):
                unread.append((schema.name.text, str(error)))
    assert unread == []
