/** Starts and stops the server, and tells the user what to do when that fails. */

import * as vscode from "vscode";
import { BundledServer } from "./bundled-server";
import { Client } from "./client";
import { findServer } from "./discovery";
import { messageOf, run } from "./programs";
import { ActivePython, variablesOf } from "./python";
import { SECTION, isSupported } from "./settings";

const VERSION_TIMEOUT_MS = 60_000;
/** How often a server that dies is started again before the user is told. */
const MAX_AUTOMATIC_RESTARTS = 2;

export class Server {
  client?: Client;
  /** Whether the last start failed. */
  hasFailed = false;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  private readonly python: ActivePython;
  private readonly bundled: BundledServer;
  private isWanted = false;
  private automaticRestarts = 0;
  /** Starts, stops and installations wait for each other, so that there is never a second server. */
  private queue = Promise.resolve();

  constructor(
    context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.python = new ActivePython(log, () => void this.restart());
    this.bundled = new BundledServer(context, log);
    context.subscriptions.push(this.python, this.changed);
  }

  /** The extension activates for any YAML, Python or C++ file, but nothing runs until a supported file is open. */
  startIfNeeded(): void {
    if (!this.isWanted) {
      void this.restart();
    }
  }

  restart(): Promise<void> {
    this.isWanted = vscode.workspace.textDocuments.some(isSupported);
    this.automaticRestarts = 0;
    return this.enqueue(() => this.replaceClient());
  }

  /** Sends the settings through the queue, so that a change during a start is not lost. */
  sendSettings(): Promise<void> {
    return this.enqueue(async () => this.client?.sendSettings());
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    try {
      await client?.dispose();
    } catch (error) {
      // The library ends a process that does not stop by itself.
      this.log.warn(messageOf(error));
    }
  }

  private enqueue(step: () => Promise<void>): Promise<void> {
    this.queue = this.queue
      .then(step)
      .catch((error: unknown) => void this.reportFailure(`shape-lsp could not start: ${messageOf(error)}`))
      .finally(() => {
        this.hasFailed = this.isWanted && !this.client;
        this.changed.fire();
      });
    return this.queue;
  }

  private async replaceClient(): Promise<void> {
    await this.stop();
    if (!this.isWanted) {
      return;
    }
    const active = await this.python.environment();
    const program = findServer(active) ?? this.bundled.program();
    if (!program) {
      void this.offerInstallation();
      return;
    }
    try {
      // A broken installation explains itself here. As a server, it would only close the connection.
      const version = await run(program, ["--version"], this.log, { timeout: VERSION_TIMEOUT_MS });
      if (!version.startsWith("shape-lsp ")) {
        throw new Error("this is some other program");
      }
      const client = new Client(program, variablesOf(active), this.log, () => void this.restartAfterExit());
      await client.start();
      this.client = client;
      this.log.info(`Started ${version}`);
    } catch (error) {
      throw new Error(`${program}: ${messageOf(error)}`, { cause: error });
    }
  }

  private restartAfterExit(): Promise<void> {
    this.client = undefined;
    return this.enqueue(async () => {
      if (++this.automaticRestarts <= MAX_AUTOMATIC_RESTARTS) {
        await this.replaceClient();
      } else {
        void this.reportFailure("The shape-lsp server keeps stopping");
      }
    });
  }

  private async offerInstallation(): Promise<void> {
    const choice = await vscode.window.showWarningMessage(
      "The shape-lsp server was not found. Install the one that comes with this extension into a private environment? " +
        "pip will download its dependencies.",
      "Install",
      "Set Path",
    );
    if (choice === "Install") {
      await this.enqueue(() => this.install());
    } else if (choice === "Set Path") {
      await openPathSetting();
    }
  }

  private async install(): Promise<void> {
    try {
      // Another window may have done it while the offer was showing.
      if (!this.bundled.program()) {
        await this.bundled.install(await this.python.environment());
      }
    } catch (error) {
      void this.reportFailure(`shape-lsp could not be installed: ${messageOf(error)}`);
      return;
    }
    await this.replaceClient();
  }

  private async reportFailure(problem: string): Promise<void> {
    this.log.error(problem);
    // A notification turns `[text](command:...)` into a link, and paths and programs' output must stay text.
    const text = problem.replaceAll("](", "] (").replace(/\.$/, "");
    const advice = "Fix that and try again, or set shape-lsp.path to a working server.";
    const choice = await vscode.window.showErrorMessage(`${text}. ${advice}`, "Try Again", "Set Path", "Show Log");
    if (choice === "Try Again") {
      await this.restart();
    } else if (choice === "Set Path") {
      await openPathSetting();
    } else if (choice === "Show Log") {
      this.log.show();
    }
  }
}

function openPathSetting(): Thenable<unknown> {
  return vscode.commands.executeCommand("workbench.action.openSettings", `${SECTION}.path`);
}
