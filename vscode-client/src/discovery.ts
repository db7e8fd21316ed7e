import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { programAt, programIn, programOnPath, scriptsFolder } from "./programs";
import type { PythonEnvironment } from "./python";
import { configuredPath } from "./settings";

const WORKSPACE_VARIABLE = "${workspaceFolder}";

/** The user's own server. A setting that names nothing is an error, rather than a reason to run some other program. */
export function findServer(active: PythonEnvironment | undefined): string | undefined {
  const configured = configuredPath();
  if (!configured) {
    return installedProgram("shape-lsp", active);
  }
  if (configured === path.basename(configured)) {
    const folder = trustedFolder();
    const program = programIn(folder ? [folder] : [], configured) ?? installedProgram(configured, active);
    return program ?? fail(`${configured} is neither in the Python environment nor on PATH`);
  }
  const file = absolute(configured);
  return programAt(file) ?? fail(`there is no program at ${file}`);
}

function installedProgram(name: string, active: PythonEnvironment | undefined): string | undefined {
  return (active && programIn([scriptsFolder(active.prefix)], name)) ?? programOnPath(name);
}

function absolute(configured: string): string {
  const folder = () => trustedFolder() ?? fail(`${configured} needs a trusted workspace folder`);
  const file = configured.replace(/^~(?=[/\\])/, homedir).replaceAll(WORKSPACE_VARIABLE, folder);
  return path.isAbsolute(file) ? path.normalize(file) : path.join(folder(), file);
}

/** Every way into the workspace goes through here, so that Restricted Mode closes them all. */
function trustedFolder(): string | undefined {
  return vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
}

function fail(reason: string): never {
  throw new Error(reason);
}
