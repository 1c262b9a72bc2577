"""The command line. A command reads its arguments, calls one method of the API, and prints."""

from foldstore.cli.app import main

__all__ = ["main"]
