"""What a derivatives file is compiled with, apart from the operators: headers, and the tables of the generator."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache
from pathlib import Path

from shape_lsp.formats.formula_helpers.file import Helper, HelperFile
from shape_lsp.model.release import Release
from shape_lsp.model.vocabulary import read_definition
from shape_lsp.syntax.cpp.tokens import without_comments
from shape_lsp.text import Document
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.formats import DERIVATIVES_IN_TREE
from shape_lsp.workspace.generators import find_tables
from shape_lsp.workspace.project import Project

#: The generator's tables, and the field of `Release` that each fills.
_VARIABLE_TYPE_TABLES = (
    ("DONT_REQUIRE_DERIVATIVE", "without_derivative"),
    ("_foreach_ops_without_differentiability_info", "foreach_without_formula"),
    ("_foreach_ops_with_different_arity", "foreach_with_fewer_arguments"),
)
_MATCHING_TABLES = (
    ("_foreach_with_inplace_ref", "foreach_of_inplace"),
    ("_skip_argument_len_check", "foreach_of_any_count"),
)
#: In a checkout, and in a wheel.
_INCLUDE_FOLDERS = ("aten/src", "", "torch/include")
#: Those whose headers the generated code includes, directly or not.
_HEADER_FOLDERS = (
    *("ATen", "ATen/core", "ATen/templates", "c10/core", "c10/util", "c10/macros"),
    *("torch/csrc/autograd", "torch/csrc/autograd/functions", "torch/csrc/autograd/generated"),
    *("tools/autograd/templates", "torch/headeronly/core", "torch/headeronly/util"),
)
_TENSOR_HEADERS = ("ATen/core/TensorBase.h", "ATen/templates/TensorBody.h", "ATen/core/TensorBody.h")


def release_with_tables(project: Project) -> Release:
    """The project's release, with the tables of the tree's own autograd generator where it has one."""
    release, tree = project.release, project.tree
    if tree is None:
        return release
    scripts = [(tree / place).with_name("gen_variable_type.py") for place in DERIVATIVES_IN_TREE]
    for paths, tables in ((scripts, _VARIABLE_TYPE_TABLES), ([tree / "torchgen/api/autograd.py"], _MATCHING_TABLES)):
        for script in _readable(project, paths)[:1]:
            release = release._replace(**_read_tables(script.text, tables))  # type: ignore[arg-type]
    return release


@lru_cache(maxsize=16)
def _read_tables(source: str, tables: tuple[tuple[str, str], ...]) -> dict[str, frozenset[str]]:
    """One that cannot be found is left out, so the built-in one applies."""
    return {field: found for name, field in tables if (found := read_definition(source, name))}


def helpers_named(project: Project, name: str) -> list[Helper]:
    return [each for header in project.files_of(HelperFile) for each in header.helpers.get(name, [])]


class Surroundings:
    def __init__(self, project: Project, path: Path) -> None:
        self.project = project
        self.release = release_with_tables(project)
        #: The operators whose autograd kernels are written by hand, and not from their derivatives.
        self.handwritten = find_tables(project).manual_autograd
        tree, operators = project.tree, project.operators
        #: It stands in PyTorch's tree. Another project's file is compiled with headers that are not known.
        self.is_in_tree = tree is not None and any(path == tree / place for place in DERIVATIVES_IN_TREE)
        #: It holds all derivatives of its operators.
        self.is_whole = self.is_in_tree or (operators is not None and operators.document.path.parent == path.parent)
        #: The FunctionsManual.h that it is compiled with, if that is at hand.
        self.headers = [
            each for each in project.files_of(HelperFile) if self.is_in_tree or each.document.path.parent == path.parent
        ]
        #: Those that declare the handwritten members of `Tensor`. Empty unless both are at hand.
        self.tensor_headers = self._headers_at(_TENSOR_HEADERS)
        if len(self.tensor_headers) < 2:
            self.tensor_headers = []
        #: How many names were not found so far.
        self.misses = 0
        self._searched: dict[str, bool] = {}

    def helpers(self, name: str) -> list[Helper]:
        return [each for header in self.headers for each in header.helpers.get(name, [])]

    def is_tensor_member(self, name: str) -> bool:
        return any(name in _members(each.text) for each in self.tensor_headers)

    def declares_elsewhere(self, name: str) -> bool | None:
        """Whether another of PyTorch's headers declares a name outside classes. None if they are not at hand."""
        if not self.tensor_headers:
            return None
        # What is not indented is no member and no statement.
        word = re.escape(name)
        return self._has(name, rf"(?m)^(?:#\s*define\s+{word}\b|(?=\w)[^\n(=]*?\b{word}\s*[(=;{{[])")

    def may_be_member(self, name: str) -> bool:
        """Whether any class in PyTorch's headers may have a method of this name."""
        return self._has(name, rf"[\w&*>]\s+(?<!return )[&*]?{re.escape(name)}\(")

    def _has(self, name: str, pattern: str) -> bool:
        if pattern not in self._searched:
            texts = (each.text for each in self._other_headers if name in each.text)
            # Taking the comments out is slow, so it only confirms a match.
            matches = (re.search(pattern, text) and re.search(pattern, without_comments(text)) for text in texts)
            self._searched[pattern] = any(matches)
        return self._searched[pattern]

    @cached_property
    def _other_headers(self) -> list[Document]:
        """Read only for a name that is found nowhere else."""
        tree, own = self.project.tree, [each.document.path.name for each in self.headers]
        assert tree
        folders = [tree / base / folder for base in _INCLUDE_FOLDERS for folder in _HEADER_FOLDERS]
        paths = [folder / name for folder in folders for name in self.project.files.children(folder)]
        documents = _readable(self.project, [each for each in paths if each.suffix == ".h" and each.name not in own])
        # One that an earlier build has left still lists the operators of that time.
        return [each for each in documents if "@" + "generated" not in each.text[:2000]]

    def _headers_at(self, places: tuple[str, ...]) -> list[Document]:
        tree = self.project.tree
        if not (tree and self.is_in_tree):
            return []
        found = (_readable(self.project, [tree / base / each for each in places]) for base in _INCLUDE_FOLDERS)
        return next(filter(None, found), [])


def _readable(project: Project, paths: list[Path]) -> list[Document]:
    documents = []
    for path in filter(project.files.exists, paths):
        try:
            documents.append(project.files.read(path))
        except UserError:  # It counts as absent.
            continue
    return documents


@lru_cache(maxsize=4)
def _members(header: str) -> frozenset[str]:
    """The functions that its classes declare."""
    return frozenset(re.findall(r"(?m)^ {1,3}(?=[\w[])[^\n(=]*?\b(\w+)\(", header))
