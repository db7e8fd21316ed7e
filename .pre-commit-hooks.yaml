# --with-related: a commit that changes only the YAML can break a mapping in a file that it leaves alone.
# require_serial: one process reads the related files once, and reports each finding once.
- id: shape-lsp
  name: shape-lsp
  description: Check PyTorch's operator definitions and shape functions.
  entry: shape-lsp check --with-related
  language: python
  require_serial: true
  files: &known-files |
    (?x)(^|/)(
      [^/]*native_functions\.yaml
      | (derivatives|xpu_functions|functions|custom_ops|quantized|optimized)\.yaml
      | [^/]*shape_functions\.py
      | abstract_interp_lib_gen\.py
      | symbolic_shape_registry[^/]*\.cpp
      | serialized_shape_function_registry\.cpp
      | shape_functions[^/]*\.h
    )$

- id: shape-lsp-fix
  name: shape-lsp (fix)
  description: Apply the safe fixes, and report what is left.
  entry: shape-lsp check --with-related --fix
  language: python
  require_serial: true
  files: *known-files
