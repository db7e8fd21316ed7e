import * as vscode from "vscode";
import type { Server } from "./server";
import { SECTION, isSupported, settingCommand } from "./settings";
import { isSource } from "./sources";

/** Names the PyTorch release that the active file is checked against, or says that there is no server. */
export class StatusItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("release", vscode.StatusBarAlignment.Right);
  private latestRefresh = 0;

  constructor(private readonly server: Server) {
    this.item.name = "shape-lsp";
  }

  async refresh(): Promise<void> {
    const refresh = ++this.latestRefresh;
    const document = vscode.window.activeTextEditor?.document;
    if (!document || !(isSource(document) || isSupported(document))) {
      this.item.hide();
      return;
    }
    if (this.server.hasFailed && isSupported(document)) {
      this.show("$(warning) shape-lsp", "The server is not running. Click to try again.", `${SECTION}.restart`);
      return;
    }
    // The request fails if the server stops meanwhile, and that brings another refresh.
    const release = await this.server.client?.releaseOf(document).catch(() => undefined);
    if (refresh !== this.latestRefresh) {
      return;
    }
    if (release) {
      const name = release === "legacy" ? "PyTorch (legacy)" : `PyTorch ${release}`;
      this.show(name, "The release that shape-lsp checks this file against. Click to change it.", settingCommand("torch-version"));
    } else {
      this.item.hide();
    }
  }

  dispose(): void {
    this.item.dispose();
  }

  private show(text: string, tooltip: string, command: string | vscode.Command): void {
    this.item.text = text;
    this.item.tooltip = tooltip;
    this.item.command = command;
    this.item.show();
  }
}
