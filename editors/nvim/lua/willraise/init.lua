-- What the running servers said about their environments, for status lines and :checkhealth.
local M = {}

local status_by_client = {}

--- Keeps a `willraise/status` notification.
function M.record(client_id, status)
  status_by_client[client_id] = status
  vim.cmd.redrawstatus()
end

--- The projects that a client's server has loaded.
function M.projects(client)
  return vim.tbl_get(status_by_client, client.id, "projects") or {}
end

--- The libraries found for a project or a document, as sorted "name version" strings.
function M.libraries(subject)
  local found = {}
  for name, version in pairs(subject.libraries) do
    if version ~= vim.NIL then
      local note = vim.list_contains(subject.fetched or {}, name) and " (fetched, not installed)" or ""
      table.insert(found, name .. " " .. version .. note)
    end
  end
  table.sort(found)
  return found
end

--- What a buffer is checked against, for a status line, such as "vllm 0.35.0, sglang not found".
function M.status(buffer)
  local parts = {}
  for _, client in ipairs(vim.lsp.get_clients({ name = "willraise", bufnr = buffer or 0 })) do
    for _, document in ipairs(vim.tbl_get(status_by_client, client.id, "documents") or {}) do
      if document.uri == vim.uri_from_bufnr(buffer or 0) then
        vim.list_extend(parts, M.libraries(document))
        for _, name in ipairs(document.missing) do
          table.insert(parts, name .. " not found")
        end
      end
    end
  end
  return table.concat(parts, ", ")
end

return M
