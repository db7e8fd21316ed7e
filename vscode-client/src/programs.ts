import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import * as path from "node:path";
import type * as vscode from "vscode";

const IS_WINDOWS = process.platform === "win32";
/** The working directory of every program we run. In the workspace, Python and Windows would pick up its files. */
export const EXTENSION_FOLDER = __dirname;

/** On Windows, `.exe` may be left out. */
export function programAt(file: string): string | undefined {
  const program = IS_WINDOWS && !/\.exe$/i.test(file) ? `${file}.exe` : file;
  return existsSync(program) && statSync(program).isFile() ? program : undefined;
}

export function programIn(folders: string[], name: string): string | undefined {
  return folders.map((folder) => programAt(path.join(folder, name))).find(Boolean);
}

export function programOnPath(name: string): string | undefined {
  // Windows allows quotes around an entry.
  const folders = (process.env.PATH ?? "").split(path.delimiter).map((entry) => entry.replace(/^"(.*)"$/, "$1"));
  // A relative entry could lead into the workspace.
  return programIn(folders.filter((folder) => path.isAbsolute(folder)), name);
}

/** Where a Python environment keeps its programs. */
export function scriptsFolder(prefix: string): string {
  return path.join(prefix, IS_WINDOWS ? "Scripts" : "bin");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Runs a program and returns its output. If it fails, the log gets all of that, and the error its last line. */
export function run(
  program: string,
  args: string[],
  log: vscode.LogOutputChannel,
  limits: { timeout?: number; signal?: AbortSignal },
): Promise<string> {
  log.info(`Running ${program} ${args.join(" ")}`);
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { cwd: EXTENSION_FOLDER, ...limits }, (error, stdout, stderr) => {
      if (!error) {
        resolve(stdout.trim());
        return;
      }
      log.error(`${stdout}${error.message}`);
      const lastLine = stderr.trim().split("\n").at(-1);
      reject(new Error(error.killed ? "it gave no answer" : lastLine || `it failed with ${String(error.code)}`));
    });
    child.stdin?.end();
  });
}
