"""What a Python module is found to define, register and call."""

import ast
import random

import pytest

from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.function_files import registered_elsewhere
from shape_lsp.formats.python_operators.modules import Module
from shape_lsp.model.symbols import OperatorId
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.text import Document
from shape_lsp.workspace.custom_files import all_paths
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import FOLDER, brief, dedent, findings_in, underlined, workspace_of, write_files

HEAD = (
    'import functools, torch\nlib = torch.library.Library("ns", "DEF")\ndef f(x: torch.Tensor) -> torch.Tensor: ...\n'
)
REST = "(Tensor x) -> Tensor"
WRAPPERS = """
    from torch.library import Library, infer_schema

    shared = Library("ns", "FRAGMENT")

    def add(name, function, fake=None, lib=None):
        from .platform import key
        chosen = lib or shared
        chosen.define(name + infer_schema(function, mutates_args=[]))
        chosen.impl(name, function, dispatch_key=key())
        if fake is not None:
            chosen._register_fake(name, fake)

    def unrelated(x):
        return x
"""
USER = """
    from torch import Tensor
    from pkg import add
    from .kernels import fake

    def halve(x: Tensor) -> Tensor: ...

    add("halve", halve, fake=fake)
"""
PACKAGE = {
    "pkg/__init__.py": "from .wrappers import add\nfrom . import user\n",
    "pkg/wrappers.py": WRAPPERS,
    "pkg/user.py": USER,
    "pkg/kernels.py": "import torch\ndef fake(x):\n    return torch.empty_like(x)\n",
    "pkg/other.py": "import torch\nfrom .wrappers import unrelated\ndef g(x):\n    return unrelated(x)\n",
}


def read(text):
    return workspace_of({"ops.py": HEAD + text}, "2.13").snapshot(FOLDER / "ops.py").file(PythonFile)


@pytest.mark.parametrize(
    "text",
    [
        'N = "z"\nN = "a"\nlib.define(N + S)\nN = "b"\nlib.define(f"{N}{S}")',
        'lib.define("{}{rest}".format("a", rest=S))\nlib.define("%s%s" % ("b", S))',
        'for n in "a b".split():\n    lib.define("".join([n, S]))',
        'for n, s in {"a": S, "b": S}.items():\n    lib.define(n + s)',
        '[lib.define(n + S) for n in ("a", "b", "c") if n != "c"]',
        'for n in ["a", "b", "c"]:\n    if n == "c":\n        continue\n    lib.define(n + S)',
        'd = functools.partial(torch.library.define, schema=S)\nd("ns::a")\nd("ns::b")',
        'try:\n    from torch.library import define\nexcept ImportError:\n    define = None\ndefine("ns::a", S)\ndefine("ns::b", S)',
        "if old():\n    def op(*a, **k): return lambda g: g\nelse:\n    op = torch.library.custom_op\n"
        'op("ns::a", mutates_args=())(f)\nop("ns::b", f, mutates_args=())',
        "def own(g):\n    lib.define(g.__name__.lstrip('_') + S)\n    return g\n@own\ndef _a(x): ...\n@own\ndef b(x): ...",
        'def make(n, **k):\n    def apply(g):\n        return torch.library.custom_op(f"ns::{n}", **k)(g)\n    return apply\n'
        'make("a", mutates_args=())(f)\nmake("b", mutates_args=())(f)',
        "class Own:\n    def __init__(self, ns):\n        self.lib = torch.library.Library(ns, 'FRAGMENT')\n"
        "    def add(self, n):\n        self.lib.define(n + S)\nown = Own('ns')\nown.add('a')\nown.add('b')",
        "class C:\n    @staticmethod\n    def once():\n        lib.define('a' + S)\nwith x:\n    def g():\n        lib.define('b' + S)",
        "def one(n):\n    lib.define(n + S)\ndef both():\n    one('a')\n    one('b')\nboth()",
    ],
)
def test_definitions_are_followed(text):
    file = read(f'S = "{REST}"\n{text}\n')
    assert sorted(each.qualified_schema for each in file.declarations) == [f"ns::a{REST}", f"ns::b{REST}"]
    assert (file.hidden, file.not_understood) == ([], 0)


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ('lib.define(f"gemm_{size()}(Tensor x) -> Tensor")', "ns::gemm_{?}"),
        ('names = []\nnames.append("a")\nfor n in names:\n    lib.define(n + "() -> ()")', "ns::{?}"),
        ('n = "a" if x else "b"\nlib.define(n + "() -> ()")', "ns::{?}"),
        ("import other\nother.fill(lib)", "ns::{?}"),
        ('def g(n):\n    g(n + n)\n    g(n + n)\n    lib.define(x)\ng("a")', "ns::{?}"),
    ],
)
def test_what_is_not_understood_is_hidden(text, hidden):
    file = read(text)
    assert file.declarations == []
    assert {each.qualified for each in file.hidden} == {hidden}


