"""Finds what the generators after `torchgen.gen` read besides the operators."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.model.aoti_shim import DEVICES, FALLBACK_OPS, HEADERS, Header, read_header
from shape_lsp.model.generator_tables import SOURCES, GeneratorTables, builtin_tables, read_tables
from shape_lsp.text import Document
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.formats import DERIVATIVES_IN_TREE
from shape_lsp.workspace.project import Project


class Generators(NamedTuple):
    tables: GeneratorTables
    #: The text of derivatives.yaml, if there is one.
    derivatives: str | None
    shim_headers: list[Header]


def find_generators(project: Project) -> Generators:
    derivatives, fallback_ops = _read(project, DERIVATIVES_IN_TREE[0]), _read(project, FALLBACK_OPS)
    headers = [
        read_header(device, document, fallback_ops.text if fallback_ops else "")
        for device in DEVICES
        if (document := _read(project, HEADERS.format(device)))
    ]
    return Generators(find_tables(project), derivatives.text if derivatives else None, headers)


def find_tables(project: Project) -> GeneratorTables:
    tables = builtin_tables(project.release)
    for place in SOURCES:
        # A wheel has copies of the autograd generators.
        if source := _read(project, place) or _read(project, place.replace("tools/", "torchgen/packaged/")):
            tables = tables._replace(**read_tables(place, source.text))
    return tables


def _read(project: Project, place: str) -> Document | None:
    try:
        if project.tree and project.files.exists(path := project.tree / place):
            return project.files.read(path)
    except UserError as error:
        project.unread += [str(error)] if str(error) not in project.unread else []
    return None
