// Keeps Problems to the files that the user has open, unless the whole workspace is checked.
//
// The server clears a file's findings when it is told that the file has closed. But VS Code keeps
// a document open for minutes after its tab has gone, if any extension has looked at it.
import * as vscode from "vscode";

type Publish = (uri: vscode.Uri, diagnostics: vscode.Diagnostic[]) => void;

const CELL = "vscode-notebook-cell";

export class Problems implements vscode.Disposable {
  private readonly files = new Map<string, { isShown: boolean; uri: vscode.Uri; show(shown: boolean): void }>();
  private readonly subscription = vscode.Disposable.from(
    vscode.window.tabGroups.onDidChangeTabs(() => this.review()),
    vscode.window.onDidChangeVisibleTextEditors(() => this.review()),
    vscode.workspace.onDidChangeConfiguration(() => this.review()),
  );

  receive(uri: vscode.Uri, diagnostics: vscode.Diagnostic[], publish: Publish): void {
    const show = (shown: boolean) => publish(uri, shown ? diagnostics : []);
    const isShown = isWanted(uri, openResources());
    if (diagnostics.length > 0) {
      this.files.set(uri.toString(), { isShown, uri, show });
    } else {
      this.files.delete(uri.toString());
    }
    show(isShown);
  }

  /** Call it when the server stops, so that none of its findings comes back. */
  forget(): void {
    this.files.clear();
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private review(): void {
    const open = openResources();
    for (const file of this.files.values()) {
      if (file.isShown !== isWanted(file.uri, open)) {
        file.isShown = !file.isShown;
        file.show(file.isShown);
      }
    }
  }
}

function isWanted(uri: vscode.Uri, open: vscode.Uri[]): boolean {
  if (uri.scheme === CELL) {
    // A cell has the path of its notebook.
    return open.some((each) => each.path === uri.path);
  }
  const mode = vscode.workspace.getConfiguration("willraise", uri).get("diagnosticMode");
  return mode === "workspace" || open.some((each) => each.toString() === uri.toString());
}

/** What is in a tab of any kind, or in an editor without one, such as a peek. */
function openResources(): vscode.Uri[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const inputs = tabs.map((tab) => tab.input as { uri?: vscode.Uri; modified?: vscode.Uri } | undefined);
  return [
    ...inputs.flatMap((input) => input?.modified ?? input?.uri ?? []),
    ...vscode.window.visibleTextEditors.map((editor) => editor.document.uri),
  ];
}
