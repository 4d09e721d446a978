-- Acts as a user of the open kernel, and prints what Neovim shows as JSON.

local function screen()
  vim.cmd("redraw!")
  local rows = {}
  for row = 1, vim.o.lines do
    rows[row] = ""
    for column = 1, vim.o.columns do
      rows[row] = rows[row] .. vim.fn.screenstring(row, column)
    end
  end
  return table.concat(rows, "\n")
end

local function wait_for(what, condition)
  assert(vim.wait(20000, condition, 20), "no " .. what .. " came:\n" .. screen())
end

vim.o.lines, vim.o.columns = 30, 120
local seen = {}

wait_for("diagnostics", function() return #vim.diagnostic.get(0) > 0 end)
seen.diagnostics = vim.tbl_map(function(it)
  return { code = it.code, marked = vim.api.nvim_buf_get_text(0, it.lnum, it.col, it.end_lnum, it.end_col, {})[1] }
end, vim.diagnostic.get(0))
seen.broken = screen()

vim.fn.search("glbal")
vim.lsp.buf.code_action({ apply = true })
wait_for("fix", function() return #vim.diagnostic.get(0) == 0 end)
wait_for("hints", function() return screen():find("sectors") ~= nil end)
seen.mended = screen()

vim.fn.search("total")
wait_for("colours", function()
  screen()
  seen.colours = vim.tbl_map(function(token) return token.type end, vim.lsp.semantic_tokens.get_at_pos() or {})
  return #seen.colours > 0
end)

io.stdout:write(vim.json.encode(seen))
vim.cmd("quitall!")
