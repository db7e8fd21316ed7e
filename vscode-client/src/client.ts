import type * as vscode from "vscode";
import {
  CloseAction,
  DidChangeConfigurationNotification,
  DocumentHighlightRequest,
  DocumentSymbolRequest,
  ErrorAction,
  ExecuteCommandRequest,
  FoldingRangeRequest,
  LanguageClient,
  PrepareRenameRequest,
  type Range,
} from "vscode-languageclient/node";
import { withLastingCommands } from "./actions";
import { EXTENSION_FOLDER } from "./programs";
import { SECTION, documentSelector, serverSettings } from "./settings";
import { sourceSelector } from "./sources";
import { withoutWordSuggestions } from "./typing";

interface Listeners {
  onExit: () => void;
  onReleaseChanged: () => void;
}

/** The connection to one server process. */
export class Client extends LanguageClient {
  constructor(program: string, env: NodeJS.ProcessEnv, log: vscode.LogOutputChannel, { onExit, onReleaseChanged }: Listeners) {
    super(
      SECTION,
      { command: program, args: ["server"], options: { env, cwd: EXTENSION_FOLDER } },
      {
        documentSelector: [...documentSelector(), ...sourceSelector()],
        initializationOptions: serverSettings,
        outputChannel: log,
        initializationFailedHandler: () => false,
        middleware: {
          provideCodeActions: async (document, range, context, token, next) =>
            withLastingCommands(await next(document, range, context, token)),
          provideCompletionItem: async (document, cursor, context, token, next) =>
            withoutWordSuggestions(await next(document, cursor, context, token), document, cursor),
          prepareRename: (document, cursor, token, next) =>
            document.languageId === "yaml" ? next(document, cursor, token) : this.renamedRange(document, cursor, token),
        },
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
    this.onNotification("shape-lsp/releaseChanged", onReleaseChanged);
    this.leaveStructureOfSourcesToOthers();
  }

  /** The outline, folding and highlights of a source are its language's. Even a provider without answers competes. */
  private leaveStructureOfSourcesToOthers(): void {
    const features = [
      this.getFeature(DocumentSymbolRequest.method),
      this.getFeature(FoldingRangeRequest.method),
      this.getFeature(DocumentHighlightRequest.method),
    ];
    for (const feature of features) {
      const initialize = feature.initialize.bind(feature);
      feature.initialize = (capabilities) => {
        initialize(capabilities, documentSelector());
      };
    }
  }

  /** Off our own tokens, the library would refuse the rename, rather than leave it to the language's extension. */
  private async renamedRange(
    document: vscode.TextDocument,
    cursor: vscode.Position,
    token: vscode.CancellationToken,
  ): Promise<vscode.Range | undefined> {
    const params = this.code2ProtocolConverter.asTextDocumentPositionParams(document, cursor);
    const range = await this.sendRequest<Range | null>(PrepareRenameRequest.method, params, token);
    return this.protocol2CodeConverter.asRange(range);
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

  async generateRegistry(document: vscode.TextDocument): Promise<void> {
    const uri = this.code2ProtocolConverter.asUri(document.uri);
    await this.sendRequest(ExecuteCommandRequest.type, { command: "shape-lsp.generateRegistry", arguments: [uri] });
  }

  /** As Markdown. */
  rules(): Promise<string> {
    return this.sendRequest<string>(ExecuteCommandRequest.method, { command: "shape-lsp.rules", arguments: [] });
  }
}
