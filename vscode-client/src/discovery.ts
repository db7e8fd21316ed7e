import { existsSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { programIn, programOnPath, scriptsFolder } from "./programs";
import type { PythonEnvironment } from "./python";
import { configuredPath } from "./settings";

/** The user's own server. A setting that names nothing is an error, rather than a reason to run some other program. */
export function findServer(active: PythonEnvironment | undefined): string | undefined {
  const configured = configuredPath();
  if (configured) {
    return resolveConfigured(configured);
  }
  return (active && programIn([scriptsFolder(active.prefix)], "shape-lsp")) ?? programOnPath("shape-lsp");
}

function resolveConfigured(configured: string): string {
  let program = configured.replace(/^~(?=[/\\])/, homedir);
  if (!path.isAbsolute(program)) {
    const folder = vscode.workspace.workspaceFolders?.[0];
    if (!folder || !vscode.workspace.isTrusted) {
      throw new Error("shape-lsp.path is relative, which needs a trusted workspace folder");
    }
    program = path.join(folder.uri.fsPath, program);
  }
  if (!existsSync(program)) {
    throw new Error(`shape-lsp.path names ${program}, which does not exist`);
  }
  return program;
}
