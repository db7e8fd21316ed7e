"""`shape-lsp check`"""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, Namespace

from shape_lsp.cli.options import add_project_arguments
from shape_lsp.cli.terminal import complain
from shape_lsp.cli.unrelated import NO_FILE, has_nothing_to_check
from shape_lsp.workspace.settings import SEVERITIES

OUTPUT_FORMATS = ("full", "concise", "json", "github", "lintrunner")


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files, folders to search, @FILE with a path a line, or -")
    add_project_arguments(parser)
    for option, summary in (("--select", "only these"), ("--extend-select", "these too"), ("--ignore", "not these")):
        add(option, metavar="RULES", type=_names, action="extend", help=f"{summary}, joined by commas")
    add("--min-severity", choices=SEVERITIES, help="report nothing less severe than this")
    add("--with-related", action="store_true", help="also check the files that depend on the given ones")
    add("--since", metavar="REV", help="only what is new against a git revision; implies --with-related")
    # For a hook that also runs on a commit which only deletes: without a path, the current folder is not searched.
    add("--no-default-path", action="store_true", help=SUPPRESS)
    add("--fix", action="store_true", help="apply the safe fixes, and report what is left")
    add("--unsafe-fixes", action="store_true", help="include the fixes that guess")
    add("--diff", action="store_true", help="print the fixes as a patch, and write nothing")
    add("--error-on-warning", action="store_true", default=None, help="exit 1 on warnings too")
    add("--exit-zero", action="store_true", help="exit 0 whatever is found")
    add("--stdin-filename", metavar="PATH", help="the file that standard input stands for")
    add("--output-format", choices=OUTPUT_FORMATS, default="full")


def run(options: Namespace) -> int:
    """Most runs of a hook have nothing to check, and end before the rules are imported."""
    options.with_related |= options.since is not None
    if options.with_related and has_nothing_to_check(options):
        if options.output_format == "full" and not options.diff:
            complain(NO_FILE, "note")
        return 0
    from shape_lsp.cli.checking import check

    return check(options)
