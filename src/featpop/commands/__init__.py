"""The subcommands of `featpop`, and the code that prints their output."""
