-- The configuration that vim.lsp.enable("willraise") loads.
return {
  cmd = { "willraise", "server" },
  filetypes = {
    "python", "sh", "bash", "dockerfile", "yaml", "yaml.docker-compose", "helm", "markdown", "rst",
  },
  root_markers = { { "willraise.toml", "pyproject.toml" }, ".venv", ".git" },
  capabilities = { experimental = { willraiseStatus = true } },
  handlers = {
    ["willraise/status"] = function(_, status, context)
      require("willraise").record(context.client_id, status)
    end,
  },
}
