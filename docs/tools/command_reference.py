"""Describe each subcommand of `featpop`, from its argparse parser.

argparse's own formatter is not used, because its output depends on the terminal's width and on
Python's version. argparse has no public way to list a parser's arguments, so `_actions` is read.
"""

from argparse import Action, ArgumentParser, _SubParsersAction

from markup import code_block, definition, join_blocks, paragraph

from featpop.cli import build_parser


def command_blocks() -> dict[str, str]:
    """Return the description of each subcommand, by its name."""
    actions = build_parser()._actions
    commands = next(action for action in actions if isinstance(action, _SubParsersAction))
    return {name: _describe_command(parser) for name, parser in commands.choices.items()}


def _describe_command(parser: ArgumentParser) -> str:
    """Return a command's purpose, its synopsis and the list of its arguments."""
    arguments = [action for action in parser._actions if action.dest != "help"]
    arguments.sort(key=lambda action: (bool(action.option_strings), not action.required))
    return join_blocks(
        paragraph(parser.description or ""),
        code_block(parser.usage or _synopsis(parser.prog, arguments), "text"),
        "\n".join(map(_describe_argument, arguments)),
    )


def _synopsis(command: str, arguments: list[Action]) -> str:
    """Return the command with its required arguments, and `[options]` for any others."""
    words = [command, *(_spelling(action) for action in arguments if action.required)]
    if not all(action.required for action in arguments):
        words.append("[options]")
    return " ".join(words)


def _describe_argument(action: Action) -> str:
    """Return the list item for one argument."""
    if not action.help:
        raise ValueError(f"{_spelling(action)} has no help text. Add one in src/featpop/cli.py.")
    is_required_option = action.required and action.option_strings
    help_text = action.help % vars(action)  # argparse expands `%(default)s` and `%%` in this way.
    return definition(_spelling(action), "required" if is_required_option else "", help_text)


def _spelling(action: Action) -> str:
    """Return an argument as it is typed, such as `--json`, `--label COLUMN` or `FILE...`."""
    flags = ", ".join(action.option_strings)
    if action.nargs == 0:
        return flags
    value = str(action.metavar or action.dest.upper())
    if action.nargs == "+":
        value += "..."
    return f"{flags} {value}".strip()
