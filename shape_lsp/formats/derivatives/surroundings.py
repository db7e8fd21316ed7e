"""What a derivatives file is compiled with, apart from the operators: headers, and the tables of the generator."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache
from pathlib import Path

from shape_lsp.formats.formula_helpers.file import Helper, HelperFile
from shape_lsp.syntax.cpp.tokens import without_comments
from shape_lsp.text import Document
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.formats import DERIVATIVES_IN_TREE
from shape_lsp.workspace.generators import find_tables
from shape_lsp.workspace.project import Project

#: In a checkout, and in a wheel.
_INCLUDE_FOLDERS = ("aten/src", "", "torch/include")
#: Those whose headers the generated code includes, directly or not.
_HEADER_FOLDERS = (
    *("ATen", "ATen/core", "ATen/templates", "c10/core", "c10/util", "c10/macros"),
    *("torch/csrc/autograd", "torch/csrc/autograd/functions", "torch/csrc/autograd/generated"),
    *("tools/autograd/templates", "torch/headeronly/core", "torch/headeronly/util"),
)
_TENSOR_HEADERS = ("ATen/core/TensorBase.h", "ATen/templates/TensorBody.h", "ATen/core/TensorBody.h")


def helpers_named(project: Project, name: str) -> list[Helper]:
    return [each for header in project.files_of(HelperFile) for each in header.helpers.get(name, [])]


class Surroundings:
    def __init__(self, project: Project, path: Path) -> None:
        self.project = project
        self.tables = find_tables(project)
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
