"""`shape-lsp rule`"""

from __future__ import annotations

import textwrap
from argparse import ArgumentParser, Namespace

from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.documentation import documentation_of
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import did_you_mean
from shape_lsp.workspace.files import UserError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME")


def run(options: Namespace) -> int:
    if options.name is None:
        width = max(map(len, RULES))
        for name, rule in sorted(RULES.items()):
            print(f"{name:{width}}  {rule.severity:7}  {documentation_of(rule).summary}")
        return 0
    if options.name not in RULES:
        advice = did_you_mean(options.name, RULES) or "`shape-lsp rule` lists them."
        raise UserError(f"there is no rule {quote(options.name)}. {advice}")
    rule = RULES[options.name]
    explanation, examples = documentation_of(rule)
    print(f"{rule.name} ({rule.severity})\n\n{textwrap.fill(explanation, 80)}")
    for title, example in examples.items():
        print(f"\n{title}:\n{textwrap.indent(example, '    ')}", end="")
    return 0
