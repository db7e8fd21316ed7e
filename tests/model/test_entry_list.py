"""Where each version of a list has its entries."""

import random
from pathlib import Path

from shape_lsp.model.entry_list import EntryList
from shape_lsp.model.release import builtin_release
from shape_lsp.text import Document


def parsed(lines, previous=None):
    return EntryList(Document(Path("native_functions.yaml"), "".join(lines)), builtin_release("2.13"), previous)


def test_every_version_keeps_its_own_places_and_neighbours():
    chance = random.Random(0)
    versions = [parsed(f"- func: f{number}() -> ()\n" for number in range(6))]
    for number in range(200):
        previous = chance.choice(versions[-5:])
        lines = previous.document.text.splitlines(keepends=True)
        one, other = chance.sample(range(len(lines)), 2)
        new = f"- func: g{number}() -> ()\n"
        match chance.choice(("swap", "change", "change", "add", "remove" if len(lines) > 3 else "add")):
            case "swap":
                lines[one], lines[other] = lines[other], lines[one]
            case "change":
                lines[one] = new
            case "add":
                lines.insert(one, new)
            case "remove":
                del lines[one]
        versions.append(parsed(lines, previous))
    everywhere = {entry for version in versions for entry in version.entries}
    for version in versions:
        entries = version.entries
        for index, entry in enumerate(entries):
            assert version.start_of(entry.chunk) == version.document.text.index(entry.text)
            assert version.around(entry) == entries[max(index - 1, 0) : index + 2]
        assert {version.start_of(entry.chunk) for entry in everywhere.difference(entries)} == {None}
