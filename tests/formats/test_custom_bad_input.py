"""What holds for any C++ and Python with custom operators, however it is typed, saved or tangled."""

import ast
import json
import random

import pytest

from shape_lsp.ide.inlay_hints import inlay_hints
from shape_lsp.ide.outline import folds, outline
from shape_lsp.rules.checker import Checker
from shape_lsp.rules.fixing import fixed
from shape_lsp.text import Document, Span
from tests.ide.test_every_position import EXAMPLES, half_typed, places_at
from tests.support.checking import FOLDER, brief, findings_in, shape_lsp, workspace_of, write_files

EXAMPLE = {each.name: each.read_text("utf-8") for each in sorted((EXAMPLES / "extension").glob("*.*"))}
#: Its operators are made by macros and wrappers from other files.
WRAPPED = {
    "macros.h": """\
#define NAMESPACE paint
#define PAINT_LIBRARY(name, m) \\
  TORCH_LIBRARY(name, m)
#define BIND(name) \\
  m.impl(#name, torch::kCPU, \\
         &name##_cpu)
using Image = const at::Tensor&;
at::Tensor blur_cpu(Image image, int radius);
""",
    "ops.cpp": """\
#include "macros.h"
#define BLUR "blur(Tensor image, " \\
             "int radius=1) -> Tensor"
PAINT_LIBRARY(NAMESPACE, m) {
  m.def(BLUR);  // Two passes.
#ifdef WITH_GRAIN
  m.def(R"(grain(Tensor image,
                 double size) -> Tensor)");
#endif
  BIND(blur);
  BIND(blurr);
}
""",
    "wrappers.py": """\
import torch

library = torch.library.Library("paint", "FRAGMENT")


def register(name, function, fake):
    library.define(name + torch.library.infer_schema(function, mutates_args=()))
    library.impl(name, function, "CPU")
    library._register_fake(name, fake)
""",
    "ops.py": '''\
import torch
from wrappers import library, register

paint = torch.ops.paint
library.define("""tint(Tensor image,
                       double hue) -> Tensor""")


def soften(image: torch.Tensor, amount: float = 1.0) -> torch.Tensor:
    return amount * paint.blur(image, raduis=2)


def soften_fake(image, amount):
    return torch.empty_like(image)


register("soften", soften, soften_fake)
''',
}
each_project = pytest.mark.parametrize("files", [EXAMPLE, WRAPPED], ids=["example", "wrapped"])


def findings_of(workspace, checker):
    return [each for path in sorted(workspace.open) for each in checker.findings(workspace.snapshot(path))]


def seen(workspace, checker):
    """Without columns or offsets, which a BOM and line ends move."""
    return [
        (each.location.document.path.name, line_of(each.location), each.rule, each.message, each.fix and each.fix.title)
        for each in findings_of(workspace, checker)
    ]


def line_of(location):
    return location.document.line_of(location.span.start)


def fixed_text(files, name):
    return fixed(workspace_of(files).snapshot(FOLDER / name), Checker(), allow_unsafe=True).text


@each_project
def test_half_typed_text_stops_no_check_or_request(files):
    chance = random.Random(1)
    for name in [*files] * 8:
        text, cut = half_typed(files[name], chance)
        workspace, places = workspace_of({**files, name: text}), []
        for path in workspace.open:
            snapshot = workspace.snapshot(path)
            if not snapshot.formats:
                continue
            findings, size = Checker().findings(snapshot), len(snapshot.document.text)
            places += [each.location for each in (*findings, *outline(snapshot))]
            folds(snapshot), inlay_hints(snapshot, Span(0, size))
            for offset in range(max(cut - 9, 0), cut + 1, 3) if path.name == name else [chance.randint(0, size)]:
                places += places_at(snapshot, findings, offset)
        assert all(0 <= span.start <= span.end <= len(document.text) for document, span in places), text


@each_project
@pytest.mark.parametrize(
    "saved",
    [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), lambda text: text.removesuffix("\n")],
    ids=["BOM", "CRLF", "no last newline"],
)
def test_a_saved_file_has_the_findings_and_fixes_of_the_clean_one(files, saved):
    variant = {name: saved(text) for name, text in files.items()}
    clean = seen(workspace_of(files), Checker())
    assert len(clean) >= 5
    assert seen(workspace_of(variant), Checker()) == clean
    for name in files:
        assert fixed_text(variant, name) == saved(fixed_text(files, name))


def test_a_bom_is_no_part_of_the_first_function():
    text = 'at::Tensor f() {}\nTORCH_LIBRARY(a, m) { m.def("f() -> int", &f); }\n'
    assert brief(findings_in("\ufeff" + text, name="ops.cpp")) == [("error", "kernel-signature", "at::Tensor")]


@each_project
def test_after_any_edits_the_findings_equal_fresh_ones(files):
    chance, workspace, checker = random.Random(2), workspace_of(files), Checker()
    for _ in range(80):
        name = chance.choice([*files])
        text = chance.choice([files[name]] * 3 + [half_typed(files[name], chance)[0]] * 3 + ["", None])
        if text is None:
            workspace.open.pop(FOLDER / name, None)
        else:
            workspace.open[FOLDER / name] = Document(FOLDER / name, text)
        texts = {path.name: each.text for path, each in workspace.open.items()}
        assert seen(workspace, checker) == seen(workspace_of(texts), Checker()), texts


