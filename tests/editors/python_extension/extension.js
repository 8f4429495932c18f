const vscode = require("vscode");

exports.activate = () => {
  const interpreters = JSON.parse(process.env.MOCK_INTERPRETERS);
  const changed = new vscode.EventEmitter();
  vscode.commands.registerCommand("mock.nextInterpreter", () => {
    interpreters.push(interpreters.shift());
    changed.fire({ path: interpreters[0] });
  });
  // As many extensions do. It keeps a document open after its tab has gone.
  vscode.window.onDidChangeActiveTextEditor((editor) => {
    if (editor?.document.uri.scheme === "file") {
      vscode.workspace.openTextDocument(editor.document.uri).then(undefined, () => {});
    }
  });
  return {
    environments: {
      getActiveEnvironmentPath: () => ({ path: interpreters[0] }),
      onDidChangeActiveEnvironmentPath: changed.event,
    },
  };
};
