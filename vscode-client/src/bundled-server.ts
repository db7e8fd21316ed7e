/** The wheel inside the extension, and the private environment that it is installed into. */

import { createHash } from "node:crypto";
import { existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { programIn, programOnPath, run, scriptsFolder } from "./programs";
import type { PythonEnvironment } from "./python";

const PYTHON_NAMES = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];
const VERSION_CHECK = "import sys; sys.exit(sys.version_info < (3, 11) and 'older than 3.11')";

export class BundledServer {
  private readonly folder: string;
  /** Holds the installed wheel's hash. It is written last, so half an installation is never used. */
  private readonly stamp: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.folder = path.join(context.globalStorageUri.fsPath, "server");
    this.stamp = path.join(this.folder, "installed-wheel.sha256");
  }

  /** The installed program, unless it is from another build of the extension or has lost its Python. */
  program(): string | undefined {
    const isCurrent = existsSync(this.stamp) && readFileSync(this.stamp, "utf8") === this.wheelHash();
    const scripts = [scriptsFolder(this.folder)];
    return isCurrent && programIn(scripts, "python") ? programIn(scripts, "shape-lsp") : undefined;
  }

  async install(active: PythonEnvironment | undefined): Promise<void> {
    const options = { location: vscode.ProgressLocation.Notification, title: "Installing shape-lsp", cancellable: true };
    await vscode.window.withProgress(options, async (_progress, token) => {
      const cancellation = new AbortController();
      token.onCancellationRequested(() => {
        cancellation.abort(new Error("it was cancelled"));
      });
      const { signal } = cancellation;
      try {
        const python = await this.findPython(active, signal);
        rmSync(this.stamp, { force: true });
        await run(python, ["-I", "-m", "venv", "--clear", this.folder], this.log, { signal });
        const pip = ["-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-input", this.wheel()];
        await run(path.join(scriptsFolder(this.folder), "python"), pip, this.log, { signal });
      } catch (error) {
        signal.throwIfAborted();
        throw error;
      }
      writeFileSync(this.stamp, this.wheelHash());
    });
  }

  private async findPython(active: PythonEnvironment | undefined, signal: AbortSignal): Promise<string> {
    const candidates = [active?.python, ...PYTHON_NAMES.map(programOnPath)].filter((each) => each !== undefined);
    for (const python of candidates) {
      try {
        await run(python, ["-I", "-c", VERSION_CHECK], this.log, { signal });
        return python;
      } catch {
        // The log has the reason, and the next one may work.
      }
    }
    throw new Error("there is no Python 3.11 or newer on PATH");
  }

  private wheel(): string {
    const folder = this.context.asAbsolutePath("dist");
    const name = readdirSync(folder).find((each) => each.endsWith(".whl"));
    if (!name) {
      throw new Error("this build of the extension has no wheel");
    }
    return path.join(folder, name);
  }

  private wheelHash(): string {
    return createHash("sha256").update(readFileSync(this.wheel())).digest("hex");
  }
}