@each_project
def test_a_second_fix_changes_nothing_and_python_stays_valid(files):
    chance, changed = random.Random(3), 0
    for name in [*files] * 6:
        lines = files[name].splitlines(keepends=True)
        # Only a line that starts a statement at the top is dropped from Python, so that it is valid to begin with.
        del lines[chance.choice([at for at, each in enumerate(lines) if each[0] in "@\n#" or name[-2:] != "py"])]
        once = fixed_text({**files, name: "".join(lines)}, name)
        changed += once != "".join(lines)
        assert fixed_text({**files, name: once}, name) == once
        if name.endswith(".py"):
            ast.parse(once)
    assert changed > 5


CPP_MISTAKE = 'TORCH_LIBRARY_FRAGMENT(a, m) { m.def("last(Tenser x) -> ()"); }\n'
PYTHON_MISTAKE = 'torch.library.define("a::last", "(Tenser x) -> ()")\n'
CIRCLES = {
    "macros": {"ops.cpp": "#define A A B\n#define B(x) B(B(x)) A\nTORCH_LIBRARY(a, m) { A(1); m.def(B(A)); }\n"},
    "macros for blocks": {"ops.cpp": "#define ONE(n) TWO(n) TORCH_LIBRARY(n, m)\n#define TWO(n) ONE(n)\nONE(b) {}\n"},
    "includes": {
        "ops.cpp": '#include "ops.cpp"\n#include "one.h"\nTORCH_LIBRARY(ONE, m) {}\n',
        "one.h": '#include "two.h"\n#define ONE TWO\n',
        "two.h": '#include "one.h"\n#include "ops.cpp"\n#define TWO ONE\n',
    },
    "type aliases": {
        "ops.cpp": "using A = B;\nusing B = std::tuple<A, A>;\nnamespace n = n;\nvoid f(A x) { f(x); }\n"
        'TORCH_LIBRARY(a, m) { m.def("f(Tensor x) -> ()", &f); m.def("g(Tensor x) -> ()", &n::f); }\n'
    },
    "functions that take a library": {
        "ops.cpp": "void f(torch::Library& m) { g(m); }\nvoid g(torch::Library& m) { f(m); g(m); }\n"
        "TORCH_LIBRARY(a, m) { f(m); }\n"
    },
    "wrappers": {"ops.py": 'def f(n):\n    torch.library.define(n, "() -> ()")\n    f(n + "x")\nf("a::f")\n'},
    "imports": {
        "ops.py": 'from one import *\nfrom ops import name\nfrom two import lib, f\nlib.define(name)\nf("a::f")\n',
        "one.py": "from two import *\nfrom two import lib, f\n",
        "two.py": "import torch\nfrom one import lib\nimport ops\ndef f(n):\n    torch.library.define(n, ops.f(n))\n",
    },
    "annotations and classes": {
        "ops.py": 'A = list["A"]\nclass B(B):\n    x = B.x\n@torch.library.custom_op(B().x, mutates_args=())\n'
        "def f(x: A) -> A: ...\n"
    },
    "fakes": {
        "ops.py": 'torch.library.define("a::f", "(Tensor x) -> Tensor")\n@torch.library.register_fake("a::f")\n'
        "def f(x):\n    return torch.ops.a.f(f(x))\n"
    },
}


@pytest.mark.parametrize("files", CIRCLES.values(), ids=CIRCLES)
def test_what_refers_to_itself_does_not_hide_the_next_mistake(files):
    name, text = next(iter(files.items()))
    text = text + CPP_MISTAKE if name == "ops.cpp" else f"import torch\n{text}{PYTHON_MISTAKE}"
    snapshot = workspace_of({**files, name: text}).snapshot(FOLDER / name)
    findings = Checker().findings(snapshot)
    assert findings[-1].location.span.of(text) == "Tenser"
    assert "limit-exceeded" not in {each.rule for each in findings}
    for offset in range(0, len(text), 3):
        places_at(snapshot, findings, offset)


def test_loops_of_symbolic_links_change_no_finding(tmp_path):
    def check():
        run = shape_lsp("check", "--output-format", "json", ".", cwd=tmp_path)
        return run.returncode, json.loads(run.stdout), run.stderr

    includes = '#include "self.h"\n#include "here/here/macros.h"\n#include "ping/macros.h"\n'
    imports = "from ping import a\nfrom self import b\nfrom here.here.wrappers import c\na(b(c))\n"
    write_files(tmp_path, {**WRAPPED, "ops.cpp": WRAPPED["ops.cpp"] + includes, "ops.py": WRAPPED["ops.py"] + imports})
    plain = check()
    links = {"here": ".", "ping": "pong", "pong": "ping", "self.h": "self.h", "self.py": "self.py", "gone.cpp": "no"}
    try:
        for name, target in links.items():
            (tmp_path / name).symlink_to(target)
    except OSError:
        pytest.skip("this account may not make symbolic links")
    assert plain[1]
    assert check() == plain
