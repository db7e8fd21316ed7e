// Runs the extension's own path logic as on Windows and as on Linux, with a made-up disk and workspace.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { URL, fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { buildSync } from "esbuild";

const [bundle] = buildSync({
  stdin: {
    contents: ["discovery", "python", "settings"].map((name) => `export * from "./${name}";`).join(""),
    resolveDir: fileURLToPath(new URL("../src", import.meta.url)),
  },
  bundle: true,
  platform: "node",
  external: ["vscode"],
  write: false,
}).outputFiles;

function load({ platform, home, folder, env, files }, settings = {}, isTrusted = true) {
  const modules = {
    "node:path": platform === "win32" ? path.win32 : path.posix,
    "node:os": { homedir: () => home },
    "node:fs": {
      existsSync: (name) => files.includes(name),
      statSync: (name) => ({ isFile: () => files.includes(name) }),
    },
    vscode: {
      workspace: {
        isTrusted,
        workspaceFolders: [{ uri: { fsPath: folder } }],
        getConfiguration: () => new Map(Object.entries(settings)),
      },
    },
  };
  const module = {};
  const run = compileFunction(bundle.text, ["module", "require", "process", "__dirname"]);
  run(module, (name) => modules[name] ?? {}, { platform, env }, "");
  return module.exports;
}

const IN_WORKSPACE = "c:\\my $& work\\.venv\\Scripts\\shape-lsp.exe";
const ON_PATH = "C:\\Program Files\\Python\\Scripts\\shape-lsp.exe";
const IN_HOME = "C:\\Users\\me\\bin\\shape-lsp.exe";
const ON_SHARE = "\\\\host\\share\\shape-lsp.exe";
const WINDOWS = {
  platform: "win32",
  home: "C:\\Users\\me",
  folder: "c:\\my $& work",
  env: { PATH: '.;C:\\Windows;"C:\\Program Files\\Python\\Scripts"' },
  files: [IN_WORKSPACE, ON_PATH, IN_HOME, ON_SHARE, "shape-lsp.exe", "D:\\env\\Scripts\\shape-lsp.exe"],
};
const LINUX = {
  platform: "linux",
  home: "/home/me",
  folder: "/project",
  env: { PATH: ".:/usr/bin" },
  files: ["/project/shape-lsp", "/usr/bin/shape-lsp", "shape-lsp"],
};

for (const [setting, program] of [
  ["", ON_PATH],
  ["shape-lsp", ON_PATH],
  ["shape-lsp.exe", ON_PATH],
  [ON_PATH, ON_PATH],
  [ON_SHARE, ON_SHARE],
  ["C:/Users/me/bin/shape-lsp", IN_HOME],
  ["~\\bin\\shape-lsp.exe", IN_HOME],
  ["~/bin/shape-lsp", IN_HOME],
]) {
  test(`Windows finds "${setting}", also in Restricted Mode`, () => {
    assert.equal(load(WINDOWS, { path: setting }).findServer(), program);
    assert.equal(load(WINDOWS, { path: setting }, false).findServer(), program);
  });
}

for (const setting of [
  ".venv\\Scripts\\shape-lsp.exe",
  "./.venv/Scripts/shape-lsp",
  "${workspaceFolder}\\.venv\\Scripts\\shape-lsp.exe",
  "${workspaceFolder}/.venv/Scripts/shape-lsp",
]) {
  test(`Windows finds "${setting}" only in a trusted workspace`, () => {
    assert.equal(load(WINDOWS, { path: setting }).findServer(), IN_WORKSPACE);
    assert.throws(() => load(WINDOWS, { path: setting }, false).findServer(), /needs a trusted workspace/);
  });
}

test("a bare name is looked for in the selected environment before PATH", () => {
  const found = load(WINDOWS, { path: "shape-lsp" }).findServer({ prefix: "D:\\env" });
  assert.equal(found, "D:\\env\\Scripts\\shape-lsp.exe");
});

test("a bare name leads into the workspace only if that is trusted", () => {
  assert.equal(load(LINUX, { path: "shape-lsp" }).findServer(), "/project/shape-lsp");
  assert.equal(load(LINUX, { path: "shape-lsp" }, false).findServer(), "/usr/bin/shape-lsp");
  assert.equal(load(LINUX).findServer(), "/usr/bin/shape-lsp");
});

test("a setting that names nothing is an error", () => {
  assert.throws(() => load(WINDOWS, { path: "other" }).findServer(), /other is neither/);
  assert.throws(() => load(WINDOWS, { path: "E:\\other" }).findServer(), /no program at E:\\other/);
});

test("the selected environment goes first on Windows' Path", () => {
  const { variablesOf } = load({ ...WINDOWS, env: { Path: "C:\\Windows", CONDA_PREFIX: "C:\\conda" } });
  assert.deepEqual(variablesOf({ prefix: "D:\\env" }), { Path: "D:\\env\\Scripts;C:\\Windows", VIRTUAL_ENV: "D:\\env" });
});

test("patterns may have Windows' separators", () => {
  const selector = load(WINDOWS, { "extra-files": ["ops\\mine.yaml", "d:\\ops\\*.yaml"] }).documentSelector();
  assert.deepEqual(selector.slice(-2).map((each) => each.pattern), ["**/ops/mine.yaml", "d:/ops/*.yaml"]);
});
