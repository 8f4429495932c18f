// The status bar item: what the active file is checked against, or what is missing.
import * as vscode from "vscode";
import { activeDocument, needsServer, onDidChangeActiveDocument } from "./documents";

/** The server's `willraise/status` notification. */
export interface Status {
  projects: ProjectStatus[];
  documents: DocumentStatus[];
}

interface Releases {
  libraries: Record<string, string | null>;
  fetched: string[];
  missing: string[];
}

interface ProjectStatus extends Releases {
  uri: string;
  environment: string | null;
  python: string | null;
  problems: string[];
}

interface DocumentStatus extends Releases {
  uri: string;
  project: string | null;
  notes: string[];
}

interface Look {
  text: string;
  details: string[];
  command: string | vscode.Command;
  warn?: boolean;
}

const LOG = "willraise.showLog";

export class StatusItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  private readonly subscription = onDidChangeActiveDocument(() => this.show(this.describe));
  private describe: (document: vscode.TextDocument) => Look = () => ({ text: "", details: [], command: LOG });

  starting(): void {
    this.show(() => ({ text: "$(sync~spin) willraise", details: ["Starting"], command: LOG }));
  }

  failed(summary: string, detail: string, command: string): void {
    const text = `$(error) willraise: ${summary}`;
    this.show((document) => ({ text, details: [detail], command, warn: needsServer(document) }));
  }

  running(status: Status): void {
    this.show((document) => lookOf(document, status));
  }

  dispose(): void {
    this.subscription.dispose();
    this.item.dispose();
  }

  private show(describe: (document: vscode.TextDocument) => Look): void {
    this.describe = describe;
    const document = activeDocument();
    if (document === undefined) {
      this.item.hide();
      return;
    }
    const { text, details, command, warn } = describe(document);
    this.item.name = "willraise";
    this.item.text = text;
    this.item.tooltip = details.join("\n");
    this.item.command = command;
    this.item.backgroundColor = warn ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    this.item.show();
  }
}

function lookOf(document: vscode.TextDocument, status: Status): Look {
  // A notebook is listed as a whole, and its cells have its path.
  const file = status.documents?.find((each) => vscode.Uri.parse(each.uri).path === document.uri.path);
  const project = status.projects.find((each) => each.uri === file?.project);
  const problems = (project ? [project] : status.projects).flatMap((each) => each.problems);
  if (problems.length > 0) {
    return { text: "$(warning) willraise: check settings", details: problems, command: LOG, warn: true };
  }
  if (file?.project === null) {
    return { text: "$(circle-slash) willraise: not checked", details: file.notes, command: LOG };
  }
  if (file === undefined || project === undefined) {
    return { text: "willraise", details: [], command: LOG };
  }
  const found = releases(file);
  const details = [project.environment ?? "No environment", ...found, ...file.notes];
  if (file.missing.length > 0) {
    const command = { title: "Fetch Sources", command: "willraise.fetchSources", arguments: [file.uri] };
    const missing = file.missing.map((name) => `${name} not found`).join(", ");
    details.push("Click to fetch the missing sources.");
    return { text: `$(warning) willraise: ${missing}`, details, command, warn: true };
  }
  return { text: `$(check) willraise: ${[`Python ${project.python}`, ...found].join(", ")}`, details, command: LOG };
}

function releases({ libraries, fetched }: Releases): string[] {
  return Object.entries(libraries)
    .filter(([, version]) => version !== null)
    .map(([name, version]) => `${name} ${version}${fetched.includes(name) ? " (fetched, not installed)" : ""}`);
}
