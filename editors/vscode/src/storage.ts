// A private copy of the server, installed from the wheel that ships inside the extension.
import { type ChildProcess, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { programIn, WINDOWS } from "./programs";

const COMPLETE = "willraise-installed";
const ABANDONED_AFTER_MILLISECONDS = 24 * 3600 * 1000;

export class Storage {
  private readonly root: string;
  private readonly wheel: string;
  private readonly prefix: string;

  constructor(
    context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const dist = context.asAbsolutePath("dist");
    this.wheel = path.join(dist, fs.readdirSync(dist).filter((name) => name.endsWith(".whl"))[0]);
    this.root = context.globalStorageUri.fsPath;
    // Named after the wheel's content, so that an updated extension never runs an old server.
    const digest = createHash("sha256").update(fs.readFileSync(this.wheel)).digest("hex");
    this.prefix = path.join(this.root, `server-${digest.slice(0, 8)}-`);
  }

  /** The latest server that was installed whole, unless its Python is gone. */
  server(): string | undefined {
    const environment = this.current();
    return environment && programIn(environment, "willraise");
  }

  /** Each attempt has a new folder, so one that fails or is cancelled leaves things as they were. */
  async install(pythons: string[], signal: AbortSignal): Promise<void> {
    fs.mkdirSync(this.root, { recursive: true });
    const python = await this.recentPython(pythons, signal);
    const environment = this.prefix + Date.now().toString(36);
    try {
      await this.run(python, ["-m", "venv", environment], signal);
      const own = programIn(environment, "python");
      await this.run(own, ["-m", "pip", "install", "--disable-pip-version-check", "--no-input", this.wheel], signal);
      await this.run(own, ["-c", "import willraise.lsp.server"], signal);
      fs.writeFileSync(path.join(environment, COMPLETE), "");
    } catch (error) {
      await this.remove(environment);
      throw error;
    }
  }

  /** Removes every other copy, except one that another window may be installing. */
  async tidy(): Promise<void> {
    const current = this.current();
    for (const environment of this.environments().filter((each) => each !== current)) {
      const age = Date.now() - fs.statSync(environment).mtimeMs;
      if (fs.existsSync(path.join(environment, COMPLETE)) || age > ABANDONED_AFTER_MILLISECONDS) {
        await this.remove(environment);
      }
    }
  }

  private current(): string | undefined {
    const isWhole = (folder: string) =>
      [path.join(folder, COMPLETE), programIn(folder, "python"), programIn(folder, "willraise")].every(fs.existsSync);
    return this.environments()
      .filter((folder) => folder.startsWith(this.prefix) && isWhole(folder))
      .at(-1);
  }

  private environments(): string[] {
    const names = fs.existsSync(this.root) ? fs.readdirSync(this.root).sort() : [];
    return names.filter((name) => name.startsWith("server-")).map((name) => path.join(this.root, name));
  }

  private async remove(environment: string): Promise<void> {
    try {
      // The mark goes first, so that what can't be removed doesn't count as installed.
      await fs.promises.rm(path.join(environment, COMPLETE), { force: true });
      await fs.promises.rm(environment, { recursive: true, force: true, maxRetries: 3 });
    } catch (error) {
      this.log.warn(`${environment} could not be removed: ${error}`);
    }
  }

  private async recentPython(pythons: string[], signal: AbortSignal): Promise<string> {
    for (const python of pythons) {
      try {
        await this.run(python, ["-S", "-c", "import sys; sys.exit(sys.version_info < (3, 11))"], signal);
        return python;
      } catch {
        signal.throwIfAborted();
      }
    }
    throw new Error("no Python 3.11 or later was found in the environment or on the PATH");
  }

  /** Isolated mode and the working folder keep the workspace's modules off Python's path. */
  private async run(python: string, args: string[], signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    this.log.info(`Running ${python} ${args.join(" ")}`);
    const child = spawn(python, ["-I", ...args], { cwd: this.root, detached: !WINDOWS, windowsHide: true });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => (output += text));
    }
    const stop = () => stopWithChildren(child);
    signal.addEventListener("abort", stop);
    const [status] = await once(child, "close").finally(() => signal.removeEventListener("abort", stop));
    this.log.info(output);
    signal.throwIfAborted();
    if (status !== 0) {
      throw new Error(output.trim() || `${python} ended with status ${status}`);
    }
  }
}

/** venv and pip start other programs, which would go on writing. */
function stopWithChildren({ pid }: ChildProcess): void {
  if (pid === undefined) {
    return;
  }
  if (WINDOWS) {
    spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
    return;
  }
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // It has just ended.
  }
}
