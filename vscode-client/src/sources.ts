/** Source files, which only their content tells from other people's. */

import { execFile } from "node:child_process";
import * as path from "node:path";
import * as vscode from "vscode";
import knownSources from "./known-sources.json";
import { EXTENSION_FOLDER, programOnPath } from "./programs";

type Source = (typeof knownSources)[number];

const SEARCH_TIMEOUT_MS = 10_000;

/** A kernel's file has no telling word, so a server that runs gets all sources and decides. */
export function sourceSelector(): { scheme: string; pattern: string }[] {
  return knownSources.flatMap((each) => each.suffixes).map((suffix) => ({ scheme: "file", pattern: `**/*${suffix}` }));
}

export function isSource(document: vscode.TextDocument): boolean {
  return sourceOf(document) !== undefined;
}

export function hasTellingWord(document: vscode.TextDocument): boolean {
  const source = sourceOf(document);
  return source !== undefined && contains(document, source.words);
}

/** Whether a file may hold kernels, and another of its repository has a telling word. Git searches in the background. */
export async function isBesideOperators(document: vscode.TextDocument): Promise<boolean> {
  const source = sourceOf(document);
  // A repository's configuration can make git run programs.
  const git = source && vscode.workspace.isTrusted && contains(document, source.weak_words) && programOnPath("git");
  if (!git) {
    return false;
  }
  const search = ["-C", path.dirname(document.uri.fsPath), "-c", "core.fsmonitor=false", "grep", "--quiet", "--untracked"];
  search.push("--fixed-strings", ...source.words.flatMap((word) => ["-e", word]));
  search.push("--", ...source.suffixes.map((suffix) => `:/*${suffix}`));
  return new Promise((resolve) => {
    execFile(git, search, { cwd: EXTENSION_FOLDER, timeout: SEARCH_TIMEOUT_MS }, (error) => {
      resolve(!error);
    });
  });
}

function sourceOf({ uri }: vscode.TextDocument): Source | undefined {
  return uri.scheme === "file" ? knownSources.find((each) => each.suffixes.includes(path.extname(uri.fsPath))) : undefined;
}

function contains(document: vscode.TextDocument, words: string[]): boolean {
  const text = document.getText();
  return words.some((word) => text.includes(word));
}
