import json

from tests.support.checking import shape_lsp, write_files
from tests.support.torch_sources import registration_declarations, torch_tree


def test_statuses_and_tags_agree_with_registration_declarations(version, tmp_path):
    tree = torch_tree(version)
    write_files(tmp_path, {"toy_functions.yaml": "backend: XLA\ncpp_namespace: toy\nsupported: [abs, mm.out]\n"})
    run = shape_lsp("coverage", "toy_functions.yaml", "--root", tree, "--output-format", "json", cwd=tmp_path)
    wanted = []
    for name, each in sorted(registration_declarations(tree).items()):
        status = "missing" if (each["dispatch"], each["default"]) == ("True", "False") else "default"
        wanted.append({"name": name, "tags": each["tags"], "status": "listed" if name in ("abs", "mm.out") else status})
    assert len(wanted) > 2000
    assert json.loads(run.stdout) == wanted
