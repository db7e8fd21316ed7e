import * as vscode from "vscode";

/** A notification turns `[text](command:...)` into a link, and paths and programs' output must stay text. */
export function asText(message: string): string {
  return message.replaceAll("](", "] (");
}

/** The notification that says why there is no server. */
export class Notice {
  private unanswered?: Thenable<unknown>;

  /** Waits for the button that the user chooses. */
  async answerTo<Choice>(shown: Thenable<Choice>): Promise<Choice> {
    this.unanswered = shown;
    const choice = await shown;
    if (this.unanswered === shown) {
      this.unanswered = undefined;
    }
    return choice;
  }

  /** VS Code cannot close one notification. This moves all that are showing to the list under the bell. */
  async hide(): Promise<void> {
    if (this.unanswered) {
      this.unanswered = undefined;
      await vscode.commands.executeCommand("notifications.hideToasts");
    }
  }
}
