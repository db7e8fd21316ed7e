import type * as vscode from "vscode";
import { CloseAction, DidChangeConfigurationNotification, ErrorAction, LanguageClient } from "vscode-languageclient/node";
import { EXTENSION_FOLDER } from "./programs";
import { SECTION, documentSelector, serverSettings } from "./settings";

/** The connection to one server process. */
export class Client extends LanguageClient {
  constructor(program: string, env: NodeJS.ProcessEnv, log: vscode.LogOutputChannel, onExit: () => void) {
    super(
      SECTION,
      { command: program, args: ["server"], options: { env, cwd: EXTENSION_FOLDER } },
      {
        documentSelector: documentSelector(),
        initializationOptions: serverSettings,
        outputChannel: log,
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue }),
          closed: () => {
            // An exit during the start is reported by `start` itself.
            if (this.isRunning()) {
              onExit();
            }
            return { action: CloseAction.DoNotRestart };
          },
        },
      },
    );
  }

  /** The library would show up to three messages for one failure. They go to the log, and `Server` shows one. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  sendSettings(): Promise<void> {
    return this.sendNotification(DidChangeConfigurationNotification.type, { settings: { [SECTION]: serverSettings() } });
  }

  async releaseOf(document: vscode.TextDocument): Promise<string | undefined> {
    const textDocument = this.code2ProtocolConverter.asTextDocumentIdentifier(document);
    const release = await this.sendRequest<{ name: string } | null>("shape-lsp/release", { textDocument });
    return release?.name;
  }
}
