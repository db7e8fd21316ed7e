"""What the generators of Python bindings and stubs refuse, or silently pass over."""

from __future__ import annotations

from shape_lsp.formats.native_functions.rules.edits import set_key
from shape_lsp.model.bindings import FUNCTIONS, METHODS, Binding, cpp_name, matches, own_value, without_sizes
from shape_lsp.model.families import NameGroup
from shape_lsp.model.generator_history import BROAD_PATTERNS, MEANT_TO_BE_UNBOUND
from shape_lsp.model.generator_tables import GeneratorTables
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Type
from shape_lsp.syntax.spelling import closest
from shape_lsp.workspace.generators import Generators

_OR_SKIP = "or list the operator in `_SKIP_PYTHON_BINDINGS`"
#: The generator writes a call for the optional form of these, but the C++ argument parser has no such method.
_NEVER_OPTIONAL = ("Storage", "Stream", "Dimname", "Tensor[]", "Tensor?[]", "Scalar[]")
_INSTEAD = {"SymBool": "bool", "Generator": "Generator?", "DimVector": "int[]", "bool[]": "int[]"}


@rule("python-argument", ERROR)
def python_argument(binding: Binding, tables: GeneratorTables) -> Reports:
    """An operator with a Python binding takes only what Python's argument parser can read.

    That rules out `SymBool`, `DimVector`, `QScheme`, a required `Generator`, most lists but those of tensors and
    numbers, the optional forms of `Storage`, `Stream`, `Tensor[]` and `Scalar[]`, and the name `requires_grad`.

    Bad:
        - func: label(Tensor self, str[] names) -> Tensor
    Good:
        - func: label(Tensor self, str name) -> Tensor
    """
    operator, schema = binding.operator, binding.operator.schema
    for argument in schema.arguments:
        if argument.name == "requires_grad":
            message = "The Python bindings keep the name `requires_grad` for themselves. Choose another."
            yield Report(operator.at(argument.name_span), message)
        if binding.homes and not _can_be_parsed(argument, tables) and not (argument.is_write and schema.outs[1:]):
            instead = _INSTEAD.get(without_sizes(argument.type.text))
            if argument.type.text.endswith("?") and without_sizes(argument.type.element.text) in _NEVER_OPTIONAL:
                instead = argument.type.element.text
            advice = f"Write {quote(instead)}" if instead else "Use another type"
            message = f"A Python binding cannot take {quote(argument.type.text)}. {advice}, {_OR_SKIP}."
            yield Report(operator.at(argument.type_span), message)


def _can_be_parsed(argument: Argument, tables: GeneratorTables) -> bool:
    type_ = argument.type
    if type_.text in ("Tensor", "Tensor?", "Generator?"):
        return True
    if type_.text.endswith("?") and argument.default in (None, "None"):
        return without_sizes(type_.element.text) not in _NEVER_OPTIONAL and _has_reader(type_, tables)
    return _has_reader(type_, tables)


def _has_reader(type_: Type, tables: GeneratorTables) -> bool:
    if not type_.suffixes:
        return type_.base in tables.argument_types
    if type_.suffixes[-1] == "?":
        return _has_reader(type_.element, tables)
    return type_.element.text in tables.list_elements


@rule("python-result", ERROR)
def python_result(binding: Binding, tables: GeneratorTables) -> Reports:
    """An operator with a Python binding returns one of a fixed list of types and tuples, and names all or no results.

    Bad:
        - func: tally(Tensor self) -> (Tensor, int)
    Good:
        - func: tally(Tensor self) -> (Tensor, Tensor)
    """
    operator, schema = binding.operator, binding.operator.schema
    unnamed = [each for each in schema.returns if not each.name]
    if binding.homes and (",".join([each.type.text for each in schema.returns]) or "void") not in tables.results:
        message = (
            f"A Python binding cannot return {quote(schema.returns_span.of(schema.text))}. Return tensors, or "
            f"another of `SUPPORTED_RETURN_TYPES` in torchgen/api/python.py, {_OR_SKIP}."
        )
        yield Report(operator.at(schema.returns_span), message)
    elif 0 < len(unnamed) < len(schema.returns):
        message = "Python makes a named tuple of named results. Name this one too, or none of them."
        yield Report(operator.at(unnamed[0].span), message)


