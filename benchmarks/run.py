"""Runs shape-lsp and its peers side by side on torch 2.13.0's files, and prints the ratios as a Markdown table.

python3 scripts/run.py benchmark [--rounds N] [--checkout DIR] [--extension DIR] [--vllm DIR] [--only-projects]
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.client import Client
from benchmarks.measuring import REST_SECONDS, SHAPE_LSP, Row, edits, latencies, side_by_side, spread, take
from benchmarks.projects import extension_rows, growth_rows, vllm_rows
from tests.support.torch_sources import OPERATORS, SHAPES, torch_tree

CACHE = Path(__file__).resolve().parent.parent / ".cache"
PARSE_AND_GROUP = """
import sys, torchgen.gen as gen
functions = gen.parse_native_yaml(sys.argv[1] + "/native_functions.yaml", sys.argv[1] + "/tags.yaml").native_functions
gen.get_grouped_native_functions(functions)
gen.get_grouped_by_view_native_functions(functions)
"""
#: In a checkout's folder, so that its own torchgen and tools are the ones imported.
RUN_GENERATORS = """
import sys, tempfile
import torchgen.gen
from tools.autograd.gen_annotated_fn_args import gen_annotated
from tools.autograd.gen_autograd import gen_autograd, gen_autograd_python
from torchgen.selective_build.selector import SelectiveBuilder
with tempfile.TemporaryDirectory() as out:
    sys.argv[1:] = ["-s", "aten/src/ATen", "-d", out + "/ATen", "--aoti-install-dir", out + "/aoti"]
    # Without MPS, it would hand the later generators operators that have lost their only kernel.
    sys.argv += ["--per-operator-headers", "--mps"]
    torchgen.gen.main()
    native = "aten/src/ATen/native/"
    paths = native + "native_functions.yaml", native + "tags.yaml", out + "/autograd", "tools/autograd"
    gen_autograd(*paths, SelectiveBuilder.get_nop_selector())
    gen_autograd_python(*paths)
    gen_annotated(*paths)
