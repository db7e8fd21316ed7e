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

-- Files that only their content tells from others.
local known_sources = {
  {
    suffixes = { '.cpp', '.cc', '.cxx', '.cu', '.hip', '.mm', '.h', '.hh', '.hpp', '.cuh', '.inl' },
    words = { 'TORCH_LIBRARY' },
    quiet_words = {},
    weak_words = { 'Tensor' },
  },
  {
    suffixes = { '.py' },
    words = { 'torch.library', 'torch._library' },
    quiet_words = { 'torch.ops', 'register_fake', 'register_autograd', 'from torch import library', 'from torch import ops' },
    weak_words = { 'torch' },
  },
}

local function matches(globs, text)
  return vim.iter(globs):any(function(glob)
    -- To Vim, `*` already stands for any folders, and `**/` for at least one.
    return vim.fn.match(text, '\\C' .. vim.fn.glob2regpat((glob:gsub('/%*%*/', '/')))) >= 0
  end)
end

local function has_word(text, words)
  return vim.iter(words):any(function(word) return text:find(word, 1, true) ~= nil end)
end

local function contains(buffer, words)
  return has_word(table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n'), words)
end

local function has_server(root)
  -- `get_clients` leaves out one that is still starting.
  local clients = vim.lsp.get_clients({ name = 'shape_lsp', _uninitialized = true })
  return vim.iter(clients):any(function(client) return client.root_dir == root end)
end

--- The searches that found nothing, and are not made again.
local fruitless = {}

--- Calls `on_found` if a source of the repository has a format's word. Git searches in the background.
local function search_repository(root, source, on_found)
  local key = root .. '\n' .. source.words[1]
  if fruitless[key] or vim.fn.executable('git') == 0 or not vim.uv.fs_stat(vim.fs.joinpath(root, '.git')) then
    return
  end
  local command = { 'git', '-c', 'core.fsmonitor=false', 'grep', '--quiet', '--untracked', '--fixed-strings' }
  for _, word in ipairs(source.words) do
    vim.list_extend(command, { '-e', word })
  end
  table.insert(command, '--')
  vim.list_extend(command, vim.tbl_map(function(suffix) return '*' .. suffix end, source.suffixes))
  vim.system(command, { cwd = root, timeout = 10000 }, function(done)
    fruitless[key] = done.code ~= 0
    if done.code == 0 then
      vim.schedule(on_found)
    end
  end)
end

--- A kernel's file has none of those words, so once a project has a server, that gets all of its sources and decides.
local function attach_by_content(buffer, root, source, attach)
  local group = vim.api.nvim_create_augroup('shape_lsp.waiting', { clear = false })
  local words = vim.list_extend(vim.list_slice(source.words), source.quiet_words)
  local function stop_waiting() vim.api.nvim_clear_autocmds({ group = group, buffer = buffer }) end
  local function attach_now()
    -- While it waited, the buffer may have been closed, or the server turned off.
    if vim.api.nvim_buf_is_loaded(buffer) and (not vim.lsp.is_enabled or vim.lsp.is_enabled('shape_lsp')) then
      stop_waiting()
      attach()
    end
  end
  local function attach_if_ours()
    if has_server(root) or contains(buffer, words) then
      attach_now()
      return true
    end
  end

  stop_waiting()
  if not attach_if_ours() then
    local events = { 'BufEnter', 'InsertLeave', 'TextChanged' }
    vim.api.nvim_create_autocmd(events, { group = group, buffer = buffer, callback = function() attach_if_ours() end })
    -- Completion is wanted before Insert mode ends. For each key, only the line is searched.
    vim.api.nvim_create_autocmd({ 'TextChangedI', 'TextChangedP' }, {
      group = group,
      buffer = buffer,
      callback = function()
        if has_word(vim.api.nvim_get_current_line(), words) then
          attach_now()
        end
      end,
    })
    if contains(buffer, source.weak_words) then
      search_repository(root, source, attach_now)
    end
  end
end

--- The results of `# >>>` examples are inlay hints, which are off by default. An `on_attach` would replace the user's.
local function show_examples(buffer)
  if vim.bo[buffer].filetype == 'python' then
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end
end

---@type vim.lsp.Config
return {
  cmd = { 'shape-lsp', 'server' },
  filetypes = { 'yaml', 'python', 'cpp', 'c', 'cuda', 'hip', 'objcpp' },
  -- The server attaches only if `on_dir` is called.
  root_dir = function(buffer, on_dir)
    local path = vim.api.nvim_buf_get_name(buffer)
    local root = vim.fs.root(buffer, '.git') or vim.fs.dirname(path)
    local suffix = path:match('%.%w+$')
    local source = vim.iter(known_sources):find(function(each) return vim.list_contains(each.suffixes, suffix) end)
    if matches(known_names, vim.fs.basename(path)) or matches(known_paths, vim.fs.normalize(path)) then
      show_examples(buffer)
      on_dir(root)
    elseif source then
      attach_by_content(buffer, root, source, function()
        if contains(buffer, { '# >>>' }) then
          show_examples(buffer)
        end
        on_dir(root)
      end)
    end
  end,
}
