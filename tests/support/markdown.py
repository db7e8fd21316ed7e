"""Reading hovers."""

import re


def without_links(markdown):
    """The links' labels stay. Their targets differ from run to run."""
    return re.sub(r"\[(`[^`]*`)\]\(file:[^)]*\)", r"\1", markdown)