@rule("python-factory", ERROR)
def python_factory(binding: Binding, tables: GeneratorTables) -> Reports:
    """Factories, and no other operators with a Python binding, take `dtype`, `layout`, `device` and `pin_memory`.

    A factory returns a tensor and takes none, is named `new_*` or `*_like`, or says so in `category_override`.

    Bad:
        - func: shade_like(Tensor self, Tensor other) -> Tensor
          dispatch:
            CPU: shade
          autogen: shade_like.out
    Good:
        - func: shade_as(Tensor self, Tensor other) -> Tensor
          dispatch:
            CPU: shade
          autogen: shade_as.out
    """
    operator, schema, reason = binding.operator, binding.operator.schema, binding.factory_reason
    if not binding.homes:
        return
    if schema.options and not reason:
        message = "Only a factory can take the four tensor options from Python. Set `category_override: factory`."
        fix = set_key(operator.entry, "category_override", "factory", safe=False)
        yield Report(operator.at(schema.options[0].span), message, fix=fix)
    elif reason and not schema.options and not schema.outs:
        opt_out = ", or set `category_override: dummy`" if tables.has_dummy_category else ""
        message = (
            f"Python takes {quote(operator.name)} for a factory, because {reason}. Add `*, ScalarType? dtype=None, "
            f"Layout? layout=None, Device? device=None, bool? pin_memory=None`{opt_out}."
        )
        yield Report(operator.at_name(), message)
    elif reason and len(schema.outs) == 1 and schema.outs[0].name != "out":
        message = "The Python binding of a factory looks for an out argument called `out`. Rename this one."
        yield Report(operator.at(schema.outs[0].name_span), message)


@rule("python-overloads", ERROR)
def python_overloads(bindings: list[Binding], tables: GeneratorTables) -> Reports:
    """Python tells overloads apart by their arguments alone, and binds an out variant as `out=` of a functional one.

    So no two may have one Python signature, and an out variant needs a function with the same arguments, defaults
    and `python_module`.

    Bad:
        - func: tally(Tensor self, int dim) -> Tensor
        - func: tally.count(Tensor self, int dim) -> int
    Good:
        - func: tally(Tensor self, int dim) -> Tensor
        - func: tally_count(Tensor self, int dim) -> int
    """
    seen: dict[tuple[str, bool, object], Binding] = {}
    for binding in bindings:
        operator = binding.operator
        for home in binding.homes:
            first = seen.setdefault((home, bool(operator.schema.outs), binding.signature_in(home)), binding).operator
            if first is not operator and not operator.is_generated:
                message = (
                    f"Python cannot tell this overload from {quote(first.name)}: results and annotations do not "
                    "count there. Change an argument, or the name."
                )
                yield Report(operator.at_name(), message, ((first.at_name(), "The other overload."),))
                break
    for (home, is_out, signature), binding in seen.items():
        function = seen.get((home, False, signature))
        # `self` is `input` to Python, but the generator then looks up each argument by its own name.
        if is_out and not (function and _positional_names(function) == _positional_names(binding)):
            yield _lone_out(binding, home, bindings)


def _positional_names(binding: Binding) -> list[str | None]:
    return [each.name for each in binding.operator.schema.positional]


def _lone_out(out: Binding, home: str, bindings: list[Binding]) -> Report:
    schema = out.operator.schema
    named = [each for each in bindings if each.operator.schema.name.name == schema.name.name]
    named = [each for each in named if not each.operator.schema.outs]
    partner = next((each for each in named if each.operator.schema.signature() == schema.signature()), None)
    if partner is None:
        advice = "there is none with these arguments and defaults. Write one out, as `autogen` gives no binding."
    elif partner.homes == (METHODS,):
        advice = f"{quote(partner.operator.name)} is only a method. Give it `variants: function, method`."
    elif home not in partner.homes:
        advice = f"{quote(partner.operator.name)} is in another module. Give both the same `python_module`."
    elif bool(partner.factory_reason) != bool(out.factory_reason):
        advice = "only one of the two counts as a factory. Give both the same `category_override`."
    else:
        advice = f"{quote(partner.operator.name)} has other defaults. Make them the same."
    related = ((partner.operator.at_name(), "The functional variant."),) if partner else ()
    message = f"Python binds an out variant as `out=` of a function in {quote(home)}, but {advice}"
    return Report(out.operator.at_name(), message, related)


