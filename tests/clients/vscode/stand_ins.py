"""Small extensions in the place of those that ours works beside."""

import json
import zipfile


def python_extension(folder, *prefixes):
    """A stand-in for Microsoft's, which only its marketplace has. It gives that API's answers, and a command selects the next environment."""
    manifest = {"publisher": "ms-python", "name": "python", "version": "1.0.0", "engines": {"vscode": "^1.91.0"}}
    manifest |= {
        "main": "main.js",
        "activationEvents": [],
        "contributes": {"commands": [{"command": "python.next", "title": "Select Next Interpreter"}]},
        "capabilities": {"untrustedWorkspaces": {"supported": True}},
    }
    main = f"""
        const vscode = require("vscode"), prefixes = {json.dumps([*map(str, prefixes)])}, changed = new vscode.EventEmitter();
        vscode.commands.registerCommand("python.next", () => changed.fire(prefixes.shift()));
        exports.activate = () => ({{ environments: {{
            getActiveEnvironmentPath: () => ({{ id: prefixes[0], path: prefixes[0] }}),
            resolveEnvironment: async ({{ id }}) => ({{ executable: {{ uri: vscode.Uri.file(id + "/bin/python"), sysPrefix: id }} }}),
            onDidChangeActiveEnvironmentPath: changed.event,
        }} }});
    """
    return pack(folder / "python.vsix", manifest, main)


def cpp_extension(folder):
    """A stand-in for a C++ extension that renames without `prepareRename`. Its command returns once ours is active."""
    manifest = {"publisher": "test", "name": "cpp", "version": "1.0.0", "engines": {"vscode": "^1.91.0"}}
    manifest |= {
        "main": "main.js",
        "activationEvents": ["onLanguage:cpp"],
        "contributes": {"commands": [{"command": "cpp.wait", "title": "Wait for Activation"}]},
    }
    main = """
        const vscode = require("vscode");
        vscode.languages.registerRenameProvider("cpp", { provideRenameEdits(document, cursor, name) {
            const edit = new vscode.WorkspaceEdit();
            edit.replace(document.uri, document.getWordRangeAtPosition(cursor), name);
            return edit;
        } });
        vscode.commands.registerCommand("cpp.wait", async () => {
            await vscode.extensions.getExtension("shape-lsp.shape-lsp").activate();
            vscode.window.setStatusBarMessage("Both are active");
        });
    """
    return pack(folder / "cpp.vsix", manifest, main)


def pack(path, manifest, main):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("extension/package.json", json.dumps(manifest))
        archive.writestr("extension/main.js", main)
    return path
