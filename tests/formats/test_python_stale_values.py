"""Modules that torch 2.13 imports, although a value or an order in them is not the one that is first written."""

import pytest

from shape_lsp.rules.checker import Checker
from tests.support.checking import FOLDER, brief, dedent, workspace_of

HEAD = """\
import contextlib, dataclasses, enum, functools, inspect, torch
from typing import NamedTuple
from torch import Tensor
from torch.library import Library, custom_op, infer_schema, register_fake
lib = Library("ns", "DEF")
REST = "(Tensor x) -> Tensor"
def kernel(x: Tensor) -> Tensor: return x + 1
def fake(x): return torch.empty_like(x)
def add_kernel(key): lib.define("f" + REST); lib.impl("f", kernel, key); register_fake("ns::f", fake)
"""


def found(text, **others):
    files = {"ops.py": HEAD + dedent(text) + "\n", **{f"{name}.py": each for name, each in others.items()}}
    return [each[:2] for each in brief(Checker().findings(workspace_of(files, "2.13").snapshot(FOLDER / "ops.py")))]


COLLECTIONS = {
    "list filled by a function": """
        M = []
        def want(n): M.append(n)
        want("x")
        @custom_op("ns::f", mutates_args=M, schema="(Tensor(a!) x) -> ()")
        def f(x): x.add_(1)
    """,
    "item set by a function": """
        O = {"device_types": "gpu", "mutates_args": ()}
        def fix(): O["device_types"] = "cpu"
        fix()
        f = custom_op("ns::f", kernel, **O); f.register_fake(fake)
    """,
    "given to a helper": """
        O = {"device_types": "cpu"}
        def fill(o): o["mutates_args"] = ()
        fill(O)
        f = custom_op("ns::f", kernel, **O); f.register_fake(fake)
    """,
    "second name": """
        O = {"device_types": "cpu"}
        P = O
        P["mutates_args"] = ()
        f = custom_op("ns::f", kernel, **O); f.register_fake(fake)
    """,
    "inner item set": """
        O = {"f": {"device_types": "cpu"}}
        O["f"]["mutates_args"] = ()
        f = custom_op("ns::f", kernel, **O["f"]); f.register_fake(fake)
    """,
    "items changed in a loop": """
        O = {"f": {"device_types": "cpu"}}
        for o in O.values(): o["mutates_args"] = ()
        f = custom_op("ns::f", kernel, **O["f"]); f.register_fake(fake)
    """,
    "changed by an inner function": """
        def add(n):
            args = ["Tensor x"]
            def more(a): args.append(a)
            more("int n")
            lib.define(f"{n}({', '.join(args)}) -> Tensor")
        add("f"); lib.impl("f", lambda x, n: x + n, "CPU"); register_fake("ns::f", lambda x, n: torch.empty_like(x))
        torch.ops.ns.f(torch.ones(2), 1)
    """,
    "shared default": """
        def ensure(_seen=[]):
            if _seen: return
            _seen.append(1)
            lib.define("f" + REST); lib.impl("f", kernel, "CPU"); register_fake("ns::f", fake)
        ensure(); ensure()
    """,
    "item set over several lines": """
        O = {"key": "none"}
        def choose():
            O[
                "key"
            ] = "CPU"
        choose()
        add_kernel(O["key"])
    """,
    "method with a name of its own": """
        KEYS = ["none"]
        add = KEYS.append
        add("CPU")
        add_kernel(KEYS[-1])
    """,
    "inner item set in a wrapper": """
        def add():
            o = {"f": {"key": "none"}}
            o["f"]["key"] = "CPU"
            add_kernel(o["f"]["key"])
        add()
    """,
    "inner list changed in a wrapper": """
        def add():
            o = {"keys": ["none"]}
            o["keys"].append("CPU")
            add_kernel(o["keys"][-1])
        add()
    """,
    "made by a call": """
        def fill(keys): keys.append("CPU")
        KEYS = list(("none",))
        fill(KEYS)
        add_kernel(KEYS[-1])
    """,
    "set drops repeats": """
        for n in set(["f", "g"] + ["f"]): lib.define(n + REST)
    """,
    "dictionary drops repeats": """
        for n in {x: 1 for x in ["f", "f"]}: lib.define(n + REST)
    """,
}


@pytest.mark.parametrize("name", COLLECTIONS)
def test_a_collection_may_change(name):
    assert found(COLLECTIONS[name]) == []


