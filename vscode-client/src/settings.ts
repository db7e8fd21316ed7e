import * as vscode from "vscode";
import knownFiles from "./known-files.json";

export const SECTION = "shape-lsp";
/** The server warns of keys that it does not know, so it gets only these. */
const SERVER_KEYS = ["root", "torch-version", "select", "extend-select", "ignore"];
/** A running client cannot change these. */
const START_KEYS = ["path", "extra-files"];

export function serverSettings(): Record<string, unknown> {
  const settings = vscode.workspace.getConfiguration(SECTION);
  return Object.fromEntries(SERVER_KEYS.map((key) => [key, settings.get(key)]));
}

export function needsRestart(change: vscode.ConfigurationChangeEvent): boolean {
  return START_KEYS.some((key) => change.affectsConfiguration(`${SECTION}.${key}`));
}

/** VS Code leaves an untrusted workspace's value out: see `restrictedConfigurations` in package.json. */
export function configuredPath(): string {
  const value = vscode.workspace.getConfiguration(SECTION).get("path");
  return typeof value === "string" ? value.trim() : "";
}

export function documentSelector(): { scheme: string; pattern: string }[] {
  const value = vscode.workspace.getConfiguration(SECTION).get("extra-files");
  const extra = Array.isArray(value) ? value.filter((each) => typeof each === "string") : [];
  // Patterns are held against absolute paths, where `ops/mine.yaml` alone would never match.
  const anchored = extra.map((pattern) => (/^(\*\*|\/|\w:)/.test(pattern) ? pattern : `**/${pattern}`));
  return [...knownFiles, ...anchored].map((pattern) => ({ scheme: "file", pattern }));
}

export function isOurs(document: vscode.TextDocument): boolean {
  return vscode.languages.match(documentSelector(), document) > 0;
}
