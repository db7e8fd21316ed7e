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

local function is_known(name)
  return vim.iter(known_names):any(function(glob)
    return vim.fn.match(name, '\\C' .. vim.fn.glob2regpat(glob)) >= 0
  end)
end

---@type vim.lsp.Config
return {
  cmd = { 'shape-lsp', 'server' },
  filetypes = { 'yaml', 'python', 'cpp', 'c' },
  -- The server attaches only if `on_dir` is called.
  root_dir = function(buffer, on_dir)
    local path = vim.api.nvim_buf_get_name(buffer)
    if is_known(vim.fs.basename(path)) then
      -- The results of `# >>>` examples are inlay hints, which are off by default. An `on_attach` would replace the user's.
      if vim.bo[buffer].filetype == 'python' then
        vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
      end
      on_dir(vim.fs.root(buffer, '.git') or vim.fs.dirname(path))
    end
  end,
}
