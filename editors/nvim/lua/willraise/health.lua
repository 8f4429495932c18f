-- :checkhealth willraise
local willraise = require("willraise")

local M = {}

local function check_program(command)
  if type(command) ~= "table" then
    vim.health.info("The server is started by a function of yours")
  elseif vim.fn.executable(command[1]) == 1 then
    vim.health.ok("Server: " .. vim.fn.exepath(command[1]))
  else
    vim.health.error(
      command[1] .. " is not on the PATH",
      "Run `pip install .` in a clone of willraise, or set `cmd` with vim.lsp.config()"
    )
  end
end

local function check_project(project)
  vim.health.start("willraise: " .. vim.uri_to_fname(project.uri))
  if type(project.environment) == "string" then
    vim.health.ok("Environment: " .. project.environment)
  end
  for _, library in ipairs(willraise.libraries(project)) do
    vim.health.ok(library)
  end
  for _, name in ipairs(project.missing) do
    vim.health.warn(
      name .. " is used but not in the environment, so only the catalog checks it",
      "Set `python` in the settings, or run `willraise sources add " .. name .. "`"
    )
  end
  for _, problem in ipairs(project.problems) do
    vim.health.error(problem)
  end
end

function M.check()
  vim.health.start("willraise")
  if vim.fn.has("nvim-0.11.3") == 0 then
    vim.health.error("Neovim 0.11.3 or later is needed")
    return
  end
  check_program(vim.lsp.config.willraise.cmd)
  if vim.lsp.is_enabled("willraise") then
    vim.health.ok("The configuration is enabled")
  else
    vim.health.warn("The configuration is not enabled", 'Call vim.lsp.enable("willraise")')
  end
  local clients = vim.lsp.get_clients({ name = "willraise" })
  if #clients == 0 then
    vim.health.info("No server is running: open a Python file to see its environment here")
  end
  for _, client in ipairs(clients) do
    for _, project in ipairs(willraise.projects(client)) do
      check_project(project)
    end
  end
end

return M
