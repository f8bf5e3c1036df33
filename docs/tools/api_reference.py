"""Describe featpop's public functions and classes, from their NumPy-style docstrings."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any

from docstring_parser import Docstring, DocstringParam, DocstringReturns
from docstring_parser.numpydoc import NumpydocParser, Section
from markup import WIDTH, code_block, definition, join_blocks, paragraph

import featpop
from featpop.api import SavedDetector

INTERNAL_METHODS = {"Results.load", "Results.with_table"}
"""The methods that only featpop's own jobs call, although their names have no underscore."""

_DOCTEST_DIRECTIVE = re.compile(r" *# doctest:.*")


def api_blocks() -> dict[str, str]:
    """Return the description of each name in `featpop.__all__`, and of `SavedDetector`."""
    blocks = {
        name: _describe(getattr(featpop, name), f"featpop.{name}") for name in featpop.__all__
    }
    return blocks | {"SavedDetector": _describe(SavedDetector, call_name=None)}


def _describe(item: Callable[..., Any], call_name: str | None) -> str:
    """Return the Markdown for a function or class. Without `call_name`, it has no signature."""
    docstring = _parse(item)
    parameters = [entry for entry in docstring.params if entry.args[0] == "param"]
    errors = [
        definition(entry.type_name or "", "", entry.description or "") for entry in docstring.raises
    ]
    return join_blocks(
        code_block(_signature(item, call_name), "python") if call_name else "",
        _prose(docstring.short_description),
        _prose(docstring.long_description),
        _titled_list("Parameters", map(_describe_parameter, parameters)),
        _titled_list("Returns", map(_describe_return_value, docstring.many_returns)),
        _titled_list("Attributes", _describe_attributes(item, docstring)),
        _titled_list("Raises", errors),
        _examples(docstring),
        *_describe_methods(item),
    )


def _parse(item: object) -> Docstring:
    """Parse a docstring. Its examples stay one text, since the parser splits them at `...`."""
    parser = NumpydocParser()
    parser.add_section(Section("Examples", "examples"))
    return parser.parse(inspect.getdoc(item))


def _signature(item: Callable[..., Any], call_name: str) -> str:
    """Return a call with the parameters and their defaults. The docstring gives their types."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(item).parameters.values()
        if parameter.name != "self"
    ]
    signature = str(inspect.Signature(parameters))
    if len(call_name + signature) <= WIDTH:
        return call_name + signature
    lines = "".join(f"    {parameter},\n" for parameter in signature[1:-1].split(", "))
    return f"{call_name}(\n{lines})"


def _describe_parameter(entry: DocstringParam) -> str:
    """Return the list item for a parameter or an attribute."""
    return definition(entry.arg_name, entry.type_name or "", entry.description or "")


def _describe_return_value(entry: DocstringReturns) -> str:
    """Return the list item for a return value, which goes by its type if it has no name."""
    type_name, description = entry.type_name or "", entry.description or ""
    if entry.return_name:
        return definition(entry.return_name, type_name, description)
    return paragraph(f"{type_name}: {description}", first_indent="- ", indent="  ")


def _describe_attributes(item: object, docstring: Docstring) -> list[str]:
    """Return list items for the attributes in a class's docstring, and for its other properties."""
    attributes = {
        entry.arg_name: _describe_parameter(entry)
        for entry in docstring.params
        if entry.args[0] == "attribute"
    }
    for name, member in _public_members(item).items():
        if isinstance(member, property) and member.fget and name not in attributes:
            type_name = inspect.formatannotation(inspect.get_annotations(member.fget)["return"])
            attributes[name] = definition(name, type_name, inspect.getdoc(member) or "")
    return list(attributes.values())


def _describe_methods(item: Callable[..., Any]) -> list[str]:
    """Return a subsection for each method of a class that is meant for users."""
    subsections = []
    for name, member in _public_members(item).items():
        full_name = f"{item.__name__}.{name}"
        if inspect.isroutine(member) and full_name not in INTERNAL_METHODS:
            subsections.append(join_blocks(f"### `{full_name}`", _describe(member, name)))
    return subsections


def _public_members(item: object) -> dict[str, Any]:
    """Return a class's own public members, without those that scikit-learn adds to it."""
    if not inspect.isclass(item):
        return {}
    return {
        name: getattr(item, name)
        for name in vars(item)
        if not re.fullmatch(r"_.*|set_\w+_request", name)
    }


def _examples(docstring: Docstring) -> str:
    """Return a docstring's examples under a title, if it has any."""
    texts = [_prose(entry.description) for entry in docstring.meta if entry.args == ["examples"]]
    return join_blocks("**Examples**", *texts) if texts else ""


def _prose(text: str | None) -> str:
    """Convert a docstring's paragraphs to Markdown. One that starts with `>>>` is code."""
    blocks = [
        code_block(_DOCTEST_DIRECTIVE.sub("", block), "python")
        if block.startswith(">>>")
        else paragraph(block)
        for block in (text or "").split("\n\n")
    ]
    return join_blocks(*blocks)


def _titled_list(title: str, items: Iterable[str]) -> str:
    """Return the list items under a title, or nothing if there are none."""
    text = "\n".join(items)
    return join_blocks(f"**{title}**", text) if text else ""
