// VS Code leaves the variables in a setting to the extension. This file doesn't import `vscode`.
import { homedir } from "node:os";
import * as path from "node:path";

export interface Scope {
  /** The workspace folder that the setting is read for. */
  folder: string | undefined;
  /** Every workspace folder, by its name. */
  named: Record<string, string>;
  /** Empty in a workspace that isn't trusted. */
  environment: Record<string, string | undefined>;
}

/** A variable that has no value is left as it is, so that the error shows it. */
export function substitute(value: string, scope: Scope): string {
  const known = new Map<string, string | undefined>([
    ["workspaceFolder", scope.folder],
    ["workspaceRoot", scope.folder],
    ["workspaceFolderBasename", scope.folder && path.basename(scope.folder)],
    ["userHome", homedir()],
    ["pathSeparator", path.sep],
    ["/", path.sep],
    ...Object.entries(scope.named).map(([name, folder]) => [`workspaceFolder:${name}`, folder] as const),
  ]);
  return value.replace(
    /\$\{([^}]*)\}/g,
    (whole, name: string) => (name.startsWith("env:") ? scope.environment[name.slice(4)] : known.get(name)) ?? whole,
  );
}