ATTRIBUTES = {
    "set on the class": """
        class C: key = "none"
        C.key = "CPU"
        add_kernel(C.key)
    """,
    "set with another": """
        class C: key = other = "none"
        C.key, C.other = "CPU", "CUDA"
        add_kernel(C.key)
    """,
    "setattr": """
        class C: key = "none"
        setattr(C, "key", "CPU")
        add_kernel(C.key)
    """,
    "set by a method": """
        class C:
            def __init__(self): self.ns = ""
            def use(self, n): self.ns = n
        c = C()
        c.use("ns")
        f = custom_op(c.ns + "::f", kernel, mutates_args=()); f.register_fake(fake)
    """,
    "dataclass": """
        @dataclasses.dataclass
        class C:
            name: str = ""
            key: str = "none"
        c = C("f", key="CPU")
        lib.define(c.name + REST); lib.impl(c.name, kernel, c.key); register_fake("ns::" + c.name, fake)
    """,
    "named tuple": """
        class C(NamedTuple):
            name: str = "f"
            key: str = "CPU"
        for c in [C(), C("g")]:
            lib.define(c.name + REST); lib.impl(c.name, kernel, c.key); register_fake("ns::" + c.name, fake)
        torch.ops.ns.g(torch.ones(2))
    """,
    "enumeration": """
        class K(enum.Enum):
            A = "a"
            B = "b"
        def add(kind):
            lib.define(("f" if kind == "a" else "g") + REST)
        add(K.A); lib.define("f" + REST)
    """,
    "set by a base": """
        class B:
            ns = ""
            def __init__(self, ns): self.ns = ns
        class C(B):
            def __init__(self): super().__init__("ns")
        f = custom_op(C().ns + "::f", kernel, mutates_args=()); f.register_fake(fake)
    """,
    "updated __dict__": """
        class C:
            key = "none"
            def __init__(self, **kw): self.__dict__.update(kw)
        add_kernel(C(key="CPU").key)
    """,
    "property": """
        class C:
            def __init__(self, key): self.key = key
            @property
            def key(self): return self._key
            @key.setter
            def key(self, v): self._key = v.upper()
        add_kernel(C("cpu").key)
    """,
    "order of bases": """
        class A: key = "none"
        class B(A): pass
        class C: key = "none"
        class A2: key = "CPU"
        class B2(A2): pass
        class D(B2, C): pass
        add_kernel(D.key)
    """,
    "__enter__": """
        class Ops:
            def __init__(self): self.ns = ""; self.l = Library("ns", "FRAGMENT")
            def __enter__(self): return lib
            def __exit__(self, *a): pass
            def define(self): self.l.define("bad")
        with Ops() as l:
            l.define("f" + REST); l.impl("f", kernel, "CPU")
        register_fake("ns::f", fake)
    """,
    "alias in torch.ops": """
        f = custom_op("ns::f", kernel, mutates_args=()); f.register_fake(fake)
        torch.ops.ns.ff = torch.ops.ns.f
        torch.ops.ns.ff(torch.ones(2))
    """,
}


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_an_attribute_may_change(name):
    assert found(ATTRIBUTES[name]) == []


VARIABLES = {
    "global tuple": """
        KEYS = ("none",)
        def setup():
            global KEYS
            KEYS = ("CPU",)
        setup()
        lib.define("f" + REST); register_fake("ns::f", fake)
        for key in KEYS: lib.impl("f", kernel, key)
    """,
    "global function": """
        def kern(x): ...
        def setup():
            global kern
            kern = kernel
        setup()
        f = custom_op("ns::f", kern, mutates_args=()); f.register_fake(fake)
    """,
    "nonlocal": """
        def namer():
            n = 0
            def nxt():
                nonlocal n
                n += 1
                return f"f{n}"
            return nxt
        nxt = namer()
        lib.define(nxt() + REST); lib.define(nxt() + REST)
    """,
    "walrus": """
        key = "none"
        if (key := "CPU"): pass
        add_kernel(key)
    """,
    "rebound after a call": """
        def name(): return NAME
        NAME = "f"
        a = name()
        NAME = "g"
        b = name()
        lib.define(a + REST); lib.define(b + REST)
    """,
    "globals()": """
        globals()["MyT"] = Tensor
        @custom_op("ns::f", mutates_args=())
        def f(x: MyT) -> "MyT": return x + 1
        f.register_fake(fake)
    """,
    "del": """
        int = "x"
        del int
        @custom_op("ns::f", mutates_args=())
        def f(x: Tensor, n: int) -> Tensor: return x + n
        f.register_fake(lambda x, n: torch.empty_like(x))
    """,
    "deleted library": """
        other = Library("other", "DEF")
        other.define("f" + REST)
        del other
        other = Library("other", "DEF")
        other.define("f" + REST)
    """,
    "suppress": """
        key = "CPU"
        with contextlib.suppress(ImportError):
            import nothing_here
            key = "none"
        add_kernel(key)
    """,
    "break": """
        key = "none"
        for c in ["CPU", "CUDA"]:
            if hasattr(torch, c.lower()):
                key = c
                break
        add_kernel(key)
    """,
    "else of a loop": """
        def go():
            for c in ["CPU"]:
                lib.define("f" + REST)
                break
            else:
                lib.define("f" + REST)
        go()
    """,
    "while": """
        i = 0
        while i < 2:
            lib.define(f"f{i}" + REST); lib.impl(f"f{i}", kernel, "CPU"); register_fake(f"ns::f{i}", fake)
            i += 1
        torch.ops.ns.f1(torch.ones(2))
    """,
}