def wrapped(body, keywords):
    """`ns::a` defined through a wrapper that does something to its keywords."""
    return f"{HEAD}def op(name, **k):\n    {body}\nop('ns::a', {keywords})(f).register_fake(lambda x: torch.empty_like(x))\n"


PASS_ON = "return torch.library.custom_op(name, **k)"
WRONG_DEVICE = "mutates_args=(), device_types='gpu'"


@pytest.mark.parametrize(
    ("body", "keywords", "is_known"),
    [
        (f"fake = k.pop('fake', None); {PASS_ON}", "mutates_args=(), fake=f", True),
        (f"if k.pop('device_types', None): pass\n    {PASS_ON}", WRONG_DEVICE, True),
        (f"del k['device_types']; {PASS_ON}", WRONG_DEVICE, True),
        (f"k['device_types'] = 'cuda'; {PASS_ON}", WRONG_DEVICE, True),
        ("o = {}; o['mutates_args'] = k['m']; return torch.library.custom_op(name, **o)", "m=()", True),
        (f"given = k.setdefault('mutates_args', ()); {PASS_ON}", "", False),
        (f"tidy(k); {PASS_ON}", WRONG_DEVICE, False),
        (f"same = k; same.clear(); {PASS_ON}", WRONG_DEVICE, False),
        (f"k.pop(which()); {PASS_ON}", WRONG_DEVICE, False),
        (f"if old(): del k['device_types']\n    {PASS_ON}", WRONG_DEVICE, False),
        ("return torch.library.custom_op(name, mutates_args=k.pop('m'), **k)", "m=()", False),
        (
            "def apply(g): k.pop('fake'); return torch.library.custom_op(name, g, **k)\n    return apply",
            "mutates_args=(), fake=f",
            False,
        ),
    ],
)
def test_a_wrapper_may_change_the_keywords_that_it_passes_on(body, keywords, is_known):
    snapshot = workspace_of({"ops.py": wrapped(body, keywords)}, "2.13").snapshot(FOLDER / "ops.py")
    assert Checker().findings(snapshot) == []
    [declaration] = snapshot.file(PythonFile).declarations
    assert (declaration.id.qualified, declaration.has_known_text) == ("ns::a", is_known)


def test_the_keywords_that_a_wrapper_leaves_are_still_checked():
    text = wrapped(f"k.pop('fake', None); k['mutates_args'] = (); {PASS_ON}", "device_types='gpu', fake=f")
    [finding] = Checker().findings(workspace_of({"ops.py": text}, "2.13").snapshot(FOLDER / "ops.py"))
    assert (finding.rule, underlined(finding.location)) == ("unknown-dispatch-key", "gpu")


def test_a_method_called_add_changes_only_a_collection():
    file = read(f'torch.add(1, 2)\nops = torch.ops.ns\nops.add(1)\nops.b(1)\ntorch.library.define("ns::a", "{REST}")\n')
    assert [each.id.name for each in (*file.uses, *file.declarations)] == ["add", "b", "a"]


def test_uses_are_found_through_aliases_with_their_guards():
    file = read(
        dedent("""
        ops = torch.ops.ns
        a = ops.a.default
        def g(x, ops=None):
            ops.not_ours(x)
            if hasattr(torch.ops.ns, "b"):
                return helper(a(x))
            with pytest.raises(RuntimeError):
                getattr(torch.ops.ns, "c").out(x)
        """)
    )
    seen = [(each.id.text, underlined(each.location), bool(each.call), each.guard.is_caught) for each in file.uses]
    assert seen == [
        ("a", "a", False, False),
        ("b", "b", False, False),
        ("a", "a", True, False),
        ("c.out", "c", True, True),
    ]
    assert [each.is_spelled for each in file.uses] == [True, True, False, True]
    assert [each.guard.is_tested for each in file.uses[:3]] == [False, True, True]


def test_a_rename_edits_the_constant_that_spells_the_name():
    file = read(f'N = "old"\nlib.define(f"{{N}}{REST}")\nlib.impl(N, f, "CPU")\n')
    new = OperatorId("ns", "new", "")
    ((place, text),) = file.declarations[0].renamed(new)
    assert (underlined(place), text) == ("old", "new")
    assert underlined(file.registrations[0].location) == "N"
    assert file.registrations[0].renamed(file.registrations[0].id, new) == [(place, text)]


