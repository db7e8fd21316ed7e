"""For tests of custom operators in Python."""

import json
import subprocess

#: What the examples in the rules' docstrings leave out.
IMPORTS = "import torch\nfrom torch import Tensor\nfrom typing import List, Optional, Sequence, Tuple\n"

_IMPORT_EACH = """
import importlib, json, sys, warnings
warnings.simplefilter("ignore")
sys.path.insert(0, sys.argv[1])
errors = []
for index in range(int(sys.argv[2])):
    try:
        importlib.import_module(f"module{index}")
        errors.append(None)
    except Exception as error:
        errors.append(f"{type(error).__name__}: {error}")
print(json.dumps(errors))
"""


def import_errors(torch_python, folder, texts):
    """What importing each module raises in the real torch, or None. Each gets its own namespace for `mylib`."""
    for index, text in enumerate(texts):
        (folder / f"module{index}.py").write_text(text.replace("mylib", f"mylib{index}"), "utf-8")
    command = [torch_python, "-c", _IMPORT_EACH, folder, str(len(texts))]
    return json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1])
