"""The `kernelscope` command."""

from mkl_core.cli.commands import main

__all__ = ["main"]
