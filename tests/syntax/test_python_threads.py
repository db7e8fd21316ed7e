import ast
import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from shape_lsp.syntax.python import parse_expression, parse_python


@pytest.fixture
def collections_switch_threads():
    """As a finalizer written in Python may."""

    def let_go(phase, info):
        time.sleep(0)

    interval = sys.getswitchinterval()
    was_enabled = gc.isenabled()
    sys.setswitchinterval(0.0001)
    gc.callbacks.append(let_go)
    gc.enable()
    yield
    gc.callbacks.remove(let_go)
    sys.setswitchinterval(interval)
    if not was_enabled:
        gc.disable()


def test_two_threads_can_parse_at_once(collections_switch_threads):
    def parse(depth):
        if depth:
            return parse(depth - 1)
        return [type(parse_python("x = f(a, [b])\n" * 300)), type(parse_expression("f(a, [b]), " * 300))]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(parse, range(20))) == [[ast.Module, ast.Tuple]] * 20
