-- Neovim has no filetype for HIP, and attaches a server only to a buffer that has one. Any other rule goes first.
vim.filetype.add({ pattern = { ['.*%.hip'] = { 'cpp', { priority = -math.huge } } } })
