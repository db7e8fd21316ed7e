-- Run as `nvim --clean --headless -n -l neovim.lua PLUGIN SCENARIO [FILE...]`. Prints what the scenario saw, as JSON.

vim.opt.runtimepath:prepend(arg[1])
vim.lsp.enable('shape_lsp')

local function wait_for(what, condition)
  assert(vim.wait(120000, condition, 20), 'gave up waiting for ' .. what)
end

local function open_operators()
  vim.cmd.edit('native_functions.yaml')
  wait_for('a diagnostic', function() return #vim.diagnostic.get(0) > 0 end)
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n') .. '\n'
end

local scenarios = {}

function scenarios.diagnostics()
  open_operators()
  return vim.tbl_map(function(found)
    local marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})
    return { rule = found.code, marked = marked[1] }
  end, vim.diagnostic.get(0))
end

function scenarios.hover()
  open_operators()
  vim.fn.search('frames')
  vim.lsp.buf.hover()
  wait_for('the hover window', function() return vim.b.lsp_floating_preview ~= nil end)
  return text_of(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview))
end

function scenarios.definition()
  open_operators()
  vim.fn.search('frames')
  vim.lsp.buf.definition()
  wait_for('the jump', function() return vim.bo.filetype == 'python' end)
  return { file = vim.fn.expand('%:t'), word = vim.fn.expand('<cword>') }
end

function scenarios.quick_fix()
  open_operators()
  vim.fn.search('int64_t')
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title == 'Write `int`' end })
  wait_for('the finding to go', function() return #vim.diagnostic.get(0) == 0 end)
  return text_of(0)
end

function scenarios.completion()
  open_operators()
  vim.o.completeopt = 'menuone,noinsert'
  -- The menu needs Insert mode, which ends with the keys, so one of them waits for it.
  vim.keymap.set('i', '<F2>', function()
    wait_for('the menu', function() return #vim.fn.complete_info().items > 0 end)
  end)
  vim.api.nvim_feedkeys(vim.keycode('3GoSparseCU<C-x><C-o><F2><C-y><Esc>'), 'tx', false)
  return vim.fn.getline(4)
end

function scenarios.inlay_hints()
  vim.cmd.edit('_shape_functions.py')
  local namespace = vim.api.nvim_create_namespace('nvim.lsp.inlayhint')
  local function drawn() return vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true }) end
  wait_for('a hint', function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 end)
  vim.cmd('redraw!')
  return vim.tbl_map(function(mark)
    return vim.iter(mark[4].virt_text):map(function(part) return part[1] end):join('')
  end, drawn())
end

function scenarios.settings()
  vim.lsp.config('shape_lsp', { settings = { ['shape-lsp'] = { ['torch-version'] = '2.4' } } })
  open_operators()
  local params = { textDocument = vim.lsp.util.make_text_document_params() }
  return vim.lsp.get_clients({ bufnr = 0 })[1]:request_sync('shape-lsp/release', params, 120000).result
end

function scenarios.attached()
  for _, name in ipairs(vim.list_slice(arg, 3)) do
    vim.cmd.edit(name)
  end
  -- Buffers attach in order, so once this last one has findings, the others are decided.
  vim.cmd.edit('last/native_functions.yaml')
  wait_for('a diagnostic', function() return #vim.diagnostic.get(0) > 0 end)
  return vim.tbl_filter(function(name)
    return #vim.lsp.get_clients({ bufnr = vim.fn.bufadd(name) }) > 0
  end, vim.list_slice(arg, 3))
end

io.stdout:write(vim.json.encode(scenarios[arg[2]]()))
