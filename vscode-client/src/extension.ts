import * as vscode from "vscode";
import { registerServerCommands } from "./commands";
import { Server } from "./server";
import { SECTION, needsRestart } from "./settings";
import { StatusItem } from "./status";
import { IndentAfterKeys } from "./typing";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("shape-lsp", { log: true });
  const server = new Server(context, log);
  const status = new StatusItem(server);
  const indentation = new IndentAfterKeys();
  const refresh = () => {
    indentation.refresh();
    return status.refresh();
  };
  running = server;

  context.subscriptions.push(
    log,
    status,
    indentation,
    registerServerCommands(server),
    vscode.commands.registerCommand(`${SECTION}.restart`, () => server.restart()),
    vscode.commands.registerCommand(`${SECTION}.showLog`, () => {
      log.show();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidOpenTextDocument((document) => server.noteOpened(document)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      server.startFor(document);
    }),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (needsRestart(change)) {
        await server.restart();
      } else if (change.affectsConfiguration(SECTION)) {
        await server.sendSettings();
      }
    }),
    server.onDidChange(refresh),
    vscode.window.onDidChangeActiveTextEditor(refresh),
    // Where there is no version.txt, an edit can change the release.
    vscode.languages.onDidChangeDiagnostics(() => status.refresh()),
  );
  indentation.refresh();
  for (const document of vscode.workspace.textDocuments) {
    void server.noteOpened(document);
  }
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
