"""One run of `shape-lsp check`: its fixes, its findings and its exit status."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from shape_lsp.cli.formats import RENDERERS, Outcome, Rewrite, render_diff
from shape_lsp.cli.main import COULD_NOT_RUN
from shape_lsp.cli.project import Indexes, workspace_for
from shape_lsp.cli.targets import Targets
from shape_lsp.cli.terminal import complain, progress, shown_path
from shape_lsp.cli.unrelated import NO_FILE
from shape_lsp.rules.checker import KERNEL_RULES, Checker, Finding
from shape_lsp.rules.fixing import fixed
from shape_lsp.rules.rule import ERROR, WARNING
from shape_lsp.workspace.files import UserError, decode
from shape_lsp.workspace.formats import (
    KERNELS,
    NATIVE_FUNCTIONS,
    YAML,
    is_for_another_generator,
)
from shape_lsp.workspace.snapshot import Snapshot
from shape_lsp.workspace.writing import encode_like, stored_bytes, write_atomically

if TYPE_CHECKING:
    from shape_lsp.cli.since import Since

_OPERATORS_NOT_FOUND = "operators-not-found"


def check(options: Namespace) -> int:
    session = _Session(options)
    if options.fix or options.diff:
        # All fixes come first, because a fix in one file changes the findings of another.
        for done, path in enumerate(session.targets.paths):
            progress.show("Fixing", done / len(session.targets.paths), len(session.targets.paths))
            session.attempt(session.fix, path)
        session.read_again()
    if not options.diff:
        session.check_all()
    if options.output_format == "lintrunner" and not (options.fix or options.diff):
        session.propose_fixes()
    session.print()
    if session.troubles:
        return COULD_NOT_RUN
    has_failed = bool(session.rewrites) if options.diff else session.has_failed
    return int(has_failed and not options.exit_zero and options.output_format != "lintrunner")


class _Session:
    def __init__(self, options: Namespace) -> None:
        self.options = options
        self.workspace = workspace_for(options)
        self.checker = Checker()
        self.indexes = Indexes(self.workspace.files)
        self.files: list[Path] = []
        self.findings: list[Finding] = []
        #: Those that `rewrites` would do away with, where they are kept apart.
        self.fixable: list[Finding] = []
        self.rewrites: dict[Path, Rewrite] = {}
        self.troubles: set[str] = set()
        self.has_failed = False
        self.targets = targets = Targets(options, self.workspace, self._note_trouble)
        self.stdin = targets.stdin
        self.since: Since | None = None
        if options.since is not None:
            from shape_lsp.cli import since  # It loads `subprocess`, which is slow.

            given = self.workspace.folders + [path for path in targets.paths if not targets.is_in_folders(path)]
            self.since = since.Since(options.since, given, self.workspace, self.indexes)
            targets.paths = self.since.targets(targets.paths, self.workspace.folders)
        targets.add_related()
        #: Until a file is fixed, the snapshots share their look-ups.
        self._inputs = self.workspace.inputs()

    def attempt(self, action: Callable[..., None], *arguments: object) -> None:
        """Trouble with one file leaves the others to be checked."""
        try:
            action(*arguments)
        except UserError as error:
            self._note_trouble(str(error))

    def _note_trouble(self, message: str) -> None:
        if message not in self.troubles:
            self.troubles.add(message)
            complain(message)

    def fix(self, path: Path) -> None:
        rewrite = self._rewrite(path)
        is_piped = self.stdin is not None and self.stdin[0] == path
        if self.options.diff:
            self._propose(path, rewrite)
        elif is_piped:
            progress.erase()
            sys.stdout.buffer.write(rewrite.after)
        elif rewrite.before != rewrite.after:
            write_atomically(path, rewrite.after)
            complain(f"{shown_path(path)}: fixed.", "note")
            self._inputs = self.workspace.inputs()
        if self.options.diff or is_piped:
            self._assume(path, rewrite)

    def _assume(self, path: Path, rewrite: Rewrite) -> None:
        """From now on the file counts as fixed, though it is not written."""
        if rewrite.before != rewrite.after:
            self.workspace.open[path] = decode(rewrite.after, path)
            self._inputs = self.workspace.inputs()

    def read_again(self) -> None:
        """After fixes, which the indexes have not seen."""
        self.indexes.expire()
        self.workspace.parses.sources.expire(self.workspace.storage)
        self._inputs = self.workspace.inputs()

    def _propose(self, path: Path, rewrite: Rewrite) -> None:
        if rewrite.before != rewrite.after:
            self.rewrites[path] = rewrite

    def _rewrite(self, path: Path) -> Rewrite:
        snapshot = self._snapshot(path)
        # With settings that cannot be read, a fix might be one that the user has switched off.
        document = snapshot.document
        if not snapshot.notices:
            document = fixed(snapshot, self.checker, self.options.unsafe_fixes, self.since.new if self.since else None)
        for notice in snapshot.notices:
            self._note_trouble(notice)
        before = self.stdin[1] if self.stdin and self.stdin[0] == path else stored_bytes(snapshot.document)
        return Rewrite(before, encode_like(before, document.text))

    def check_all(self) -> None:
        paths = self.targets.paths
        for done, (path, is_named) in enumerate(paths.items()):
            progress.show("Checking", done / len(paths), len(paths))
            self.attempt(self.check, path, is_named)

    def check(self, path: Path, is_named: bool) -> None:
        snapshot = self._snapshot(path)
        for notice in snapshot.notices:
            self._note_trouble(notice)
        if reason := _why_skipped(snapshot):
            # A search through folders also meets other programs' files with our names.
            if is_named or snapshot.formats not in ((), (KERNELS,)) or is_for_another_generator(snapshot.document):
                complain(f"{shown_path(path)}: skipped: {reason}", "note")
            return
        findings = self.checker.findings(snapshot)
        if self.since:
            findings = self.since.new(snapshot, findings)
        if NATIVE_FUNCTIONS in snapshot.formats:
            findings = [each for each in findings if not self._is_shown_in_cpp(each)]
        if not (snapshot.project.has_operators or snapshot.notices or snapshot.formats[0].by_content):
            findings = self._without_operators(snapshot, findings)
        self.files.append(path)
        self.findings += findings
        failing = (ERROR, WARNING) if snapshot.settings.error_on_warning else (ERROR,)
        self.has_failed |= any(finding.severity in failing for finding in findings)

    def _without_operators(self, snapshot: Snapshot, findings: list[Finding]) -> list[Finding]:
        """Names that could not be looked up must not pass for valid ones: a hook shows nothing but a failure."""
        name = shown_path(snapshot.document.path)
        if not _needs_operators(snapshot, findings):
            # A list says so once, for all the sources that a search finds with it.
            is_told = bool(snapshot.formats[0].paths) and not self.targets.paths.get(snapshot.document.path)
            if not is_told and any(each.checker and each.language is not YAML for each in snapshot.formats):
                message = "found no supported native_functions.yaml for it, so it is not matched with operators."
                complain(f"{name}: {message} Pass `--root DIR`.", "note")
        elif self.options.output_format == "lintrunner" and any(each.rule == _OPERATORS_NOT_FOUND for each in findings):
            # After a failure, lintrunner would drop the findings of all other files.
            return [each._replace(severity=ERROR) if each.rule == _OPERATORS_NOT_FOUND else each for each in findings]
        else:
            self._note_trouble(
                f"{name}: found no native_functions.yaml to look its operators up in. Pass `--root DIR`, set `root` in "
                "shape-lsp.toml, or activate an environment that has torch. "
                f"To go without, ignore `{_OPERATORS_NOT_FOUND}`."
            )
        return findings

    def propose_fixes(self) -> None:
        """Parts the findings into those that the fixes would do away with, and those that would be left."""
        for path in dict.fromkeys(each.location.document.path for each in self.findings if each.fix):
            self.attempt(lambda path: self._propose(path, self._rewrite(path)), path)
            if path in self.rewrites:
                self._assume(path, self.rewrites[path])
        if not self.rewrites:
            return
        self.indexes.expire()
        before, files = self.findings, self.files
        self.findings, self.files = [], []
        for path in files:
            self.attempt(self.check, path, False)
        self.findings, self.fixable = _left_and_fixed(before, self.findings)

    def _snapshot(self, path: Path) -> Snapshot:
        """Indexing the C++ takes seconds, so an operator file that is checked alone gets it only on request."""
        snapshot = self.targets.snapshot(self._inputs, path)
        settings, wants_kernels = snapshot.settings, False
        if KERNELS in snapshot.formats or (NATIVE_FUNCTIONS in snapshot.formats and snapshot.extent.has_sources):
            wants_kernels = snapshot.is_in_aten and any(map(settings.enables, KERNEL_RULES))
        elif NATIVE_FUNCTIONS in snapshot.formats:
            wants_kernels = any(map(settings.asks_for, KERNEL_RULES))
        return self.indexes.with_kernels(snapshot) if wants_kernels else snapshot

    def _is_shown_in_cpp(self, finding: Finding) -> bool:
        """A kernel that does not fit its entry is a finding in both files. A run that checks both shows one."""
        paths = {location.document.path for location, _ in finding.related} - {finding.location.document.path}
        return finding.rule in KERNEL_RULES and any(each in self.targets.paths for each in paths)

    def print(self) -> None:
        progress.erase()
        options, outcome = self.options, Outcome(self.files, self.findings, self.rewrites, self.fixable)
        if options.diff:
            sys.stdout.buffer.write(render_diff(outcome))
        elif self.files or options.output_format == "json":
            # When the fixed text goes to standard output, the findings cannot.
            stream = sys.stderr if self.stdin and options.fix else sys.stdout
            named = [*(options.select or ()), *(options.extend_select or ())]
            stream.write(RENDERERS[options.output_format](outcome._replace(whole_rules=named)))
        elif not self.troubles and options.output_format == "full":
            complain(NO_FILE, "note")


def _why_skipped(snapshot: Snapshot) -> str | None:
    if is_for_another_generator(snapshot.document):
        return "it is written for another generator than PyTorch's, whose rules are not known."
    if not snapshot.formats:
        return "it is not a file that defines or lists operators."
    if not any(each.checker for each in snapshot.formats):
        return "there are no rules for this kind of file."
    format_ = snapshot.formats[0]
    if snapshot.formats == (KERNELS,) and not snapshot.is_in_aten:
        return "its checkout has no native_functions.yaml of PyTorch 1.13 or later, or another root is set."
    if format_.language is YAML and format_ is not NATIVE_FUNCTIONS and not snapshot.project.is_modern:
        return "its operators are from before PyTorch 1.13."
    return None


def _needs_operators(snapshot: Snapshot, findings: list[Finding]) -> bool:
    """Whether the file lists operators, and the user has not chosen to go without looking them up."""
    format_, settings = snapshot.formats[0], snapshot.settings
    if not format_.is_used_outside_pytorch or _OPERATORS_NOT_FOUND in settings.ignore:
        return False
    if format_.language is YAML and settings.enables(_OPERATORS_NOT_FOUND):  # A comment may have silenced it.
        return any(each.rule == _OPERATORS_NOT_FOUND for each in findings)
    listing = (snapshot.project.parse(snapshot.document, each) for each in snapshot.formats if not each.by_content)
    return settings.enables("unknown-operator") and any(file.references for file in listing)


def _left_and_fixed(before: list[Finding], after: list[Finding]) -> tuple[list[Finding], list[Finding]]:
    """A finding that is left keeps its place in the saved text. One that a fix brings to light has none there."""

    def key(finding: Finding) -> tuple[Path, str, str]:
        return finding.location.document.path, finding.rule, finding.message

    unmatched = Counter(map(key, after))
    left: list[Finding] = []
    gone: list[Finding] = []
    for finding in sorted(before, key=lambda each: bool(each.fix and each.fix.is_safe)):
        (left if unmatched[key(finding)] > 0 else gone).append(finding)
        unmatched[key(finding)] -= 1
    for finding in after:
        if unmatched[key(finding)] > 0:
            left.append(finding)
            unmatched[key(finding)] -= 1
    return left, gone