"""


def yaml_language_server() -> list[str]:
    folder = CACHE / "yaml-language-server"
    if not (folder / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", str(folder), "yaml-language-server@1.25"], check=True)
    return [str(folder / "node_modules/.bin/yaml-language-server"), "--stdio"]


def command_rows(tree: Path, tenfold: Path, rounds: int) -> Iterator[Row]:
    check, sources = [*SHAPE_LSP, "check", OPERATORS], str(Path(OPERATORS).parent.parent)
    parse = [sys.executable, "-c", PARSE_AND_GROUP, str(Path(OPERATORS).parent)]
    yield side_by_side("Cold `check`, against torchgen's parse and grouping", check, parse, tree, rounds)
    generator = [sys.executable, "-m", "torchgen.gen", "-s", sources, "-d", "out", "--mps", "--xpu", "--mtia"]
    few = max(rounds // 3, 2)
    yield side_by_side("Cold `check`, against `torchgen.gen --dry-run`", check, [*generator, "--dry-run"], tree, few)
    ours, peer = [*SHAPE_LSP, "generate", "declarations"], [*generator, "--generate", "declarations_yaml"]
    yield side_by_side("`generate declarations`, against torchgen", ours, peer, tree, few)
    larger = [*SHAPE_LSP, "check", "--exit-zero", str(tenfold)]
    yield side_by_side("Cold `check` of a tenfold file, against the real one", larger, check, tree, few, inverse=True)


def request_rows(client: Client, path: Path, where: str) -> Iterator[Row]:
    lines = path.read_text("utf-8").split("\n")
    names = [(number, 9) for number, line in enumerate(lines) if line.startswith("- func: ")][::13]
    arguments = [(number, lines[number].index("(") + 1) for number, _ in names]
    for method, places in (("hover", names), ("definition", names), ("completion", arguments)):
        # The first request reads the files around the operators.
        times = [client.time_request(f"textDocument/{method}", path, *place) for place in places][1:]
        yield f"{method.capitalize()}, {where}", latencies(times), "", ""


def edit_row(client: Client, peer: Client, path: Path, rounds: int) -> Row:
    """Each round has edits in both servers, so that a slow moment of the machine slows both."""
    own_edits, peer_edits = edits(client, path), edits(peer, path)
    own_times, peer_times, ratios = [], [], []
    for _ in range(rounds):
        ours = take(20, own_edits)
        time.sleep(REST_SECONDS)
        theirs = take(2, peer_edits)
        ratios.append(statistics.median(theirs) / statistics.median(ours))
        own_times += ours
        peer_times += theirs
    title = "Edit to diagnostics, against yaml-language-server"
    return title, latencies(own_times), latencies(peer_times), spread(ratios, "faster")


def endurance_rows(client: Client, path: Path) -> Iterator[Row]:
    own_edits, sizes = edits(client, path), []
    for _ in range(20):
        take(250, own_edits)
        time.sleep(REST_SECONDS)
        sizes.append(client.megabytes("VmRSS"))
    yield "Memory after 250 and 5,000 edits, resting after each 250", f"{sizes[0]:.0f} MB, {sizes[-1]:.0f} MB", "", ""
    take(5000, own_edits)
    yield "Memory after 5,000 more, with no rest", f"{client.megabytes('VmRSS'):.0f} MB", "", ""
    yield "Last of 200 keys sent at once, to diagnostics", f"{client.burst(path, 200) * 1000:.0f} ms", "", ""


def server_rows(tree: Path, tenfold: Path, rounds: int) -> Iterator[Row]:
    path = tree / OPERATORS
    with Client([*SHAPE_LSP, "server"]) as client:
        client.open(path)
        with Client(yaml_language_server()) as peer:
            peer.open(path)
            yield edit_row(client, peer, path, rounds)
            peer_memory = peer.megabytes("VmHWM")
        yield from request_rows(client, path, "in the wheel")
        memory = client.megabytes("VmHWM")
        yield "Server's peak memory", f"{memory:.0f} MB", f"{peer_memory:.0f} MB", f"{memory / peer_memory:.0%} of it"
        yield from endurance_rows(client, path)
        client.open(tree / SHAPES)
        yield "Edit of the shape file", latencies(take(100, edits(client, tree / SHAPES, "    return ", " "))), "", ""
    with Client([*SHAPE_LSP, "server"]) as large, Client([*SHAPE_LSP, "server"]) as real:
        large.open(tenfold)
        real.open(path)
        streams = edits(large, tenfold), edits(real, path)
        pairs = [[take(20, stream) for stream in streams] for _ in range(rounds)]
    times = [latencies([each for pair in pairs for each in pair[side]]) for side in (0, 1)]
    ratios = [statistics.median(ten) / statistics.median(one) for ten, one in pairs]
    yield "Edit of a tenfold file, against the real one", times[0], times[1], spread(ratios, "the time")


def whole_tree_rows(checkout: Path, rounds: int) -> Iterator[Row]:
    # A real tree may have findings.
    check, peer = [*SHAPE_LSP, "check", "--exit-zero"], [sys.executable, "-c", RUN_GENERATORS]
    related = [*check, "--with-related", "aten/src/ATen/native/native_functions.yaml"]
    title = "`check` of a checkout's operators and all their related files, against its generators"
    yield side_by_side(title, related, peer, checkout, rounds)
    yield side_by_side("`check` of the whole checkout, against its generators", [*check, "."], peer, checkout, rounds)


def checkout_rows(checkout: Path, rounds: int) -> Iterator[Row]:
    yield from whole_tree_rows(checkout, max(rounds // 5, 1))
    path = checkout.resolve() / "aten/src/ATen/native/native_functions.yaml"
    with Client([*SHAPE_LSP, "server"]) as client:
        client.open(path)
        first = next(n for n, line in enumerate(path.read_text("utf-8").split("\n")) if line.startswith("- func: "))
        waited = client.time_request("textDocument/definition", path, first, 9)
        yield "Indexing a checkout's kernels", f"{waited:.1f} s", "", ""
        yield from request_rows(client, path, "in the checkout")
        yield "Edit in the checkout", latencies(take(200, edits(client, path))), "", ""
        yield "Server's peak memory in the checkout", f"{client.megabytes('VmHWM'):.0f} MB", "", ""


def write_tenfold(tree: Path) -> Path:
    """Ten copies of the entries, renamed so that they do not collide. A few lose an exemption that goes by name."""
    lines = (tree / OPERATORS).read_text("utf-8").splitlines(keepends=True)
    first_words = {
        "- func: ": re.compile(r"(?<=func: )_*[A-Za-z0-9]+"),
        "  structured_delegate: ": re.compile(r"(?<=: )_*[A-Za-z0-9]+"),
        "  autogen: ": re.compile(r"(?<=[:,] )_*[A-Za-z0-9]+"),
    }
    copies = list(lines)
    for copy in range(9):
        for line in lines:
            pattern = next((each for start, each in first_words.items() if line.startswith(start)), None)
            copies.append(pattern.sub(rf"\g<0>x{copy}", line) if pattern else line)
    path = tree / "tenfold/native_functions.yaml"
    path.parent.mkdir()
    path.write_text("".join(copies), "utf-8")
    return path


def wheel_rows(scratch: Path, rounds: int) -> Iterator[Row]:
    tree = Path(shutil.copytree(torch_tree("2.13.0"), scratch / "torch")).resolve()
    tenfold = write_tenfold(tree)
    yield from command_rows(tree, tenfold, rounds)
    yield from server_rows(tree, tenfold, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--checkout", type=Path, help="a PyTorch checkout with its C++, to check and to index")
    parser.add_argument("--extension", type=Path, help="a clone of pytorch/extension-cpp")
    parser.add_argument("--vllm", type=Path, help="a git repository with vLLM 0.35.0")
    parser.add_argument("--only-projects", action="store_true", help="leave out the rows about torch's own files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # Both sides run from compiled bytecode, as they do once installed.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "bytecode"))
        print("| Measure | shape-lsp | Peer | Ratio (lowest to highest) |\n|---|---|---|---|")
        for rows in (
            () if options.only_projects else wheel_rows(Path(scratch), options.rounds),
            checkout_rows(options.checkout, options.rounds) if options.checkout else (),
            extension_rows(options.extension, options.rounds) if options.extension else (),
            vllm_rows(options.vllm, options.rounds) if options.vllm else (),
            growth_rows(Path(scratch), options.rounds),
        ):
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
