-- Run as `nvim --clean --headless -n -l neovim.lua PLUGIN SCENARIO [FILE...]`. Prints what the scenario saw, as JSON.

vim.opt.runtimepath:prepend(arg[1])
vim.cmd.runtime('ftdetect/shape_lsp.lua') -- Start-up does this for a plugin that init.lua adds.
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

--- Types keys, completes the last word, and leaves Insert mode.
local function type_and_complete(keys)
  vim.o.completeopt = 'menuone,noinsert'
  -- The menu needs Insert mode, which ends with the keys, so one of them waits for it.
  vim.keymap.set('i', '<F2>', function()
    wait_for('the menu', function() return #vim.fn.complete_info().items > 0 end)
  end)
  vim.api.nvim_feedkeys(vim.keycode(keys .. '<C-x><C-o><F2><C-y><Esc>'), 'tx', false)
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
  type_and_complete('3GoSparseCU')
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

local function is_attached() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end

local function has_finding(rule)
  return vim.iter(vim.diagnostic.get(0)):any(function(found) return found.code == rule end)
end

--- The highlighted parts of the cursor's line, each with its type.
local function tokens_of_line()
  local row, line, tokens = vim.fn.line('.') - 1, vim.fn.getline('.'), {}
  for column = 0, #line - 1 do
    for _, token in ipairs(vim.lsp.semantic_tokens.get_at_pos(0, row, column) or {}) do
      if token.start_col == column then
        table.insert(tokens, line:sub(column + 1, token.end_col) .. ' ' .. token.type)
      end
    end
  end
  return tokens
end

function scenarios.extension()
  local seen = {}
  vim.cmd.edit('ops.cpp')
  wait_for('the finding', function() return has_finding('legacy-type') end)

  vim.fn.search('"fade_(')
  wait_for('the tokens', function() return #tokens_of_line() > 0 end)
  seen.tokens = tokens_of_line()

  vim.fn.search('int64_t')
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title == 'Write `int`' end })
  wait_for('the finding to go', function() return not has_finding('legacy-type') end)
  seen.fixed = vim.trim(vim.fn.getline('.'))

  vim.fn.search([[impl("\zsecho]])
  vim.lsp.buf.hover()
  wait_for('the hover window', function() return vim.b.lsp_floating_preview ~= nil end)
  seen.hover = text_of(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview))

  local impl = vim.fn.line('.')
  vim.lsp.buf.definition()
  wait_for('the jump', function() return vim.fn.line('.') ~= impl end)
  seen.definition = vim.trim(vim.fn.getline('.'))

  type_and_complete(impl .. 'Gom.impl("fa')
  seen.completed = vim.trim(vim.fn.getline('.'))

  vim.cmd.edit('kernels.h')
  wait_for('the header to attach', is_attached)
  return seen
end

local function floating_text()
  wait_for('a floating window', function() return vim.b.lsp_floating_preview ~= nil end)
  local window = vim.b.lsp_floating_preview
  local text = text_of(vim.api.nvim_win_get_buf(window))
  vim.api.nvim_win_close(window, true)
  vim.b.lsp_floating_preview = nil
  return text
end

local function has_message(text)
  return vim.iter(vim.diagnostic.get(0)):any(function(found) return found.message:find(text, 1, true) ~= nil end)
end

function scenarios.python_half()
  local seen = {}
  vim.cmd.edit('audio.py')
  -- The schema of this call is in C++, so the project has been read by now.
  wait_for('the finding', function() return has_message('lenght') end)

  vim.fn.search('"peak(')
  wait_for('the tokens', function() return #tokens_of_line() > 0 end)
  seen.tokens = vim.list_slice(tokens_of_line(), 1, 3)

  vim.fn.search('lenght')
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find('`length') ~= nil end })
  wait_for('the finding to go', function() return not has_message('lenght') end)
  seen.fixed = vim.trim(vim.fn.getline('.'))

  vim.fn.search([[audio\.\zsamplify_]])
  vim.lsp.buf.hover()
  seen.hover = floating_text()

  type_and_complete('otorch.ops.audio.ec')
  vim.api.nvim_feedkeys(vim.keycode('A(wet, 1<Esc>'), 'tx', false)
  seen.completed = vim.trim(vim.fn.getline('.'))
  vim.lsp.buf.signature_help()
  seen.signature = floating_text()
  vim.api.nvim_feedkeys(vim.keycode('A)<Esc>'), 'tx', false)

  vim.fn.search('echo', 'b')
  vim.lsp.buf.definition()
  wait_for('the jump', function() return vim.fn.expand('%:t') == 'ops.cpp' end)
  seen.definition = vim.trim(vim.fn.getline('.'))

  vim.cmd.buffer('audio.py')
  vim.fn.search([[audio\.\zsecho]])
  vim.lsp.buf.rename('reverb')
  wait_for('the rename', function() return vim.fn.getline('.'):find('reverb') ~= nil end)
  vim.cmd('silent wall')
  return seen
end

function scenarios.call_is_typed()
  vim.cmd.edit('model.py')
  local seen = { before = is_attached() }
  -- Vim reports a change only when no more keys are waiting.
  vim.keymap.set('i', '<F3>', function()
    vim.api.nvim_exec_autocmds('TextChangedI', { buffer = 0 })
    wait_for('the file to attach', function() return vim.bo.omnifunc:find('vim.lsp') ~= nil end)
  end)
  type_and_complete('Gotorch.ops.au<F3>')
  seen.completed = vim.fn.getline('.')
  return seen
end

function scenarios.kernel_first()
  vim.cmd.edit('kernels.hip')
  wait_for('the kernels to attach', is_attached)
  return vim.fs.basename(vim.lsp.get_clients({ bufnr = 0 })[1].root_dir)
end

function scenarios.becomes_ours()
  vim.cmd.edit('main.cpp')
  vim.api.nvim_feedkeys(vim.keycode('GoTORCH_LIBRARY(new, m) { m.def("f(double x) -> ()"); }<Esc>'), 'tx', false)
  wait_for('the finding', function() return has_finding('legacy-type') end)
  return #vim.lsp.get_clients()
end

io.stdout:write(vim.json.encode(scenarios[arg[2]]()))
