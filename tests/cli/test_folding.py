import json

from tests.support.checking import YAML, shape_lsp, write_files

TEXT = "- func: f(int64_t n) -> Tensor\n" + "".join(f"- func: g{n}(bool b=true) -> Tensor\n" for n in range(8))
NOTE = "5 more warnings of `legacy-default` are not shown. See them with `--select legacy-default`."


def test_errors_come_last_and_repeats_are_folded(tmp_path):
    run = shape_lsp("check", "--output-format", "concise", cwd=write_files(tmp_path, {YAML: TEXT}))
    assert [line.split(":")[1] for line in run.stdout.splitlines()] == ["2", "3", "4", "1"]
    assert NOTE in run.stderr
    assert f"{NOTE}\nFound 1 error, 8 warnings" in shape_lsp("check", cwd=tmp_path).stdout


def test_select_and_json_show_everything(tmp_path):
    write_files(tmp_path, {YAML: TEXT})
    assert shape_lsp("check", "--select", "legacy-default", cwd=tmp_path).stdout.count("warning[") == 8
    findings = json.loads(shape_lsp("check", "--output-format", "json", cwd=tmp_path).stdout)
    assert [each["line"] for each in findings] == [*range(1, 10)]


def test_errors_are_folded_only_when_there_are_many(tmp_path):
    for count, shown in ((19, 19), (20, 10)):
        write_files(tmp_path, {YAML: "".join(f"- func: f{n}(int64_t n) -> Tensor\n" for n in range(count))})
        run = shape_lsp("check", cwd=tmp_path)
        assert (run.returncode, run.stdout.count("error[legacy-type]")) == (1, shown)
        assert f"Found {count} errors" in run.stdout
