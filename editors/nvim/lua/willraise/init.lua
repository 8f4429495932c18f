-- What the running servers said about their environments, for status lines and :checkhealth.
local M = {}

local projects_by_client = {}

--- Keeps the projects of a `willraise/status` notification.
function M.record(client_id, projects)
  projects_by_client[client_id] = projects
  vim.cmd.redrawstatus()
end

--- The projects that a client's server has loaded.
function M.projects(client)
  return projects_by_client[client.id] or {}
end

--- The libraries found in a project, as sorted "name version" strings.
function M.libraries(project)
  local found = {}
  for name, version in pairs(project.libraries) do
    if version ~= vim.NIL then
      table.insert(found, name .. " " .. version)
    end
  end
  table.sort(found)
  return found
end

--- A short text for a status line, such as "vllm 0.35.0, sglang not found".
function M.status(buffer)
  local parts = {}
  for _, client in ipairs(vim.lsp.get_clients({ name = "willraise", bufnr = buffer or 0 })) do
    for _, project in ipairs(M.projects(client)) do
      vim.list_extend(parts, M.libraries(project))
      for _, name in ipairs(project.missing) do
        table.insert(parts, name .. " not found")
      end
    end
  end
  return table.concat(parts, ", ")
end

return M
