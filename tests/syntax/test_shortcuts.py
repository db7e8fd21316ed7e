"""The short ways for flawless text give exactly what the long ways give."""

import re
from itertools import product
from random import Random

from shape_lsp.syntax.schema import arguments, parser
from shape_lsp.syntax.schema.torchgen import parse_valid_schema
from tests.support.mutations import mutate
from tests.support.torch_sources import OPERATORS

BASES = ["Tensor", "int", "SymInt", "Tensors", "const", "constant", "List", "Optional", "int64_t", "é", ""]
ANNOTATIONS = ["", "(a)", "(z!)", "(a -> *)", "(a! -> *)", "(A)", "(ab)", "(a|b)", "(a->*)", "(a -> b)", "(*)", "()"]
SUFFIXES = ["", "?", "[]", "[2]", "[10]", "[0]", "[02]", "[ ]", "[-1]", " ", "&", "(a)", "\n"]


def test_a_usual_type_is_what_the_grammar_makes_of_it():
    texts = {"".join(parts) for parts in product(BASES, ANNOTATIONS, SUFFIXES, SUFFIXES, SUFFIXES[:3])}
    usual = {text: written for text in texts if (written := arguments._usual_type(text))}
    assert {"Tensor?[]", "Tensor(a -> *)", "Tensor(z!)[]", "SymInt[2]?"} <= usual.keys()
    assert usual == {text: arguments._type_by_grammar(text) for text in usual}


def parts_of(schema):
    lists = (schema.positional, schema.keyword_only, schema.returns)
    placed = [[(each.text, each.start) for each in arguments] for arguments in lists]
    return schema.text, schema.namespace, schema.name, schema.name_span, schema.returns_span, schema.problems, placed


def test_a_valid_schema_is_what_the_search_for_faults_makes_of_it(torch_213):
    lines = re.findall(r"- func: .*", (torch_213 / OPERATORS).read_text("utf-8"))
    random = Random(1)
    lines += [mutate(line + "\n", random).partition("\n")[0] for line in lines * 2]
    valid = [schema for line in lines if (schema := parse_valid_schema(line.removeprefix("- func: ")))]
    assert 2584 < len(valid) < len(lines)
    for schema in valid:
        assert parts_of(schema) == parts_of(parser._parse_invalid_schema(schema.text))
