const vscode = require("vscode");

exports.activate = () => {
  const interpreters = JSON.parse(process.env.MOCK_INTERPRETERS);
  const changed = new vscode.EventEmitter();
  vscode.commands.registerCommand("mock.nextInterpreter", () => {
    interpreters.push(interpreters.shift());
    changed.fire({ path: interpreters[0] });
  });
  return {
    environments: {
      getActiveEnvironmentPath: () => ({ path: interpreters[0] }),
      onDidChangeActiveEnvironmentPath: changed.event,
    },
  };
};