@pytest.mark.parametrize("name", VARIABLES)
def test_a_variable_may_change(name):
    assert found(VARIABLES[name]) == []


SIGNATURES = {
    "__annotations__": """
        def f(x: Tensor): return x + 1
        f.__annotations__["return"] = Tensor
        f = custom_op("ns::f", f, mutates_args=()); f.register_fake(fake)
    """,
    "set by a helper": """
        def annotate(fn): fn.__annotations__ = {"x": Tensor, "return": Tensor}
        def f(x): return x + 1
        annotate(f)
        f = custom_op("ns::f", f, mutates_args=()); f.register_fake(fake)
    """,
    "__signature__": """
        def op(fn):
            def inner(*a, **kw): return fn(*a, **kw)
            inner.__signature__ = inspect.signature(fn)
            return custom_op("ns::f", inner, mutates_args=())
        op(kernel).register_fake(fake)
    """,
    "update_wrapper": """
        def op(fn):
            def inner(*a, **kw): return fn(*a, **kw)
            functools.update_wrapper(inner, fn)
            return custom_op("ns::f", inner, mutates_args=())
        op(kernel).register_fake(fake)
    """,
    "name from wraps": """
        def op(fn):
            @functools.wraps(fn)
            def inner(*a, **kw): return fn(*a, **kw)
            return custom_op("ns::" + inner.__name__, inner, mutates_args=())
        op(kernel).register_fake(fake)
        @op
        def f(x: Tensor) -> Tensor: return x + 1
        f.register_fake(fake)
        torch.ops.ns.f(torch.ones(2))
    """,
    "__name__": """
        def make(n):
            def kern(x: Tensor) -> Tensor: return x + 1
            kern.__name__ = n
            return kern
        for fn in (make("f"), make("g")):
            lib.define(fn.__name__ + REST); lib.impl(fn.__name__, fn, "CPU"); register_fake("ns::" + fn.__name__, fake)
        torch.ops.ns.f(torch.ones(2))
    """,
    "__defaults__": """
        def kern(x, n): return x + n
        kern.__defaults__ = (1,)
        lib.define("f(Tensor x, int n=1) -> Tensor"); lib.impl("f", kern, "CPU"); register_fake("ns::f", lambda x, n=1: torch.empty_like(x))
        torch.ops.ns.f(torch.ones(2))
    """,
}


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_function_may_get_another_signature(name):
    assert found(SIGNATURES[name]) == []


ORDER = {
    "cache": """
        @functools.cache
        def ensure():
            lib.define("f" + REST); lib.impl("f", kernel, "CPU"); register_fake("ns::f", fake)
        ensure(); ensure()
    """,
    "flag": """
        done = False
        def ensure():
            global done
            if done: return
            done = True
            lib.define("f" + REST); lib.impl("f", kernel, "CPU"); register_fake("ns::f", fake)
        ensure(); ensure()
    """,
    "set of names": """
        seen = {"x"}
        def ensure(n):
            if n in seen: return
            lib.define(n + REST); lib.impl(n, kernel, "CPU"); register_fake("ns::" + n, fake)
            seen.add(n)
        ensure("f"); ensure("f")
    """,
    "flag of a class": """
        class R:
            done = False
            @classmethod
            def ensure(cls):
                if cls.done: return
                cls.done = True
                lib.define("f" + REST); lib.impl("f", kernel, "CPU"); register_fake("ns::f", fake)
        R.ensure(); R.ensure()
    """,
    "decorator that catches": """
        def quiet(fn):
            def inner(*a):
                try: fn(*a)
                except RuntimeError: pass
            return inner
        @quiet
        def add(n): lib.define(n + REST)
        add("f"); add("f")
    """,
    "context manager": """
        @contextlib.contextmanager
        def op(n):
            yield
            register_fake("ns::" + n, fake)
        with op("f"):
            lib.define("f" + REST); lib.impl("f", kernel, "CPU")
    """,
    "generator": """
        def outs():
            yield "x"
        @custom_op("ns::f", mutates_args=outs())
        def f(x: Tensor) -> None: x.add_(1)
    """,
    "generator expression": """
        todo = (register_fake("ns::" + n, fake) for n in ["f"])
        lib.define("f" + REST); lib.impl("f", kernel, "CPU")
        list(todo)
    """,
    "lambda": """
        todo = [lambda: register_fake("ns::f", fake)]
        lib.define("f" + REST); lib.impl("f", kernel, "CPU")
        for t in todo: t()
    """,
    "map": """
        def add(n): lib.define(n + REST); lib.impl(n, kernel, "CPU"); register_fake("ns::" + n, fake)
        add("g")
        list(map(add, ["f"]))
        torch.ops.ns.f(torch.ones(2))
    """,
    "or": """
        def add(n, fn, schema=None):
            lib.define(n + (schema or infer_schema(fn, mutates_args=())))
        add("g", fake, REST); add("f", kernel)
    """,
    "conditional expression": """
        def add(n, fn, typed):
            s = infer_schema(fn, mutates_args=()) if typed else REST
            lib.define(n + s)
        add("g", fake, False); add("f", kernel, True)
    """,
    "isinstance": """
        def add(n, keys):
            if isinstance(keys, (list, tuple)):
                for key in keys: lib.impl(n, kernel, key)
            else: lib.impl(n, kernel, keys)
        lib.define("f" + REST); add("f", ["CPU", "CUDA"]); register_fake("ns::f", fake)
    """,
    "fake through a table": """
        f = custom_op("ns::f", kernel, mutates_args=())
        OPS = {}
        OPS["f"] = f
        for o in OPS.values(): o.register_fake(fake)
    """,
}


