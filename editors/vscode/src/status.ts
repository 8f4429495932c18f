// The status bar item: the active file's environment and library versions, or what is missing.
import * as path from "node:path";
import * as vscode from "vscode";

/** One project in the server's `willraise/status` notification. */
export interface ProjectStatus {
  uri: string;
  environment: string | null;
  python: string | null;
  libraries: Record<string, string | null>;
  missing: string[];
  problems: string[];
}

export class StatusItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  private readonly subscription = vscode.window.onDidChangeActiveTextEditor(() => this.showActive());
  private projects: ProjectStatus[] = [];

  starting(): void {
    this.projects = [];
    this.show("$(sync~spin) willraise", ["Starting"], "willraise.showLog", false);
  }

  failed(summary: string, detail: string, command: string): void {
    this.projects = [];
    this.show(`$(error) willraise: ${summary}`, [detail], command, true);
  }

  running(projects: ProjectStatus[]): void {
    this.projects = projects;
    this.show("willraise", [], "willraise.showLog", false);
    this.showActive();
  }

  dispose(): void {
    this.subscription.dispose();
    this.item.dispose();
  }

  private showActive(): void {
    const project = this.activeProject();
    if (project === undefined) {
      return;
    }
    const found = Object.entries(project.libraries)
      .filter(([, version]) => version !== null)
      .map(([name, version]) => `${name} ${version}`);
    const missing = project.missing.map((name) => `${name} not found`);
    const details = [project.environment ?? "No environment", ...found, ...missing, ...project.problems];
    if (project.problems.length > 0) {
      this.show("$(warning) willraise: check settings", details, "willraise.showLog", true);
    } else if (missing.length > 0) {
      details.push("Click to fetch the missing sources.");
      this.show(`$(warning) willraise: ${missing.join(", ")}`, details, "willraise.fetchSources", true);
    } else {
      const summary = [`Python ${project.python}`, ...found].join(", ");
      this.show(`$(check) willraise: ${summary}`, details, "willraise.showLog", false);
    }
  }

  private activeProject(): ProjectStatus | undefined {
    const file = vscode.window.activeTextEditor?.document.uri.fsPath ?? "";
    const root = (project: ProjectStatus) => vscode.Uri.parse(project.uri).fsPath;
    const around = this.projects
      .filter((project) => file.startsWith(root(project) + path.sep))
      .sort((first, second) => root(second).length - root(first).length);
    return around[0] ?? this.projects[0];
  }

  private show(text: string, details: string[], command: string, warn: boolean): void {
    this.item.name = "willraise";
    this.item.text = text;
    this.item.tooltip = details.join("\n");
    this.item.command = command;
    this.item.backgroundColor = warn ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    this.item.show();
  }
}
