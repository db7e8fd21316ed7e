"""The manual's links and rule names lead somewhere."""

import re
from pathlib import Path

import pytest

from shape_lsp.rules.all_rules import RULES

ROOT = Path(__file__).resolve().parents[1]
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def links_of(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    return [target for target in targets if "://" not in target]


def anchors_of(page):
    """As GitHub spells them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    anchors = {}
    for link in links_of(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            if target not in anchors:
                anchors[target] = anchors_of(target)
            assert anchor in anchors[target], link


def test_the_readme_links_every_page():
    readme = ROOT / "README.md"
    linked = {ROOT / link.partition("#")[0] for link in links_of(readme)}
    assert {*MANUAL, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"} - linked == set()


def test_written_tables_name_only_rules_that_exist():
    tables = re.findall(r"(?m)^\| (?:Rule|Fix for) \|.*\n((?:\|.*\n)+)", "".join(map(prose_of, MANUAL)))
    first_cells = re.findall(r"(?m)^\|([^|]*)", "".join(tables))
    names = set(re.findall(r"`([^`]+)`", "".join(first_cells)))
    assert names and names - set(RULES) == set()
