import re

from lsprotocol import types

from tests.support.editor import start_editor
from tests.support.torch_sources import OPERATORS, SHAPES

ERRORS = types.DiagnosticSeverity.Error


async def test_typing_a_cpp_type_underlines_it_and_undoing_clears_it(torch_213):
    path = torch_213 / OPERATORS
    async with start_editor() as editor:
        editor.open(path)
        await editor.diagnostics(path, [], ERRORS)
        editor.replace(path, "SymInt", "int64_t", after="- func: topk.values(")
        (found,) = await editor.diagnostics(path, ["legacy-type"], ERRORS)
        start = editor.text(path).index("int64_t k")
        assert found.range == types.Range(editor.position(path, start), editor.position(path, start + 7))
        editor.replace(path, "int64_t", "SymInt", after="- func: topk.values(")
        await editor.diagnostics(path, [], ERRORS)


async def test_every_mapping_that_reaches_an_entry_is_linked_both_ways(torch_213):
    operators, shapes = torch_213 / OPERATORS, torch_213 / SHAPES
    async with start_editor() as editor:
        operator_lines, shape_lines = editor.text(operators).split("\n"), editor.text(shapes).split("\n")
        editor.open(operators)
        editor.open(shapes)
        calls = re.findall(
            r"""^add_\w+_mapping\(\s*(".*"(?:\s*".*")?),\s*([\w\s,]+)\)""", editor.text(shapes), re.MULTILINE
        )
        linked = 0
        for literal, names in calls:
            for entry in await editor.definition(shapes, literal, 8):
                linked += 1
                line, functions = operator_lines[entry.range.start.line], re.findall(r"\w+", names)
                assert line in await editor.hover(shapes, literal, 8)
                found = [
                    each for each in await editor.definition(operators, f"\n{line}\n", 9) if each.uri == shapes.as_uri()
                ]
                assert [shape_lines[each.range.start.line].partition("(")[0] for each in found] == [
                    f"def {name}" for name in functions
                ]
                shown = await editor.hover(operators, f"\n{line}\n", 9)
                assert all(f"def {name}(" in shown for name in functions)
        # Four are for operators outside the YAML. The one that lacks its `aten::` is linked all the same.
        assert (len(calls), linked) == (74, 70)
