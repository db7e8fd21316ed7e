/** The palette's commands that the server carries out. The library registers the server's own ids, so these have others. */

import * as vscode from "vscode";
import { asText } from "./notifications";
import { messageOf } from "./programs";
import type { Server } from "./server";
import { SECTION, isSupported } from "./settings";

const RULES_PAGE = vscode.Uri.from({ scheme: SECTION, path: "/shape-lsp rules.md" });

export function registerServerCommands(server: Server): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.commands.registerCommand(`${SECTION}.writeRegistry`, () => writeRegistry(server)),
    vscode.commands.registerCommand(`${SECTION}.showRules`, async () => {
      if (await server.startedClient()) {
        await vscode.commands.executeCommand("markdown.showPreview", RULES_PAGE);
      }
    }),
    vscode.workspace.registerTextDocumentContentProvider(RULES_PAGE.scheme, {
      provideTextDocumentContent: async () => (await server.startedClient())?.rules(),
    }),
  );
}

async function writeRegistry(server: Server): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (!document || !isSupported(document)) {
    void vscode.window.showWarningMessage("Open the file of shape functions, and run this command there.");
    return;
  }
  try {
    await (await server.startedClient())?.generateRegistry(document);
  } catch (error) {
    void vscode.window.showErrorMessage(asText(messageOf(error)), "Close");
  }
}
