// Which documents the server is for.
import * as vscode from "vscode";

/** The catalogued libraries, which build.mjs fills in. */
declare const LIBRARIES: string[];

const PAGES = ["markdown", "restructuredtext"];
const LANGUAGES = [
  "python",
  "shellscript",
  "dockerfile",
  "dockercompose",
  "yaml",
  "github-actions-workflow",
  "helm",
  ...PAGES,
];

export const SELECTOR = [
  ...LANGUAGES.flatMap((language) => [
    { scheme: "file", language },
    { scheme: "untitled", language },
  ]),
  { scheme: "vscode-notebook-cell", language: "python" },
];

/** The document in front of the user, if it is of a kind that is checked. A notebook gives a cell. */
export function activeDocument(): vscode.TextDocument | undefined {
  const cells = vscode.window.activeNotebookEditor?.notebook.getCells().map((cell) => cell.document) ?? [];
  const { activeTextEditor: active, visibleTextEditors } = vscode.window;
  // The log counts as an editor while it has the focus.
  const editors = active?.document.uri.scheme === "output" ? visibleTextEditors : active ? [active] : [];
  const documents = [...editors.map((editor) => editor.document), ...cells];
  return documents.find((each) => vscode.languages.match(SELECTOR, each) > 0);
}

/** Whether a document is reason enough to ask the user to install the server. */
export function needsServer(document: vscode.TextDocument | undefined): boolean {
  if (document === undefined || PAGES.includes(document.languageId)) {
    return false;
  }
  return document.languageId === "python" || LIBRARIES.some((name) => document.getText().includes(name));
}

export function onDidChangeActiveDocument(listener: () => void): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(listener),
    vscode.window.onDidChangeActiveNotebookEditor(listener),
    // A change of language closes the document and opens it again.
    vscode.workspace.onDidOpenTextDocument(listener),
  );
}
