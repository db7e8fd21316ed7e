"""A rule's docstring, taken apart for `shape-lsp rule`, docs/rules.md and the tests."""

from __future__ import annotations

import re
import textwrap
from typing import NamedTuple

from shape_lsp.rules.rule import Check


class Documentation(NamedTuple):
    explanation: str
    #: "Bad", "Good", and for a shape-function rule perhaps "Given", the operators, and "Generated", the C++.
    examples: dict[str, str]

    @property
    def summary(self) -> str:
        return re.split(r"(?<=\.) (?=[A-Z]|torchgen)", self.explanation)[0]


def documentation_of(rule: Check[...]) -> Documentation:
    explanation, *parts = re.split(r"^ *(Given|Generated|Bad|Good):\n", rule.documentation, flags=re.MULTILINE)
    examples = {
        title: textwrap.dedent(body).rstrip() + "\n" for title, body in zip(parts[::2], parts[1::2], strict=True)
    }
    return Documentation(" ".join(explanation.split()), examples)


def is_custom_cpp(example: str) -> bool:
    """Whether it is a whole source with custom operators."""
    return "TORCH_LIBRARY" in example


def is_custom_python(example: str) -> bool:
    """Whether it is a module with custom operators, apart from its imports."""
    return not is_custom_cpp(example) and re.search(r"torch\.library|torch\.ops\.(?!aten\b)", example) is not None


def is_python(example: str) -> bool:
    return not is_custom_cpp(example) and "func:" not in example and not example.startswith(("- ", "backend:"))


def _language_of(title: str, example: str) -> str:
    if title == "Generated" or is_custom_cpp(example) or example.startswith("namespace "):
        return "cpp"
    return "python" if is_python(example) else "yaml"


def markdown_of(rule: Check[...]) -> str:
    explanation, examples = documentation_of(rule)
    blocks = [f"{title}:\n\n```{_language_of(title, text)}\n{text}```" for title, text in examples.items()]
    return "\n\n".join([f"## {rule.name}", f"**{rule.severity.capitalize()}.** {explanation}", *blocks]) + "\n"
