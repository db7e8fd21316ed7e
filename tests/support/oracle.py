"""Asks the real torchgen for its verdict. Run as a script, with a torchgen on PYTHONPATH.

Each line of standard input is a native_functions.yaml as a JSON string. Each line of output is null if the whole
generator accepts that file, or else its complaint.
"""

import contextlib
import io
import json
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

from torchgen import gen, utils

PACKAGED = Path(gen.__file__).parent / "packaged/ATen"


def verdict(text, folder):
    (folder / "native/native_functions.yaml").write_bytes(text.encode())
    gen._GLOBAL_PARSE_NATIVE_YAML_CACHE.clear()
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            gen.main()
    except Exception as error:
        site = traceback.extract_tb(error.__traceback__)[-1]
        return f"{Path(site.filename).name}:{site.lineno} {type(error).__name__}: {error}"[:300]
    return None


def main():
    source = Path(gen.__file__).read_text("utf-8")
    backends = [flag for flag in ("--mps", "--xpu", "--mtia") if f'"{flag}"' in source]
    # Everything is generated, and nothing written. The AOTInductor shim needs a full checkout to compare with.
    utils.FileManager._write_if_changed = lambda *arguments, **keywords: None
    gen.gen_aoti_c_shim_files = lambda **keywords: None
    gen.gen_aoti_c_shim = lambda *arguments, **keywords: ""
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        folder = Path(name, "ATen")
        shutil.copytree(PACKAGED, folder)
        sys.argv = ["gen", "--source-path", str(folder), "--install_dir", "out", *backends]
        for line in sys.stdin:
            print(json.dumps(verdict(json.loads(line), folder)), flush=True)


if __name__ == "__main__":
    main()
