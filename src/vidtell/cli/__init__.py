"""The command line: parse, call the api, print."""

from vidtell.cli.group import main

__all__ = ["main"]
