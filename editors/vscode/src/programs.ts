// Where programs are looked for. This file doesn't import `vscode`, so plain Node can test it.
import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";

export const WINDOWS = process.platform === "win32";

export interface Search {
  /** The `willraise.path` setting. */
  configured: string;
  /** The interpreters or environments of the workspace folders. */
  interpreters: string[];
  /** The value of PATH. */
  searchPath: string;
  /** The server in the extension's storage, if it was installed. */
  installed: string | undefined;
  folders: string[];
  trusted: boolean;
}

/** The server to run: from the setting, the environment, the PATH, then the extension's storage. */
export function findServer(search: Search): string | undefined {
  if (search.configured) {
    return configuredServer(search);
  }
  const found = [...inEnvironments("willraise", search), ...onPath("willraise", search)];
  return found[0] ?? search.installed;
}

/** The interpreters that could hold an installed server, best first. */
export function findPythons(search: Search): string[] {
  const names = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
  return [...inEnvironments("python", search), ...names.flatMap((name) => onPath(name, search))];
}

/** Where a virtual environment keeps a program. */
export function programIn(environment: string, name: string): string {
  return path.join(environment, WINDOWS ? "Scripts" : "bin", executable(name));
}

/** A path from a setting, which may start with `~` or be relative to the folder. */
export function expand(value: string, folder: string | undefined): string {
  return path.resolve(folder ?? homedir(), value.replace(/^~(?=$|[\\/])/, homedir));
}

function configuredServer(search: Search): string {
  const isName = path.basename(search.configured) === search.configured;
  const program = isName
    ? onPath(search.configured, search)[0]
    : expand(search.configured, search.folders[0]);
  if (program === undefined || !isProgram(program)) {
    throw new Error(`willraise.path is not a program: ${search.configured}`);
  }
  if (!isAllowed(program, search)) {
    throw new Error(`willraise.path is inside a workspace that isn't trusted: ${program}`);
  }
  return program;
}

function inEnvironments(name: string, search: Search): string[] {
  // A workspace can choose its interpreter, so without trust no environment is searched.
  if (!search.trusted) {
    return [];
  }
  return search.interpreters
    .flatMap((interpreter) => [
      programIn(interpreter, name),
      ...(isProgram(interpreter)
        ? [path.join(path.dirname(interpreter), executable(name)), programIn(path.dirname(interpreter), name)]
        : []),
    ])
    .filter(isProgram);
}

function onPath(name: string, search: Search): string[] {
  return search.searchPath
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, executable(name)))
    .filter((program) => isProgram(program) && isAllowed(program, search));
}

function isAllowed(program: string, search: Search): boolean {
  if (search.trusted) {
    return true;
  }
  const spellings = [program, path.join(real(path.dirname(program)), path.basename(program)), real(program)];
  const folders = search.folders.flatMap((folder) => [folder, real(folder)]);
  return !folders.some((folder) => spellings.some((spelling) => isInside(spelling, folder)));
}

function isInside(file: string, folder: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

function real(file: string): string {
  try {
    return realpathSync(file);
  } catch {
    return file;
  }
}

function executable(name: string): string {
  return WINDOWS && !name.endsWith(".exe") ? `${name}.exe` : name;
}
