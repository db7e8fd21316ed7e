# --with-related: a commit that changes only the YAML can break a mapping in a file that it leaves alone.
# require_serial: one process reads the related files once, and reports each finding once.
- id: shape-lsp
  name: shape-lsp
  description: Check PyTorch's operators, and custom ones in C++ and Python.
  entry: shape-lsp check --with-related --min-severity warning
  language: python
  require_serial: true
  files: &known-files |
    (?x)(^|/)(
      [^/]*_functions\.yaml
      | deprecated\.yaml
      | derivatives\.yaml
      | functions\.yaml
      | custom_ops\.yaml
      | quantized\.yaml
      | optimized\.yaml
      | functions_[^/]*\.yaml
      | operators\.yaml
      | [^/]*native_functions\.yaml
      | [^/]*\.cpp
      | [^/]*\.cc
      | [^/]*\.cxx
      | [^/]*\.cu
      | [^/]*\.hip
      | [^/]*\.mm
      | [^/]*\.h
      | [^/]*\.hh
      | [^/]*\.hpp
      | [^/]*\.cuh
      | [^/]*\.inl
      | [^/]*\.py
    )$

- id: shape-lsp-fix
  name: shape-lsp (fix)
  description: Apply the safe fixes, and report what is left.
  entry: shape-lsp check --with-related --min-severity warning --fix
  language: python
  require_serial: true
  files: *known-files

# always_run: pre-commit passes no deleted file, and would skip a commit that only deletes.
- id: shape-lsp-changes
  name: shape-lsp (changes)
  description: Report only the mistakes that this commit adds.
  entry: shape-lsp check --since HEAD --min-severity warning --no-default-path
  language: python
  require_serial: true
  always_run: true
  files: *known-files