@pytest.mark.parametrize("name", ORDER)
def test_code_may_run_later_or_not_at_all(name):
    assert found(ORDER[name]) == []


FLAGS = {
    "default": """
        def kern(x, inplace=False):
            if inplace:
                x.add_(1)
                return x
            return x + 1
        lib.define("f" + REST); lib.impl("f", kern, "CPU"); register_fake("ns::f", fake)
    """,
    "factory": """
        def make(inplace):
            def kern(x):
                if inplace:
                    x.add_(1)
                    return None
                return x + 1
            return kern
        lib.define("f" + REST); lib.impl("f", make(False), "CPU"); register_fake("ns::f", fake)
        lib.define("g(Tensor(a!) x) -> ()"); lib.impl("g", make(True), "CPU")
    """,
}


@pytest.mark.parametrize("name", FLAGS)
def test_a_flag_chooses_the_branch_of_a_kernel(name):
    assert found(FLAGS[name]) == []


@pytest.mark.parametrize(
    ("other", "text"),
    [
        ('KEY = "none"', 'import other\nother.KEY = "CPU"\nadd_kernel(other.KEY)'),
        ('D = {"key": "none"}', 'from other import D\nD["key"] = "CPU"\nadd_kernel(D["key"])'),
        ('D = {"key": "none"}\ndef up(): D["key"] = "CPU"', 'from other import D, up\nup()\nadd_kernel(D["key"])'),
        ('KEY = "CPU"', 'KEY = "none"\nfrom other import *\nadd_kernel(KEY)'),
        ('__all__ = ["A"]\nA = KEY = "none"', 'KEY = "CPU"\nfrom other import *\nadd_kernel(KEY)'),
    ],
)
def test_a_value_may_change_across_modules(other, text):
    assert found(text, other=other) == []


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ('KEYS = ["cpu"]\nprint(KEYS)\nadd_kernel(KEYS[0])', "error"),
        ('class C: key = "cpu"\nadd_kernel(C.key)', "error"),
        ('class C:\n    def __init__(self, key): self.key = key\nadd_kernel(C("cpu").key)', "error"),
        ('def key(): return KEY\nKEY = "cpu"\nchosen = key()\nKEY = "CPU"\nadd_kernel(chosen)', "error"),
        ('@functools.cache\ndef once(): add_kernel("cpu")\nonce()', "error"),
        ('def add(key): key and add_kernel(key)\nadd("cpu")', "error"),
        ('if torch.cuda.is_available(): add_kernel("cpu")', "error"),
        ('class K(enum.StrEnum): A = "cpu"\nadd_kernel(K.A)', "error"),
        ('def add(key):\n    if not hasattr(torch.ops.ns, key): add_kernel(key)\nadd("cpu")', "error"),
        ('seen = set()\ndef add(key):\n    if key not in seen: add_kernel(key); seen.add(key)\nadd("cpu")', "error"),
        ('done = 0\ndef add():\n    global done\n    done += 1\n    if done: add_kernel("cpu")\nadd()', "error"),
        ('ON = False\nif ON: add_kernel("cpu")', "warning"),
        ('def add(key):\n    if hasattr(torch, key): add_kernel(key)\nadd("cpu")', "warning"),
        ('for key in ["cpu"]:\n    if not hasattr(torch, key): continue\n    add_kernel(key)', "warning"),
        ('@torch.compiler.disable\ndef add(): add_kernel("cpu")\nadd()', "warning"),
    ],
)
def test_a_wrong_key_is_an_error_only_where_it_is_proved(text, severity):
    assert found(text) == [(severity, "unknown-dispatch-key")]
