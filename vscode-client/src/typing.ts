/** Corrects two habits of VS Code's YAML mode in our files. Settings could only do that for all YAML files. */

import * as vscode from "vscode";
import { isSupported } from "./settings";

const SCHEMA_LINE = /^\s*(-\s+)?func:\s/;
const KEY_WITHOUT_VALUE = /^\s*\w+:\s*$/;

type Completions = vscode.CompletionItem[] | vscode.CompletionList | null | undefined;

/**
 * Where nothing is proposed, VS Code proposes the file's words, and Tab replaces a new name with one of them.
 * In a schema, we prevent that with a proposal that never matches, and so is never shown.
 */
export function withoutWordSuggestions(found: Completions, document: vscode.TextDocument, cursor: vscode.Position): Completions {
  const items = Array.isArray(found) ? found : found?.items;
  const before = new vscode.Range(cursor.with({ character: 0 }), cursor);
  if (items?.length || document.languageId !== "yaml" || !SCHEMA_LINE.test(document.getText(before))) {
    return found;
  }
  const hidden = new vscode.CompletionItem("_");
  hidden.range = before;
  // Incomplete, so that the server is asked again as the typing goes on.
  return new vscode.CompletionList([hidden], true);
}

/** Makes Enter indent after a key such as `dispatch:`. The rule is the language's, so it lasts only while our file is active. */
export class IndentAfterKeys implements vscode.Disposable {
  private rule?: vscode.Disposable;

  refresh(): void {
    this.dispose();
    const document = vscode.window.activeTextEditor?.document;
    if (document?.languageId === "yaml" && isSupported(document)) {
      const onEnterRules = [{ beforeText: KEY_WITHOUT_VALUE, action: { indentAction: vscode.IndentAction.Indent } }];
      this.rule = vscode.languages.setLanguageConfiguration("yaml", { onEnterRules });
    }
  }

  dispose(): void {
    this.rule?.dispose();
    this.rule = undefined;
  }
}