@rule("python-result-names", ERROR)
def python_result_names(bindings: list[Binding], tables: GeneratorTables) -> Reports:
    """Python has one named tuple for all overloads of a name, so those that name their results must agree.

    It is an error where the generator of the stubs is known to compare them: in 2.4, or by a checkout's `gen_pyi.py`.

    Bad:
        - func: peaks(Tensor self) -> (Tensor low, Tensor high)
        - func: peaks.dim(Tensor self, int dim) -> (Tensor least, Tensor most)
    Good:
        - func: peaks(Tensor self) -> (Tensor low, Tensor high)
        - func: peaks.dim(Tensor self, int dim) -> (Tensor low, Tensor high)
    """
    tuples = [each for each in bindings if len(each.operator.schema.returns) > 1]
    outs = {each.signature_in(FUNCTIONS) for each in tuples if each.operator.schema.outs and FUNCTIONS in each.homes}
    first_of: dict[str, Binding] = {}
    for binding in tuples:
        operator, schema = binding.operator, binding.operator.schema
        # The stub of a function takes the results of its out variant.
        has_stub = FUNCTIONS in binding.homes and (schema.outs or binding.signature_in(FUNCTIONS) not in outs)
        if (has_stub or METHODS in binding.homes) and all(each.name for each in schema.returns):
            first = first_of.setdefault(schema.name.name, binding).operator
            if [each.parameter for each in first.schema.returns] != [each.parameter for each in schema.returns]:
                names = ", ".join(f"{each.type.text} {each.name}" for each in first.schema.returns)
                message = (
                    f"All overloads of {quote(schema.name.name)} share one named tuple in Python, and "
                    f"{quote(first.name)} makes it {quote(names)}. Use the same results, or leave these unnamed."
                )
                related = ((first.at(first.schema.returns_span), "The other results."),)
                yield Report(operator.at(schema.returns_span), message, related, not tables.stubs_compare_results)


@rule("no-python-binding", WARNING)
def no_python_binding(group: NameGroup, generators: Generators) -> Reports:
    """A name happens to start like an operator that is kept out of Python, and so silently gets no binding either.

    Bad:
        - func: range_norm(Tensor self) -> Tensor
    Good:
        - func: span_norm(Tensor self) -> Tensor
    """
    skipped = generators.tables.skipped_names
    for operator in group.operators:
        base = operator.schema.name.base if not operator.is_generated else ""
        if not matches(BROAD_PATTERNS, base) or base in MEANT_TO_BE_UNBOUND or base + ".*" in BROAD_PATTERNS:
            continue
        pattern = next((each for each in sorted(BROAD_PATTERNS & skipped) if base.startswith(each[:-2])), None)
        if pattern and not any(matches(skipped - BROAD_PATTERNS, name) for name in (base, cpp_name(operator.schema))):
            message = (
                f"{quote(base)} gets no Python binding, because it matches {quote(pattern)} in "
                "`_SKIP_PYTHON_BINDINGS`. Rename it or narrow that pattern; if it needs none, list its name there."
            )
            yield Report(operator.at_name(), message)
            return


@rule("unknown-python-module", WARNING)
def module_without_bindings(binding: Binding, tables: GeneratorTables) -> Reports:
    """In a checkout, the modules are known. One that is only misspelt has been reported for the entry."""
    operator, module = binding.operator, own_value(binding.operator, "python_module")
    if module is None or binding.homes or closest(module.removeprefix("torch."), operator.entry.release.python_modules):
        return
    known = ", ".join(map(quote, sorted(tables.python_modules)))
    message = f"No Python binding is generated for the module {quote(module)}. Use one of {known}."
    yield Report(operator.entry.at_value("python_module"), message)
