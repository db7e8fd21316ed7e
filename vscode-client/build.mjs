// Fills dist/ with what the .vsix holds: the bundled extension, its libraries' licences and the server's wheel.

import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import process from "node:process";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
  metafile: true,
});

const packageFolder = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const libraries = new Set(Object.keys(metafile.inputs).flatMap((input) => input.match(packageFolder)?.[0] ?? []));
const notices = [...libraries].sort().map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
});
writeFileSync("dist/third-party-notices.txt", notices.join("\n\n"));

const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
execFileSync(python, ["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", ".."], { stdio: "inherit" });
