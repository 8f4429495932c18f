// The interpreter that the user selected in the Python extension, which need not be installed.
import type { PythonExtension } from "@vscode/python-extension";
import * as path from "node:path";
import * as vscode from "vscode";

export class Interpreters implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  private api: PythonExtension | undefined;
  private subscription: vscode.Disposable | undefined;
  readonly onDidChange = this.changed.event;

  constructor(private readonly log: vscode.LogOutputChannel) {}

  /** Starts following the Python extension. Call it again when extensions come or go. */
  async connect(): Promise<void> {
    const extension = vscode.extensions.getExtension<PythonExtension>("ms-python.python");
    if (this.api !== undefined || extension === undefined) {
      return;
    }
    try {
      const api = await extension.activate();
      this.subscription?.dispose();
      this.subscription = api.environments.onDidChangeActiveEnvironmentPath(() => this.changed.fire());
      this.api = api;
      this.changed.fire();
    } catch (error) {
      this.log.warn(`The Python extension gave no interpreter: ${error}`);
    }
  }

  selected(resource: vscode.Uri | undefined): string | undefined {
    const selected = this.api?.environments.getActiveEnvironmentPath(resource).path;
    // With nothing selected it answers "python", and the server's own search does better.
    return selected !== undefined && path.isAbsolute(selected) ? selected : undefined;
  }

  dispose(): void {
    this.subscription?.dispose();
    this.changed.dispose();
  }
}
