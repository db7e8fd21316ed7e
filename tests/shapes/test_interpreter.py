import ast
import copy
import random
from pathlib import Path

import pytest

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.interpreter.limits import Budget, LimitExceeded, Raised, Stop, Unsupported
from shape_lsp.formats.shape_functions.interpreter.program import Program
from shape_lsp.formats.shape_functions.script.reach import reachable_functions
from shape_lsp.text import Document
from tests.support import shape_programs
from tests.support.checking import underlined
from tests.support.shape_programs import answer_of, calls_for, function_of, functions_of_release, run_as_python
from tests.support.torch_sources import SHAPES, torch_tree


def file_of(text):
    return ShapeFile(Document(Path("_shape_functions.py"), text))


def interpreted(program, function, arguments):
    """As `answer_of`."""
    try:
        return program.call(function, copy.deepcopy(arguments), {}, Budget())
    except Raised as stop:
        return str(stop).partition(": ")[2]


def run(body, head="import math\n", steps=50_000):
    file = file_of(head + function_of("f", body))
    assert not file.problems
    return Program([file]).call(file.function_named("f"), [[2, 3, 4]], {}, Budget(steps))


def test_every_function_of_a_release_answers_as_python_does(version):
    path = torch_tree(version) / SHAPES
    file, real, chance = file_of(path.read_text(encoding="utf-8")), functions_of_release(path), random.Random(0)
    program, shapes = Program([file]), 0
    for function in reachable_functions(file):
        original = getattr(real, function.name)
        for arguments in calls_for(original, 40, chance):
            expected = answer_of(original, *arguments)
            assert interpreted(program, function, arguments) == expected, (function.name, arguments)
            shapes += isinstance(expected, list)
    assert shapes > 500


@pytest.mark.parametrize("name", shape_programs.SCHEMAS)
def test_the_wider_language_answers_as_python_does(name):
    file = file_of(shape_programs.SOURCE)
    program, original = Program([file]), getattr(run_as_python(shape_programs.SOURCE), name)
    for sizes in shape_programs.INPUTS[:: 9 if name == "very_long" else 1]:
        assert interpreted(program, file.function_named(name), [sizes]) == answer_of(original, list(sizes))


@pytest.mark.parametrize(
    "body",
    [
        "out = self\nout += [1]\nout *= 2\nreturn self",
        "for i, size in enumerate(self):\n    if i < 2:\n        self[i + 1] += size\nreturn self",
        "i = 7\nout = [i for i in self]\nreturn out + [i]",
        "first, *rest, last = 1, 2, 3, 4\nreturn [first, last] + rest",
        "self[1:] = [9]\nself.insert(0, self.pop())\nself.extend(sorted(self))\nreturn self",
        "return [0 or 5, 2 and 0, round(2.5), abs(-1), pow(2, 3), divmod(-7, 2)[0], len('%d-%s' % (10, 'a'))]",
        "sizes = {1: 2}\nsizes[3] = 4\nreturn [key + item for key, item in sizes.items()] + [sizes.get(5, 6)]",
        "return [(9223372036854775807 + 5) // 9223372036854775807]",
        "for size in self:\n    for other in self:\n        if other > size:\n            return [size, other]",
    ],
)
def test_small_programs_answer_as_python_does(body):
    assert run(body) == run_as_python("Shape = list\n" + function_of("f", body)).f([2, 3, 4])


def test_a_built_in_hides_a_function_of_the_file_as_in_torchscript():
    assert run("return [sum(self)]", head="def sum(x): return 0\n") == [9]


DOUBLED = "a = (1,)\nb = (1,)\nfor _ in range(12):\n    a = (a, a, a, a, a, a)\n    b = (b, b, b, b, b, b)\n"


