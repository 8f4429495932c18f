// The user's settings, with the variables in their paths filled in.
import * as vscode from "vscode";
import { substitute } from "./variables";

export function settingsFor(resource: vscode.Uri | undefined) {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const scope = {
    folder: ((resource && vscode.workspace.getWorkspaceFolder(resource)) ?? folders.at(0))?.uri.fsPath,
    named: Object.fromEntries(folders.map((folder) => [folder.name, folder.uri.fsPath])),
    environment: vscode.workspace.isTrusted ? process.env : {},
  };
  const settings = vscode.workspace.getConfiguration("willraise", resource);
  // A value of the wrong type goes to the server as it is, which says what is wrong with it.
  const filled = (value: unknown): unknown =>
    typeof value === "string" ? substitute(value, scope) : Array.isArray(value) ? value.map(filled) : value;
  return {
    path: filled(settings.get("path")),
    python: filled(settings.get("python")),
    extraSearchPaths: filled(settings.get("extraSearchPaths")),
    catalogPaths: filled(settings.get("catalogPaths")),
    gpu: settings.get("gpu"),
    ignore: settings.get("ignore"),
    inferReceivers: settings.get("inferReceivers"),
    diagnosticMode: settings.get("diagnosticMode"),
  };
}
