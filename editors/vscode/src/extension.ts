// Starts the server, and starts it again when the choice of program changes.
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  type LanguageClient,
  State,
} from "vscode-languageclient/node";
import { createClient } from "./client";
import { activeDocument, needsServer, onDidChangeActiveDocument } from "./documents";
import { Interpreters } from "./interpreters";
import { Problems } from "./problems";
import { expand, findPythons, findServer, type Search } from "./programs";
import { settingsFor } from "./settings";
import { type Status, StatusItem } from "./status";
import { Storage } from "./storage";

let session: Session | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("willraise", { log: true });
  const interpreters = new Interpreters(log);
  const status = new StatusItem();
  const problems = new Problems();
  const current = new Session(interpreters, new Storage(context, log), status, problems, log);
  session = current;
  status.starting();
  await interpreters.connect();
  context.subscriptions.push(
    log,
    interpreters,
    status,
    problems,
    vscode.commands.registerCommand("willraise.restart", () => current.restart()),
    vscode.commands.registerCommand("willraise.showLog", () => log.show()),
    vscode.commands.registerCommand("willraise.install", () => current.install()),
    vscode.commands.registerCommand("willraise.fetchSources", (uri?: unknown) => current.fetchSources(uri)),
    onDidChangeActiveDocument(() => void current.offerToInstall()),
    interpreters.onDidChange(() => current.update()),
    vscode.extensions.onDidChange(() => interpreters.connect()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => current.update()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("willraise")) {
        void current.update();
      }
    }),
  );
  await current.update();
}

export async function deactivate(): Promise<void> {
  await session?.stop();
}

class Session {
  private client: LanguageClient | undefined;
  private program: string | undefined;
  private isMissing = false;
  private offered = false;
  private installing: Promise<void> | undefined;
  private queue: Promise<void> = Promise.resolve();

  constructor(
    private readonly interpreters: Interpreters,
    private readonly storage: Storage,
    private readonly status: StatusItem,
    private readonly problems: Problems,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Brings the server in line with the settings, keeping it warm if it is still the right one. */
  update(): Promise<void> {
    return this.inTurn(async () => {
      const program = findServer(this.search());
      if (this.client?.isRunning() && program === this.program) {
        await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
        return;
      }
      await this.stop();
      await this.start(program);
    });
  }

  restart(): Promise<void> {
    return this.inTurn(async () => {
      await this.stop();
      await this.start(findServer(this.search()));
    });
  }

  install(): Promise<void> {
    this.offered = true;
    this.installing ??= this.replaceCopy().finally(() => (this.installing = undefined));
    return this.installing;
  }

  /** Asks once, and only when the user is looking at a file that the server is needed for. */
  async offerToInstall(): Promise<void> {
    if (this.offered || !this.isMissing || !needsServer(activeDocument())) {
      return;
    }
    this.offered = true;
    const question =
      "The willraise server was not found. Install it into the extension's own storage? " +
      "Its dependencies come from your package index.";
    if ((await vscode.window.showInformationMessage(question, "Install")) === "Install") {
      await this.install();
    }
  }

  /** Fetches what the document with a URI lacks, or else what any open one does. */
  async fetchSources(uri: unknown): Promise<void> {
    await this.queue;
    const client = this.client;
    if (!client?.isRunning()) {
      const [action, command] = this.isMissing ? ["Install", "willraise.install"] : ["Restart", "willraise.restart"];
      if (await vscode.window.showWarningMessage("The willraise server fetches sources, and isn't running.", action)) {
        await vscode.commands.executeCommand(command);
      }
      return;
    }
    const request = { command: "willraise.server.fetchSources", arguments: typeof uri === "string" ? [uri] : [] };
    await client.sendRequest(ExecuteCommandRequest.type, request);
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error) => this.log.warn(`The server did not stop cleanly: ${error}`));
  }

  private async start(program: string | undefined): Promise<void> {
    this.program = program;
    this.isMissing = program === undefined;
    if (program === undefined) {
      this.status.failed("not installed", "Click to install the server.", "willraise.install");
      void this.offerToInstall();
      return;
    }
    this.log.info(`Starting ${program}`);
    const client = createClient(program, this.interpreters, this.problems, this.log);
    this.client = client;
    client.onNotification("willraise/status", (status: Status) => this.status.running(status));
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Starting) {
        this.status.starting();
      } else if (newState === State.Running) {
        this.status.running({ projects: [], documents: [] });
      } else if (this.client === client) {
        this.status.failed("stopped", "Click to restart the server.", "willraise.restart");
      }
    });
    await client.start();
  }

  /** The server that is running goes on until the new copy is whole. */
  private async replaceCopy(): Promise<void> {
    const abort = new AbortController();
    try {
      await vscode.window.withProgress(
        { location: vscode.ProgressLocation.Notification, title: "Installing willraise", cancellable: true },
        (_progress, token) => {
          token.onCancellationRequested(() => abort.abort());
          return this.storage.install(findPythons(this.search()), abort.signal);
        },
      );
    } catch (error) {
      if (!abort.signal.aborted) {
        void this.report("willraise could not be installed", error);
      }
      return;
    }
    await this.restart();
    await this.storage.tidy();
  }

  private search(): Search {
    const folders = vscode.workspace.workspaceFolders?.map((folder) => folder.uri) ?? [];
    const interpreters = (folders.length > 0 ? folders : [undefined]).flatMap((folder) => {
      const configured = String(settingsFor(folder).python ?? "");
      return [
        configured && expand(configured, folder?.fsPath),
        this.interpreters.selected(folder),
        folder && expand(".venv", folder.fsPath),
      ];
    });
    return {
      configured: String(settingsFor(undefined).path ?? ""),
      interpreters: interpreters.filter((interpreter): interpreter is string => Boolean(interpreter)),
      searchPath: process.env.PATH ?? "",
      installed: this.storage.server(),
      folders: folders.map((folder) => folder.fsPath),
      trusted: vscode.workspace.isTrusted,
    };
  }

  /** Runs one change at a time, since overlapping starts would leave two servers running. */
  private inTurn(change: () => Promise<void>): Promise<void> {
    this.queue = this.queue.then(change).catch((error) => {
      this.status.failed("can't start", String(error), "willraise.showLog");
      void this.report("willraise can't start", error);
    });
    return this.queue;
  }

  private async report(summary: string, error: unknown): Promise<void> {
    const detail = error instanceof Error ? error.message : String(error);
    this.log.error(`${summary}: ${detail}`);
    // A notification turns `[text](target)` into a link, and the detail may quote a setting.
    const lastLine = detail.trim().split("\n").at(-1)?.replaceAll("](", "] (");
    if ((await vscode.window.showErrorMessage(`${summary}: ${lastLine}`, "Show Log")) === "Show Log") {
      this.log.show();
    }
  }
}
