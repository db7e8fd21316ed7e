/** Source files, which only their content tells from other people's. */

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import knownSources from "./known-sources.json";
import { EXTENSION_FOLDER, programOnPath } from "./programs";

type Source = Record<keyof (typeof knownSources)[number], string[]>;

const SEARCH_TIMEOUT_MS = 10_000;
/** Each search is made once, however many files are opened. */
const searches = new Map<string, Promise<boolean>>();

/** A kernel's file has none of the formats' words, so a server that runs gets all sources and decides. */
export function sourceSelector(): { scheme: string; pattern: string }[] {
  return knownSources.flatMap((each) => each.suffixes).map((suffix) => ({ scheme: "file", pattern: `**/*${suffix}` }));
}

export function isSource(document: vscode.TextDocument): boolean {
  return sourceOf(document) !== undefined;
}

export function hasFormatWord(document: vscode.TextDocument): boolean {
  const source = sourceOf(document);
  return source !== undefined && contains(document, source.words);
}

/** Such as `torch.ops.`, which much code has whose authors never define an operator. */
export function hasQuietWord(document: vscode.TextDocument): boolean {
  const source = sourceOf(document);
  return source !== undefined && contains(document, source.quiet_words);
}

/** Whether a file may hold kernels, and another in its repository has a format's word. Git looks in the background. */
export async function isBesideOperators(document: vscode.TextDocument): Promise<boolean> {
  const source = sourceOf(document);
  // A repository's configuration can make git run programs.
  const git = source && vscode.workspace.isTrusted && contains(document, source.weak_words) && programOnPath("git");
  const repository = git && repositoryOf(document.uri.fsPath);
  if (!repository) {
    return false;
  }
  const args = ["-C", repository, "-c", "core.fsmonitor=false", "grep", "--quiet", "--untracked", "--fixed-strings"];
  args.push(...source.words.flatMap((word) => ["-e", word]), "--", ...source.suffixes.map((suffix) => `*${suffix}`));
  const search = searches.get(args.join()) ?? succeeds(git, args);
  searches.set(args.join(), search);
  return search;
}

function succeeds(program: string, args: string[]): Promise<boolean> {
  return new Promise((resolve) => {
    execFile(program, args, { cwd: EXTENSION_FOLDER, timeout: SEARCH_TIMEOUT_MS }, (error) => {
      resolve(!error);
    });
  });
}

function repositoryOf(file: string): string | undefined {
  const folder = path.dirname(file);
  if (folder === file) {
    return undefined;
  }
  return existsSync(path.join(folder, ".git")) ? folder : repositoryOf(folder);
}

function sourceOf({ uri }: vscode.TextDocument): Source | undefined {
  return uri.scheme === "file" ? knownSources.find((each) => each.suffixes.includes(path.extname(uri.fsPath))) : undefined;
}

function contains(document: vscode.TextDocument, words: string[]): boolean {
  const text = document.getText();
  return words.some((word) => text.includes(word));
}
