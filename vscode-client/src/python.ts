/** The environment that is selected in Microsoft's Python extension, if the user has that. */

import { existsSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { messageOf, scriptsFolder } from "./programs";

export interface PythonEnvironment {
  python: string;
  prefix: string;
}

/** The part of that extension's API which we use. */
interface Environments {
  getActiveEnvironmentPath(folder?: vscode.Uri): unknown;
  resolveEnvironment(id: unknown): Promise<{ executable: { uri?: vscode.Uri; sysPrefix: string } } | undefined>;
  onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
}

export class ActivePython implements vscode.Disposable {
  private subscription?: vscode.Disposable;

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly onChange: () => void,
  ) {}

  async environment(): Promise<PythonEnvironment | undefined> {
    const extension = vscode.extensions.getExtension<{ environments: Environments }>("ms-python.python");
    // A workspace can bring an environment of its own and select it.
    if (!extension || !vscode.workspace.isTrusted) {
      return undefined;
    }
    try {
      const { environments } = await extension.activate();
      this.subscription ??= environments.onDidChangeActiveEnvironmentPath(this.onChange);
      const id = environments.getActiveEnvironmentPath(vscode.workspace.workspaceFolders?.[0]?.uri);
      const executable = (await environments.resolveEnvironment(id))?.executable;
      return executable?.uri && { python: executable.uri.fsPath, prefix: executable.sysPrefix };
    } catch (error) {
      this.log.warn(`The Python extension named no environment: ${messageOf(error)}`);
      return undefined;
    }
  }

  dispose(): void {
    this.subscription?.dispose();
  }
}

/** The variables of a shell in which the environment is active. The server finds an installed torch by them. */
export function variablesOf(environment: PythonEnvironment | undefined): NodeJS.ProcessEnv {
  const variables = { ...process.env };
  if (environment) {
    delete variables.VIRTUAL_ENV;
    delete variables.CONDA_PREFIX;
    const isConda = existsSync(path.join(environment.prefix, "conda-meta"));
    variables[isConda ? "CONDA_PREFIX" : "VIRTUAL_ENV"] = environment.prefix;
    // Windows spells it `Path`.
    const key = Object.keys(variables).find((name) => name.toUpperCase() === "PATH") ?? "PATH";
    variables[key] = [scriptsFolder(environment.prefix), variables[key]].filter(Boolean).join(path.delimiter);
  }
  return variables;
}
