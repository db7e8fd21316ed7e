"""Tags."""

from __future__ import annotations

from shape_lsp.formats.native_functions.rules.edits import add_tag, remove_tag, respelt, set_tags
from shape_lsp.formats.native_functions.rules.keys import is_in_doubt
from shape_lsp.formats.native_functions.rules.types import other_releases
from shape_lsp.model.entry import Entry
from shape_lsp.rules.rule import ERROR, Breaks, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.syntax.spelling import advise
from shape_lsp.syntax.yaml.nodes import items_of, string_of

_SEEDED = "nondeterministic_seeded"


@rule("unknown-tag", ERROR, keys=("tags",), breaks=Breaks.ENTRY)
def unknown_tag(entry: Entry) -> Reports:
    """A tag is not declared in `tags.yaml`. Several tags are a list; in 1.13 they are one string, joined by `, `.

    Bad:
        - func: halve(Tensor self) -> Tensor
          tags: pointwize
    Good:
        - func: halve(Tensor self) -> Tensor
          tags: pointwise
    """
    release, value = entry.release, entry.values.get("tags")
    if value is None:
        return
    if release.comma_tags and value.type == "list":
        yield Report(
            entry.at(value),
            f"In {release.title} tags are joined by `, `, without brackets.",
            fix=set_tags(entry, [string_of(item) or "" for item in items_of(value)], safe=True),
        )
        return
    for item in items_of(value):
        if item.type != "str":
            yield Report(entry.at(item), "Each item of `tags` is the name of a tag.")
    for name, word in entry.tags.items():
        if name not in release.tags:
            if "," in name and word.node is value:
                fix = set_tags(entry, name.replace(",", " ").split(), safe=True)
                yield Report(entry.at(word), f"Several tags are a list. Write {quote(f'[{name}]')}.", fix=fix)
            elif elsewhere := other_releases(name, "tags", release):
                yield Report(entry.at(word), f"{release.title} has no tag {quote(name)}. {elsewhere}")
            else:
                message = f"There is no tag {quote(name)}. {advise(name, release.tags)}"
                report = Report(entry.at(word), message, fix=remove_tag(entry, name, safe=False))
                yield respelt(report, name, release.tags)


def lacks_tag(entry: Entry, tag: str) -> bool:
    """The tag is absent, and not merely misspelt."""
    return (
        tag not in entry.tags
        and entry.release.tags.issuperset(entry.tags)
        and not is_in_doubt(entry, "tags")
        and not (entry.release.comma_tags and items_of(entry.values.get("tags")))
    )


@rule("missing-seeded-tag", ERROR)
def missing_seeded_tag(entry: Entry, schema: Schema) -> Reports:
    """An operator that looks random is tagged `nondeterministic_seeded`: one that takes a Generator, has `rand` anywhere
    in its name, or has `dropout` in its name or an argument's.

    Bad:
        - func: jitter(Tensor self, Generator? generator=None) -> Tensor
    Good:
        - func: jitter(Tensor self, Generator? generator=None) -> Tensor
          tags: nondeterministic_seeded
    """
    name = schema.name
    if not ("rand" in name.text or "dropout" in schema.text or "Generator" in schema.text):
        return
    may_drop_out = "backward" not in name.text and name.name != "_cudnn_init_dropout_state"
    words = ("rand", "dropout") if may_drop_out else ("rand",)
    reasons = [(schema.name_span, f"its name contains `{word}`") for word in words if word in name.text]
    reasons += [(each.type_span, "it takes a Generator") for each in schema.inputs if each.type.base == "Generator"]
    if may_drop_out and entry.release.dropout_arguments_need_seed:
        reasons += [
            (each.name_span, "an argument's name contains `dropout`")
            for each in schema.arguments
            if "dropout" in (each.name or "")
        ]
    if reasons and lacks_tag(entry, _SEEDED):
        span, reason = reasons[0]
        related = ((entry.at_key("tags"), "Its tags."),) if "tags" in entry.values else ()
        yield Report(
            entry.in_schema(span),
            f"This operator counts as random, because {reason}. Add the tag `{_SEEDED}`.",
            related,
            fix=add_tag(entry, _SEEDED, safe=True),
        )
