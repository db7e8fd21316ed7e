"""Hover, go to definition, references and completion."""

import pytest

from shape_lsp.ide.completion import completions
from shape_lsp.ide.hover import hover
from shape_lsp.ide.navigation import definitions
from shape_lsp.ide.overview import overview
from shape_lsp.ide.references import references
from tests.formats.project import FILES, edited
from tests.formats.support import BACKEND, DERIVATIVES, EXECUTORCH
from tests.support.checking import PYTHON, YAML, cursor_in, underlined
from tests.support.markdown import without_links


def places(locations):
    return [(each.document.path.name, underlined(each)) for each in locations]


@pytest.mark.parametrize(
    ("name", "cursor", "entry"),
    [(DERIVATIVES, "pe$0aks", "peaks"), (BACKEND, "gain.Sc$0alar_out", "gain.Scalar_out"), (EXECUTORCH, "ga$0in.out", "gain.out")],
)  # fmt: skip
def test_a_name_leads_to_its_entry(name, cursor, entry):
    snapshot, offset = cursor_in(edited(name, cursor))
    assert places(definitions(snapshot, offset)) == [(YAML, entry)]
    assert f"- func: {entry.removesuffix('_out')}(" in hover(snapshot, offset).markdown


@pytest.mark.parametrize(("cursor", "derivative"), [("ga$0in_.Tensor", "gain.Tensor"), ("part_c$0opy", "part")])
def test_a_variant_leads_to_the_derivative_that_it_shares(cursor, derivative):
    assert places(definitions(*cursor_in(edited(YAML, cursor)))) == [(DERIVATIVES, derivative)]


def test_hover_on_an_entry_names_its_derivative_and_backends():
    shown = without_links(hover(*cursor_in(edited(YAML, "part_c$0opy"))).markdown)
    assert "**Derivative** that of `part`, `derivatives.yaml:8` · **Backends** `XLA` (`supported`, `symint`)" in shown
    assert "**Derivative**" not in hover(*cursor_in(edited(YAML, "ga$0in.Scalar("))).markdown


def test_a_name_leads_to_the_schema_that_its_backend_defines():
    text = "backend: NPU\ncpp_namespace: demo\nsupported: [ca$0st]\ncustom:\n  - func: cast(Tensor self) -> Tensor\n"
    snapshot, offset = cursor_in({**FILES, BACKEND: text})
    assert [each.span.start for each in definitions(snapshot, offset)] == [snapshot.document.text.index("cast(")]
    assert "cast(Tensor self) -> Tensor" in hover(snapshot, offset).markdown


def test_uses_are_plain_data():
    snapshot, offset = cursor_in(edited(YAML, "ga$0in.out("))
    *_, derivative, backends = overview(snapshot, snapshot.symbol_at(offset).subject.operator)
    assert derivative.id.text == underlined(derivative.location) == "gain.Tensor"
    assert [(each.backend, each.key) for each in backends] == [("ExecuTorch", "op")]


def test_references_list_variants_delegates_and_lists():
    assert places(references(*cursor_in(edited(YAML, "ga$0in.out(")), False)) == [
        (YAML, "gain.Tensor"),
        (YAML, "gain_.Tensor"),
        (DERIVATIVES, "gain.Tensor"),
        (EXECUTORCH, "gain.out"),
        (YAML, "gain.out"),
        (YAML, "gain.out"),
    ]


@pytest.mark.parametrize("name", [DERIVATIVES, BACKEND, PYTHON])
def test_references_are_the_same_from_every_file(name):
    found = places(references(*cursor_in(edited(name, "ga$0in.Tensor")), False))
    assert [file for file, _ in found] == [YAML, YAML, YAML, PYTHON, BACKEND, DERIVATIVES]


def completed(name, addition, label):
    files = {**FILES, name: FILES[name] + addition}
    snapshot, offset = cursor_in(files)
    found = next((each for each in completions(snapshot, offset) if each.label == label), None)
    return found and snapshot.document.replaced(found.span, found.text).text.removeprefix(FILES[name])


@pytest.mark.parametrize(
    ("name", "addition", "label", "result"),
    [
        (BACKEND, "autograd:\n  - $0", "part_copy.out", "autograd:\n  - part_copy.out"),
        (BACKEND, "autograd:\n  - gain.$0Sc  # why", "gain.out", "autograd:\n  - gain.out  # why"),
        (BACKEND, "autograd: [part, pe$0", "peaks", "autograd: [part, peaks"),
        (BACKEND, "autograd:\n  - peaks\n  - $0", "peaks", None),
        (BACKEND, "class_name: $0", "peaks", None),
        (EXECUTORCH, "- op: aten::pe$0\n", "peaks.values", "- op: aten::peaks.values\n"),
        (EXECUTORCH, "- func: $0", "peaks", None),
        (DERIVATIVES, "- name: ga$0in(Tensor x)  # why", "gain.Scalar", "- name: gain.Scalar(Tensor self, Scalar other, int dim=0) -> Tensor  # why"),
        (DERIVATIVES, '- name: "$0"', "part_copy", '- name: "part_copy(Tensor self, SymInt start) -> Tensor"'),
        (DERIVATIVES, "- name: $0", "peaks", None),
        (DERIVATIVES, "  other: $0", "gain.Scalar", None),
    ],
)  # fmt: skip
def test_completion_offers_the_operators_that_are_not_listed_yet(name, addition, label, result):
    assert completed(name, addition, label) == result
