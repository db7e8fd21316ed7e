import subprocess

from shape_lsp.rules.all_rules import RULES
from shape_lsp.text import Document
from shape_lsp.workspace.git import GitRevision
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import write_files

OLD = "- func: f(Tensor self) -> Tensor\n- func: g(Tensor self) -> Tensor\n"


def test_the_base_follows_a_rename_and_outlasts_edits(tmp_path):
    old, new, other = (tmp_path / folder / "native_functions.yaml" for folder in "abc")
    write_files(tmp_path, {"a/native_functions.yaml": OLD})
    for command in ("init", "add .", "-c user.name=A -c user.email=a@example.org commit -m Start"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    old.unlink()
    write_files(tmp_path, {"b/native_functions.yaml": OLD + "# More\n", "c/native_functions.yaml": "- func: h() -> ()"})
    head = GitRevision(tmp_path, "HEAD")
    workspace = Workspace(Settings(), RULES, base_of=lambda _: head)
    snapshot = workspace.snapshot(new)
    for each in (snapshot, snapshot.edited(Document(new, OLD + "\n")), snapshot.of(new), snapshot.with_kernels(None)):
        assert (each.base.document.path, each.base.document.text, each.base.base) == (old, OLD, None)
    assert workspace.snapshot(other).base is None
    assert Workspace(Settings(), RULES).snapshot(new).base is None
