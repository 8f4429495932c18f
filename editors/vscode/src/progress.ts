// Shows work that can be cancelled as a notification. The status bar would hide its Cancel button.
import * as vscode from "vscode";
import type { ProgressToken, WorkDoneProgressBegin, WorkDoneProgressEnd, WorkDoneProgressReport } from "vscode-languageclient/node";

type Step = WorkDoneProgressBegin | WorkDoneProgressReport | WorkDoneProgressEnd;

export class CancellableWork {
  private readonly running = new Map<ProgressToken, { report(message?: string): void; end(): void }>();

  constructor(private readonly cancel: (token: ProgressToken) => void) {}

  /** Whether the step belongs to such work, and so has been shown. */
  follow(token: ProgressToken, step: Step): boolean {
    if (step.kind === "begin" && step.cancellable) {
      const options = { location: vscode.ProgressLocation.Notification, title: step.title, cancellable: true };
      void vscode.window.withProgress(options, (progress, cancellation) => {
        cancellation.onCancellationRequested(() => this.cancel(token));
        return new Promise<void>((end) =>
          this.running.set(token, { report: (message) => progress.report({ message }), end }),
        );
      });
      return true;
    }
    const work = this.running.get(token);
    if (step.kind === "end") {
      work?.end();
      this.running.delete(token);
      // The client has its own record of the token to drop.
      return false;
    }
    work?.report(step.message);
    return work !== undefined;
  }

  /** Call it when the server stops. */
  endAll(): void {
    this.running.forEach((work) => work.end());
    this.running.clear();
  }
}