@pytest.mark.parametrize(
    ("body", "word"),
    [
        ("while True:\n    pass", "steps"),
        ("for i in range(10 ** 18):\n    pass", "steps"),
        ("return list(range(10 ** 18))", "steps"),
        ("return [max(range(10 ** 30))]", "steps"),
        ("return 1.5 in range(10 ** 18)", "steps"),
        ("return [*range(10 ** 12)]", "steps"),
        ("self[:] = range(10 ** 12)", "steps"),
        ("self.extend(range(10 ** 12))", "steps"),
        ("return [1 for a in range(10 ** 9) for b in []]", "steps"),
        (DOUBLED + "return a == b", "steps"),
        (DOUBLED + "return f'{a}'", "steps"),
        (DOUBLED + "return {a: 1}", "steps"),
        (DOUBLED + "return {}[a]", "steps"),
        (DOUBLED + "return '%s' % (a,)", "steps"),
        (DOUBLED + "raise ValueError(a)", "steps"),
        ("self.append(self)\nreturn str(self)", "nested"),
        ("return f(self)", "nested"),
        ("return " + "1 + " * 600 + "1", "nested"),
        ("return self * 10 ** 12", "items"),
        ("return 10 ** 12 * 'a'", "items"),
        ("while True:\n    self += self", "items"),
        ("for size in self:\n    self.append(size)", "steps|items"),
        ("text = 'a' * 9000\nreturn text.join([text] * 9000)", "items"),
        ("return 9 ** 9 ** 9", "bits"),
        ("return pow(9, 10 ** 9)", "bits"),
        ("return 1 << 10 ** 12", "bits"),
        ("return math.factorial(10 ** 9)", "bits"),
        ("n = 3\nwhile True:\n    n *= n", "bits"),
    ],
)
def test_what_would_run_away_is_capped(body, word):
    with pytest.raises(LimitExceeded, match=word):
        run(body)


@pytest.mark.parametrize(
    "body",
    [
        "return open('made', 'w')",
        "return __import__('os')",
        "return eval('1')",
        "return self.__class__",
        "return self.__len__()",
        "return getattr(self, 'pop')",
        "return math.__loader__.load_module('os')",
        "return '{0.__class__}'.format(self)",
        "return '{:999999999}'.format(1)",
        "return '%999999999d' % 1",
        "return b'%999999999d' % 1",
        "return f'{1:999999999}'",
        "return (lambda: 1)()",
        "return sorted(self, key=f)",
        "import os",
        "try:\n    pass\nfinally:\n    pass",
    ],
)
def test_nothing_beyond_plain_data_is_reached(body):
    with pytest.raises(Unsupported):
        run(body)


def test_a_stop_leads_from_the_raising_expression_to_each_caller():
    with pytest.raises(Raised, match="IndexError") as stop:
        run("return [1 + last(self)]", head="def last(é):\n    return é[0] + é[7]\n")
    assert list(map(underlined, stop.value.traceback)) == ["é[7]", "last(self)"]


def test_any_mix_of_values_and_operations_ends_in_a_value_or_a_stop():
    values = [
        "1",
        "-2",
        "0",
        "1.5",
        "2j",
        "None",
        "True",
        "'a{}'",
        "'%s'",
        "[1]",
        "[]",
        "(1, 2)",
        "{1: 2}",
        "range(3)",
        "...",
    ]
    forms = [
        "{} + {}",
        "{} * {}",
        "{} % {}",
        "{} ** {}",
        "{} << {}",
        "{} < {}",
        "{} in {}",
        "({})[{}]",
        "({})[{}:]",
        "-({})",
    ]
    forms += [f"{name}({{}}, {{}})" for name in "round sum max zip enumerate int str dict isinstance math.log".split()]
    forms += [f"({{}}).{name}({{}})" for name in "format join pop index update sort append".split()]
    forms += ["[a for a, b in {}]", "max({}, key={})", "math.factorial({})"]
    file, chance, answered = file_of("import math\n"), random.Random(1), 0
    program = Program([file])
    for _ in range(4000):
        inner = chance.choice(forms).format(*chance.choices(values, k=2))
        code = chance.choice(forms).format(*chance.choices([*values, f"({inner})"], k=2))
        try:
            program.evaluate(file, ast.parse(code, mode="eval").body, Budget())
            answered += 1
        except Stop:
            pass
    assert answered > 200


def test_a_list_takes_a_tuple_in_place():
    assert run("out = [1]\nsame = out\nout += (2, 3)\nreturn same") == [1, 2, 3]


def test_zip_takes_strict():
    assert run("return [a + b for a, b in zip([1], [2], strict=True)]") == [3]
