// A private copy of the server, installed from the wheel that ships inside the extension.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { programIn } from "./programs";

const COMPLETE = "willraise-installed";

export class Storage {
  private readonly root: string;
  private readonly wheel: string;
  private readonly environment: string;

  constructor(
    context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const dist = context.asAbsolutePath("dist");
    this.wheel = path.join(dist, fs.readdirSync(dist).filter((name) => name.endsWith(".whl"))[0]);
    this.root = context.globalStorageUri.fsPath;
    // Named after the wheel's content, so that an updated extension never runs an old server.
    const digest = createHash("sha256").update(fs.readFileSync(this.wheel)).digest("hex");
    this.environment = path.join(this.root, `server-${digest.slice(0, 12)}`);
  }

  /** The installed server, unless its installation was cut short or its Python is gone. */
  server(): string | undefined {
    const needed = [path.join(this.environment, COMPLETE), programIn(this.environment, "python")];
    return needed.every(fs.existsSync) ? programIn(this.environment, "willraise") : undefined;
  }

  async install(pythons: string[], signal: AbortSignal): Promise<void> {
    fs.mkdirSync(this.root, { recursive: true });
    const python = await this.recentPython(pythons, signal);
    await this.run(python, ["-m", "venv", "--clear", this.environment], signal);
    const pip = ["-m", "pip", "install", "--disable-pip-version-check", "--no-input", this.wheel];
    await this.run(programIn(this.environment, "python"), pip, signal);
    fs.writeFileSync(path.join(this.environment, COMPLETE), "");
    await this.removeOlderServers();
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
    this.log.info(`Running ${python} ${args.join(" ")}`);
    const options = { cwd: this.root, signal, maxBuffer: 1 << 26 };
    const { stdout, stderr } = await promisify(execFile)(python, ["-I", ...args], options);
    this.log.info(stdout + stderr);
  }

  private async removeOlderServers(): Promise<void> {
    for (const name of fs.readdirSync(this.root)) {
      if (name.startsWith("server-") && name !== path.basename(this.environment)) {
        await fs.promises
          .rm(path.join(this.root, name), { recursive: true })
          .catch((error) => this.log.warn(`An older server is still in use: ${error}`));
      }
    }
  }
}
