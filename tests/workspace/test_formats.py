"""The table of formats is the one list of our files, and a new format takes one folder and one row."""

import fnmatch
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from scripts.write_file_lists import ROOT, current_texts
from shape_lsp.workspace.search import find_files
from tests.support.checking import YAML, write_files


def test_the_clients_and_the_docs_have_the_names_of_the_table():
    stale = [path.name for path, text in current_texts().items() if path.read_text("utf-8") != text]
    assert stale == [], "run scripts/write_file_lists.py"


@pytest.mark.parametrize(
    ("name", "is_ours"),
    [
        *(("mlu_functions.yaml", True), ("test_shape_functions.py", True), ("derivatives.yaml", True)),
        *(("shape_functions_1.h", True), ("myfunctions.yaml", False), ("derivatives.yaml.bak", False)),
    ],
)
def test_search_hooks_and_vs_code_agree(tmp_path, name, is_ours):
    write_files(tmp_path, {f"src/{name}": ""})
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text("utf-8"))
    globs = json.loads((ROOT / "vscode-client/src/known-files.json").read_text("utf-8"))
    assert bool(find_files(tmp_path)) is is_ours
    assert {bool(re.search(hook["files"], f"src/{name}")) for hook in hooks} == {is_ours}
    assert any(fnmatch.fnmatchcase(f"src/{name}", glob) for glob in globs) is is_ours


ROW = """Format("Benchmarks", PYTHON, ("timed.py",), "timed.recognises", "timed.TimedFile", "timed.TimedChecker"),"""
FOLDER = """
    import re
    from shape_lsp.model.parsed_file import ParsedFile
    from shape_lsp.model.symbols import OperatorId, Reference
    from shape_lsp.rules.engine import Checks, FileChecker
    from shape_lsp.rules.rule import ERROR, Report, rule
    from shape_lsp.text import Span

    def recognises(document):
        return "time_operator(" in document.text

    class Timing(Reference):
        kind = "benchmark"

    class TimedFile(ParsedFile):
        @property
        def references(self):
            names = re.finditer(r"(?<=time_operator[(].)[a-z.]+", self.document.text)
            return [Timing(OperatorId.parse(each[0]), self.at(Span(*each.span()))) for each in names]

    @rule("unknown-benchmark", ERROR)
    def unknown_benchmark(file, project):
        'It times no operator. Bad:'
        return (Report(each.location, "None.") for each in file.references if not project.index.resolve(each))

    class TimedChecker(FileChecker):
        checks = (Checks(unknown_benchmark),)

        def check(self, snapshot):
            return self.checks[0].run(snapshot.file(TimedFile), snapshot.project)
"""
REQUESTS = """if True:
    from pathlib import Path
    from shape_lsp.ide.hover import hover
    from shape_lsp.ide.markdown import as_plain_text
    from shape_lsp.ide.navigation import definitions
    from shape_lsp.ide.references import references
    from shape_lsp.ide.refactoring.rename import rename
    from shape_lsp.workspace.settings import Settings
    from shape_lsp.workspace.workspace import Workspace
    entry = Workspace(Settings(), ()).snapshot(Path("native_functions.yaml").resolve())
    print(as_plain_text(hover(entry, 9).markdown).splitlines()[2])
    print(*[each.document.path.name for each in references(entry, 9, False)])
    print(*[each.document.path.name for each in definitions(entry.of(Path("timed.py").resolve()), 16)])
    print(*sorted(each.path.name for each in rename(entry, 9, "third").edits))
"""


def test_a_new_format_is_one_folder_and_one_row(tmp_path):
    package = Path(shutil.copytree(ROOT / "shape_lsp", tmp_path / "copy/shape_lsp"))
    write_files(package, {"formats/timed/__init__.py": FOLDER})
    table = package / "workspace/formats.py"
    table.write_text(table.read_text("utf-8").replace("FORMATS = (", f"FORMATS = ({ROW}", 1), "utf-8")
    timed = "time_operator('halve')\ntime_operator('havle')\n"
    project = write_files(tmp_path / "project", {YAML: "- func: halve(Tensor self) -> Tensor\n", "timed.py": timed})

    def run(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(package.parent)}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=project, env=environment, capture_output=True, text=True
        )
        assert done.stderr == ""
        return done.stdout.splitlines()

    check = ["-m", "shape_lsp", "check", "--output-format", "concise", "--select", "unknown-benchmark"]
    assert run(*check) == run(*check, "--with-related", YAML) == ["timed.py:2:16: error[unknown-benchmark]: None."]
    assert run("-c", REQUESTS) == ["Benchmark timed.py:1", "timed.py", YAML, f"{YAML} timed.py"]
