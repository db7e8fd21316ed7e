/** Starts and stops the server, and tells the user what to do when that fails. */

import * as vscode from "vscode";
import { BundledServer } from "./bundled-server";
import { Client } from "./client";
import { findServer } from "./discovery";
import { Notice, asText } from "./notifications";
import { messageOf, run } from "./programs";
import { ActivePython, variablesOf } from "./python";
import { isSupported, settingCommand } from "./settings";
import { hasQuietWord, isBesideOperators, isSource } from "./sources";

const VERSION_TIMEOUT_MS = 60_000;
/** How often a server that dies is started again before the user is told. */
const MAX_AUTOMATIC_RESTARTS = 2;
// A notification may be cut off after a line, so the advice comes first.
const INSTALLATION_OFFER =
  "Install shape-lsp, or set its path: the server was not found. " +
  "The one in this extension goes into a private environment, and pip downloads its dependencies.";
const PATH_ADVICE = "Set shape-lsp.path to a working server, or try again.";

export class Server {
  client?: Client;
  /** Whether the last start failed. */
  hasFailed = false;
  private readonly changed = new vscode.EventEmitter<void>();
  /** The server has started or stopped, or checks against another release. */
  readonly onDidChange = this.changed.event;

  private readonly python: ActivePython;
  private readonly bundled: BundledServer;
  private readonly notice = new Notice();
  /** A file of ours is open, so the user is told if there is no server. */
  private isWanted = false;
  /** A file that may hold kernels or calls was opened. An installed server runs for it, but nothing is offered or reported. */
  private isUseful = false;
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
  startFor(document: vscode.TextDocument): void {
    if (!this.isWanted && isSupported(document)) {
      void this.startedClient();
    } else if (this.isIdle() && hasQuietWord(document)) {
      void this.startQuietly();
    }
  }

  async noteOpened(document: vscode.TextDocument): Promise<void> {
    this.startFor(document);
    if (this.isIdle() && (await isBesideOperators(document)) && this.isIdle()) {
      await this.startQuietly();
    }
  }

  restart(): Promise<void> {
    // A server that ran may have been serving a kernel's file, whose registration is closed by now.
    this.isUseful ||= this.client !== undefined && vscode.workspace.textDocuments.some(isSource);
    this.isWanted = vscode.workspace.textDocuments.some(isSupported);
    this.automaticRestarts = 0;
    return this.enqueue(() => this.replaceClient());
  }

  /** For a command, which needs the server even if no supported file is open. If it cannot start, the user is told. */
  async startedClient(): Promise<Client | undefined> {
    this.isWanted = true;
    await this.startUnlessRunning();
    return this.client;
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

  private isIdle(): boolean {
    return !this.isWanted && !this.isUseful;
  }

  private startQuietly(): Promise<void> {
    this.isUseful = true;
    return this.startUnlessRunning();
  }

  private startUnlessRunning(): Promise<void> {
    return this.enqueue(async () => {
      if (!this.client) {
        await this.replaceClient();
      }
    });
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
    // Before the start, so that what the new server has to say stays on the screen.
    await this.notice.hide();
    if (this.isIdle()) {
      return;
    }
    const active = await this.python.environment();
    const program = findServer(active) ?? this.bundled.program();
    if (!program) {
      if (this.isWanted) {
        void this.offerInstallation();
      }
      return;
    }
    try {
      // A broken installation explains itself here. As a server, it would only close the connection.
      const version = await run(program, ["--version"], this.log, { timeout: VERSION_TIMEOUT_MS });
      if (!version.startsWith("shape-lsp ")) {
        throw new Error("this is some other program");
      }
      const client = new Client(program, variablesOf(active), this.log, {
        onExit: () => void this.restartAfterExit(),
        onReleaseChanged: () => {
          this.changed.fire();
        },
      });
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
    const choice = await this.notice.answerTo(vscode.window.showWarningMessage(INSTALLATION_OFFER, "Install", "Set Path"));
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
    if (!this.isWanted) {
      return;
    }
    const text = `${PATH_ADVICE} ${asText(problem)}`;
    const choice = await this.notice.answerTo(vscode.window.showErrorMessage(text, "Try Again", "Set Path", "Show Log"));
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
  const { command, arguments: options } = settingCommand("path");
  return vscode.commands.executeCommand(command, ...options);
}
