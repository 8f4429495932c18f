-- Types a mistake, reads its hover and takes its fix, as a user would. Prints what it saw as JSON.
local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(90000, condition, 20), "never saw " .. what)
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n") .. "\n"
end

local function floating_window()
  return vim.iter(vim.api.nvim_list_wins()):find(function(window)
    return vim.api.nvim_win_get_config(window).relative ~= ""
  end)
end

vim.opt.runtimepath:prepend(arg[1])
vim.cmd("filetype on")
vim.lsp.enable("willraise")
vim.cmd.edit("serve.py")
local buffer = vim.api.nvim_get_current_buf()
wait_for("the status", function()
  return require("willraise").status(buffer) ~= ""
end)
seen.status = require("willraise").status(buffer)

vim.fn.search('"w13"')
vim.cmd("normal! lrW")
wait_for("the diagnostic", function()
  return #vim.diagnostic.get(buffer) == 1
end)
local diagnostic = vim.diagnostic.get(buffer)[1]
seen.message = diagnostic.message
seen.related = diagnostic.user_data.lsp.relatedInformation
seen.marked =
  vim.api.nvim_buf_get_text(buffer, diagnostic.lnum, diagnostic.col, diagnostic.end_lnum, diagnostic.end_col, {})

vim.lsp.buf.hover()
wait_for("the hover", floating_window)
seen.hover = text_of(vim.api.nvim_win_get_buf(floating_window()))
vim.api.nvim_win_close(floating_window(), true)

vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.isPreferred
  end,
})
wait_for("the diagnostic clear", function()
  return #vim.diagnostic.get(buffer) == 0
end)
seen.fixed = text_of(buffer)

vim.cmd("checkhealth willraise")
seen.health = text_of(0)

io.stdout:write(vim.json.encode(seen))
vim.cmd("qall!")
