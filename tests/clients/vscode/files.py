"""What a test writes before VS Code starts."""

import json


def write_settings(project, settings):
    (project / ".vscode").mkdir(exist_ok=True)
    (project / ".vscode/settings.json").write_text(json.dumps({f"shape-lsp.{key}": settings[key] for key in settings}))


def write_program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path
