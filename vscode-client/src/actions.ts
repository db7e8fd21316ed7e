import * as vscode from "vscode";
import { SECTION } from "./settings";

type Action = vscode.CodeAction | vscode.Command;

/** Far more than are offered while one menu is open. */
const MOST_KEPT = 200;
const kept: vscode.Disposable[] = [];
let count = 0;

/**
 * VS Code forgets the arguments of the actions' commands when its light bulb gets new actions, even between a chosen
 * action's edit and its command. So each gets a command of its own, which needs none.
 */
export function withLastingCommands(actions: Action[] | null | undefined): Action[] | null | undefined {
  for (const action of actions ?? []) {
    if (action instanceof vscode.CodeAction && action.command?.arguments) {
      const { title, command } = action.command;
      const given: unknown[] = action.command.arguments;
      action.command = { title, command: `${SECTION}.action.${String(++count)}` };
      kept.push(vscode.commands.registerCommand(action.command.command, () => vscode.commands.executeCommand(command, ...given)));
    }
  }
  for (const old of kept.splice(0, kept.length - MOST_KEPT)) {
    old.dispose();
  }
  return actions;
}