def test_what_a_wrapper_registers_belongs_to_its_caller(tmp_path):
    write_files(tmp_path, PACKAGE)
    workspace = Workspace(Settings(torch_version="2.13"), RULES)
    snapshot = workspace.snapshot(tmp_path / "pkg/user.py")
    file, sources = snapshot.file(PythonFile), snapshot.project.sources
    assert [(each.qualified_schema, underlined(each.location)) for each in file.declarations] == [
        (f"ns::halve{REST}", "halve")
    ]
    assert [(each.kind, each.dispatch_key, each.function.document.path.name) for each in file.registrations] == [
        ("impl", None, "user.py"),
        ("fake", "", "kernels.py"),
    ]
    wrappers = workspace.snapshot(tmp_path / "pkg/wrappers.py").file(PythonFile)
    assert (wrappers.declarations, wrappers.hidden) == ([], [])
    assert registered_elsewhere(sources, tmp_path / "pkg/kernels.py") == file.registrations[1:]
    assert workspace.snapshot(tmp_path / "pkg/kernels.py").formats
    assert {each.name for each in all_paths(sources)} == {"__init__.py", "wrappers.py", "user.py", "kernels.py"}


def test_an_unrelated_module_is_turned_down_without_reading_the_project(tmp_path):
    write_files(tmp_path, PACKAGE)
    workspace = Workspace(Settings(), RULES)
    snapshot = workspace.snapshot(tmp_path / "pkg/other.py")
    assert snapshot.formats == ()
    assert [each.tree for each in snapshot._inputs.parses.sources.known.values()] == [None]


def test_an_edit_of_a_wrapper_reaches_its_callers(tmp_path):
    write_files(tmp_path, PACKAGE)
    snapshot = Workspace(Settings(torch_version="2.13"), RULES).snapshot(tmp_path / "pkg/user.py")
    assert brief(Checker().findings(snapshot)) == []
    edited = snapshot.edited(Document(tmp_path / "pkg/wrappers.py", dedent(WRAPPERS).replace("key()", '"cpu"')))
    assert brief(Checker().findings(edited)) == [("error", "unknown-dispatch-key", "add")]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_bom_and_line_ends_change_nothing(line_end):
    text = "\ufeff" + (HEAD + 'lib.define(\n    "é(Tensor x) -> Tensor")\nlib.impl("a", f, "cpu")').replace(
        "\n", line_end
    )
    assert [each[1:] for each in brief(findings_in(text, name="ops.py"))] == [
        ("invalid-operator-name", "é"),
        ("unknown-dispatch-key", "cpu"),
    ]


def test_an_ignore_comment_covers_a_statement_with_its_decorators():
    text = (
        HEAD + '# shape-lsp: ignore[unknown-dispatch-key]\n@torch.library.impl(\n    lib, "a", "cpu")\ndef g(x): ...\n'
    )
    assert brief(findings_in(text, name="ops.py")) == []


def test_a_folded_function_comes_back_as_it_was():
    function = "def g{}(x):  # é\n" + '    y = """\nleft"""\n' * 10
    text = "".join(
        function.format(index) + f"class C{index}:\n    @property\n    def m(self):\n" + "        x = 1\n" * 10
        for index in range(40)
    )
    tree = Module(Document(FOLDER / "ops.py", text)).tree
    assert "body" not in vars(tree.body[0])
    assert ast.dump(tree, include_attributes=True) == ast.dump(ast.parse(text), include_attributes=True)


@pytest.mark.parametrize(
    "text",
    [
        "lib.define(" + "+".join(['"a"'] * 900) + ")",
        'n = "a"\n' + "n = n + n\n" * 200 + "lib.define(n)",
        "".join(f"{' ' * each}for _ in range(999):\n" for each in range(9)) + " " * 9 + 'lib.impl("a", f)',
        "a = b\nb = a\nlib.define(a)\nfrom ops import c\nlib.define(c)\nfrom ops import *\nlib.define(d)",
        "class A(A): pass\nA().define(lib)\nx = lambda: x(lib)\nx()",
    ],
    ids=range(5),
)
def test_endless_code_ends(text):
    assert read(text).declarations == []


def test_shuffled_code_never_raises():
    pick = random.Random(0)
    words = (dedent(WRAPPERS) + dedent(USER).replace("from pkg import add\n", "")).split(" ")
    others = ["None", "shared", "()", '""', "[]", "halve", "*x,", "torch.ops.a.b", "add", "0"]
    for _ in range(80):
        changed = [pick.choice(others + words) if each and pick.random() < 0.02 else each for each in words]
        assert all(each.message for each in findings_in(" ".join(changed), name="ops.py"))
