"""What a project's sources are, and when a remembered answer is worked out again."""

import subprocess

import pytest

from shape_lsp.text import Document
from shape_lsp.workspace.files import Disk, Files
from shape_lsp.workspace.formats import ANY_CPP
from shape_lsp.workspace.sources import SourceCache
from tests.support.checking import write_files


def found(folder, named=()):
    sources = SourceCache().sources(Files(Disk(), {}), folder, named)
    return [path.name for path in sources.containing("word", ANY_CPP)]


@pytest.fixture
def tree(tmp_path):
    names = ("top.cpp", "a/a.cu", "a/deep/deep.h", "a/deep/other.py", "build/built.cpp", "env/site-packages/p/p.h")
    return write_files(tmp_path, {**dict.fromkeys(names, "a_word(1)"), ".gitignore": "build\nenv\n", "b.cc": "none"})


def test_a_project_is_its_repository_without_what_git_ignores(tree):
    subprocess.run(["git", "init", "-q"], cwd=tree, check=True)
    (tree / "link.cpp").symlink_to(tree / "top.cpp")
    (tree / "a/loop").symlink_to(tree)
    assert found(tree / "a/deep") == ["a.cu", "deep.h", "top.cpp"]
    assert found(tree / "build", [tree / "build"]) == ["a.cu", "deep.h", "built.cpp", "top.cpp"]
    assert found(tree / "env/site-packages/p") == ["p.h"]


def test_outside_a_repository_it_is_the_named_folder_the_package_or_the_folder_alone(tree):
    assert found(tree / "a/deep", [tree / "a"]) == ["a.cu", "deep.h"]
    assert found(tree / "a") == ["a.cu"]
    write_files(tree, {"a/__init__.py": "", "a/deep/__init__.py": ""})
    assert found(tree / "a/deep") == ["a.cu", "deep.h"]


def test_an_answer_is_worked_out_again_only_when_what_it_asked_has_changed(tmp_path):
    write_files(tmp_path, {"a.h": "word", "b.h": "other"})
    cache, disk, runs = SourceCache(), Disk(), []

    def length(sources, path):
        runs.append(path.name)
        return len(sources.read(path).text)

    def total(sources):
        runs.append("total")
        return sum(sources.remembered(length, path) for path in sources.containing("word", ANY_CPP))

    def ask(**unsaved):
        runs.clear()
        overlay = {tmp_path / f"{name}.h": Document(tmp_path / f"{name}.h", text) for name, text in unsaved.items()}
        return cache.sources(Files(disk, overlay), tmp_path, ()).remembered(total), sorted(runs)

    assert ask() == (4, ["a.h", "total"])
    assert ask() == ask(b="another") == (4, [])
    assert ask(b="a word") == (10, ["b.h", "total"])
    assert ask(b="word b") == (10, ["b.h"])
    assert ask(a="none") == (0, ["total"])
    write_files(tmp_path, {"c.h": "words"})
    cache.expire(disk)
    assert ask() == (9, ["c.h", "total"])
