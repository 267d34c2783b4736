"""Runs `dg-nav` in this process. A command is its words in one string, then any paths."""

import json

from click.testing import CliRunner

from dg_nav.cli import main


def invoke(command, *paths):
    return CliRunner().invoke(main, [*command.split(), *map(str, paths)], catch_exceptions=False)


def figures_of(command, *paths):
    result = invoke(command, *paths, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def error_of(command, *paths):
    """The one line in which a refused command ends."""
    result = invoke(command, *paths)
    assert result.exit_code == 1
    line = result.output.splitlines()[-1]
    assert line.startswith("Error: ")
    return line
