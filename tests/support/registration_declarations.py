"""Prints the lines of RegistrationDeclarations.h, with each operator's tags. Run with a release's torchgen."""

import json
from pathlib import Path

from torchgen import gen

native = Path(gen.__file__).parent / "packaged/ATen/native"
functions, indices = gen.parse_native_yaml(f"{native}/native_functions.yaml", f"{native}/tags.yaml")
print(json.dumps([[gen.compute_registration_declarations(each, indices), sorted(each.tags)] for each in functions]))
