// The language client: which documents it sends, and the settings that it hands to the server.
import { homedir } from "node:os";
import * as vscode from "vscode";
import { type ClientCapabilities, LanguageClient, RevealOutputChannelOn } from "vscode-languageclient/node";
import type { Interpreters } from "./interpreters";

const LANGUAGES = [
  "python",
  "shellscript",
  "dockerfile",
  "dockercompose",
  "yaml",
  "github-actions-workflow",
  "markdown",
];

export function createClient(
  program: string,
  interpreters: Interpreters,
  log: vscode.LogOutputChannel,
): LanguageClient {
  const client = new LanguageClient(
    "willraise",
    "willraise",
    { command: program, args: ["server"], options: { cwd: homedir() } },
    {
      documentSelector: [
        ...LANGUAGES.flatMap((language) => [
          { scheme: "file", language },
          { scheme: "untitled", language },
        ]),
        { scheme: "vscode-notebook-cell", language: "python" },
      ],
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: {
        workspace: {
          configuration: ({ items }) =>
            items.map(({ scopeUri }) =>
              settingsFor(scopeUri ? vscode.Uri.parse(scopeUri) : undefined, interpreters),
            ),
        },
      },
    },
  );
  client.registerFeature({
    fillClientCapabilities(capabilities: ClientCapabilities) {
      capabilities.experimental = { ...capabilities.experimental, willraiseStatus: true };
    },
    initialize() {},
    getState: () => ({ kind: "static" }),
    clear() {},
  });
  return client;
}

function settingsFor(resource: vscode.Uri | undefined, interpreters: Interpreters) {
  const settings = vscode.workspace.getConfiguration("willraise", resource);
  return {
    python: settings.get<string>("python"),
    fallbackPython: interpreters.selected(resource),
    extraSearchPaths: settings.get<string[]>("extraSearchPaths"),
    catalogPaths: settings.get<string[]>("catalogPaths"),
    ignore: settings.get<string[]>("ignore"),
    inferReceivers: settings.get<boolean | null>("inferReceivers"),
    diagnosticMode: settings.get<string>("diagnosticMode"),
  };
}
