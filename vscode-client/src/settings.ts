import * as path from "node:path";
import * as vscode from "vscode";
import knownFiles from "./known-files.json";
import { hasFormatWord } from "./sources";

export const SECTION = "shape-lsp";
/** The settings that the server gets. It warns of any other key. */
const SERVER_KEYS = ["root", "torch-version", "select", "extend-select", "ignore", "min-severity"];
/** The settings that need a restart. */
const START_KEYS = ["path", "extra-files"];

export function serverSettings(): Record<string, unknown> {
  const settings = vscode.workspace.getConfiguration(SECTION);
  return Object.fromEntries(SERVER_KEYS.map((key) => [key, settings.get(key)]));
}

export function needsRestart(change: vscode.ConfigurationChangeEvent): boolean {
  return START_KEYS.some((key) => change.affectsConfiguration(`${SECTION}.${key}`));
}

/** The `path` setting. VS Code ignores it in an untrusted workspace: see `restrictedConfigurations` in package.json. */
export function configuredPath(): string {
  const value = vscode.workspace.getConfiguration(SECTION).get("path");
  return typeof value === "string" ? value.trim() : "";
}

/** The command that shows a setting where a change to it takes effect. */
export function settingCommand(key: string): vscode.Command & { arguments: unknown[] } {
  const scopes = vscode.workspace.getConfiguration(SECTION).inspect(key);
  let command = "workbench.action.openSettings";
  if (scopes?.workspaceValue !== undefined) {
    command = "workbench.action.openWorkspaceSettings";
  } else if (key === "path" && vscode.env.remoteName) {
    // It belongs to a machine, so the User settings of a remote window do not list it.
    command = "workbench.action.openRemoteSettings";
  }
  return { title: "Change", command, arguments: [{ query: `${SECTION}.${key}` }] };
}

/** The files that are ours by name. */
export function documentSelector(): { scheme: string; pattern: string }[] {
  const value = vscode.workspace.getConfiguration(SECTION).get("extra-files");
  const extra = Array.isArray(value) ? value.filter((each) => typeof each === "string") : [];
  const globs = extra.map((pattern) => pattern.replaceAll(path.sep, "/"));
  // Patterns are matched against absolute paths, where `ops/mine.yaml` alone would never match.
  const anchored = globs.map((pattern) => (/^(\*\*|\/|\w:)/.test(pattern) ? pattern : `**/${pattern}`));
  return [...knownFiles, ...anchored].map((pattern) => ({ scheme: "file", pattern }));
}

/** Whether a file is reason enough to start the server, or to offer it. */
export function isSupported(document: vscode.TextDocument): boolean {
  return vscode.languages.match(documentSelector(), document) > 0 || hasFormatWord(document);
}
