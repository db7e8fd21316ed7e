import * as vscode from "vscode";
import { Server } from "./server";
import { SECTION, isSupported, needsRestart } from "./settings";
import { StatusItem } from "./status";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("shape-lsp", { log: true });
  const server = new Server(context, log);
  const status = new StatusItem(server);
  running = server;

  context.subscriptions.push(
    log,
    status,
    vscode.commands.registerCommand(`${SECTION}.restart`, () => server.restart()),
    vscode.commands.registerCommand(`${SECTION}.showLog`, () => {
      log.show();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidOpenTextDocument((document) => {
      if (isSupported(document)) {
        server.startIfNeeded();
      }
    }),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (needsRestart(change)) {
        await server.restart();
      } else if (change.affectsConfiguration(SECTION)) {
        await server.sendSettings();
      }
    }),
    server.onDidChange(() => status.refresh()),
    vscode.window.onDidChangeActiveTextEditor(() => status.refresh()),
    // New findings are the sign that the server has looked again, as after a branch switch.
    vscode.languages.onDidChangeDiagnostics(() => status.refresh()),
  );
  server.startIfNeeded();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
