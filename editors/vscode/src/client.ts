// The language client: what it tells the server, and how it shows what the server says.
import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  type ClientCapabilities,
  LanguageClient,
  RevealOutputChannelOn,
  State,
  WorkDoneProgressCancelNotification,
} from "vscode-languageclient/node";
import { SELECTOR } from "./documents";
import type { Interpreters } from "./interpreters";
import type { Problems } from "./problems";
import { CancellableWork } from "./progress";
import { settingsFor } from "./settings";

export function createClient(
  program: string,
  interpreters: Interpreters,
  problems: Problems,
  log: vscode.LogOutputChannel,
): LanguageClient {
  const work = new CancellableWork(
    (token) => void client.sendNotification(WorkDoneProgressCancelNotification.type, { token }),
  );
  const client: LanguageClient = new LanguageClient(
    "willraise",
    "willraise",
    { command: program, args: ["server"], options: { cwd: homedir() } },
    {
      documentSelector: SELECTOR,
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: {
        handleDiagnostics: (uri, diagnostics, next) => problems.receive(uri, diagnostics, next),
        handleWorkDoneProgress: (token, step, next) => work.follow(token, step) || next(token, step),
        workspace: {
          configuration: ({ items }) =>
            items.map(({ scopeUri }) => {
              const resource = scopeUri ? vscode.Uri.parse(scopeUri) : undefined;
              return { ...settingsFor(resource), fallbackPython: interpreters.selected(resource) };
            }),
        },
      },
    },
  );
  client.registerFeature({
    fillClientCapabilities(capabilities: ClientCapabilities) {
      // When it pulls, the client discards the answer about a closed tab, and keeps the old findings.
      delete capabilities.textDocument?.diagnostic;
      // VS Code puts a diagnostic's related places above the hover, which has the same links.
      capabilities.experimental = { ...capabilities.experimental, willraiseStatus: true, willraiseRaiseInHover: true };
    },
    initialize() {},
    getState: () => ({ kind: "static" }),
    clear() {},
  });
  client.onDidChangeState(({ newState }) => {
    if (newState !== State.Running) {
      problems.forget();
      work.endAll();
    }
  });
  return client;
}
