-- Neovim 0.11+ reads this file when it is told `vim.lsp.enable('shape_lsp')`.

local known_names = {
  '*shape_functions.py',
  'symbolic_shape_registry*.cpp',
  'serialized_shape_function_registry.cpp',
  'shape_functions*.h',
  'abstract_interp_lib_gen.py',
  '*_functions.yaml',
  'deprecated.yaml',
  'derivatives.yaml',
  'functions.yaml',
  'custom_ops.yaml',
  'quantized.yaml',
  'optimized.yaml',
  'functions_*.yaml',
  'operators.yaml',
  '*native_functions.yaml',
}

local known_paths = {
  '**/torch/_meta_registrations.py',
  '**/torch/_decomp/decompositions*.py',
  '**/torch/_refs/**/*.py',
  '**/torch/_inductor/decomposition.py',
  '**/aten_*_type.cpp',
  '**/*_native_functions.cpp',
  '**/op_*.cpp',
  '**/aten/src/ATen/**/*.cpp',
  '**/aten/src/ATen/**/*.cu',
  '**/aten/src/ATen/**/*.mm',
}

local function matches(globs, text)
  return vim.iter(globs):any(function(glob)
    -- To Vim, `*` already stands for any folders, and `**/` for at least one.
    return vim.fn.match(text, '\\C' .. vim.fn.glob2regpat((glob:gsub('/%*%*/', '/')))) >= 0
  end)
end

---@type vim.lsp.Config
return {
  cmd = { 'shape-lsp', 'server' },
  filetypes = { 'yaml', 'python', 'cpp', 'c', 'cuda', 'objcpp' },
  -- The server attaches only if `on_dir` is called.
  root_dir = function(buffer, on_dir)
    local path = vim.api.nvim_buf_get_name(buffer)
    if matches(known_names, vim.fs.basename(path)) or matches(known_paths, vim.fs.normalize(path)) then
      -- The results of `# >>>` examples are inlay hints, which are off by default. An `on_attach` would replace the user's.
      if vim.bo[buffer].filetype == 'python' then
        vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
      end
      on_dir(vim.fs.root(buffer, '.git') or vim.fs.dirname(path))
    end
  end,
}
