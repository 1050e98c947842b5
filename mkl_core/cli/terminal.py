"""What every command does around its work: notes, progress, and a look at the output path."""

import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from mkl_core.cli.own_output import kind_of
from mkl_core.errors import InputError
from mkl_core.progress import reporting

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@contextmanager
def progress() -> Iterator[None]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        job = bar.add_task("", total=1)
        with reporting(lambda done, label: bar.update(job, completed=done, description=escape(harmless(label)))):
            yield


def check_output(output: Path, *inputs: Path | None, kind: str | None = None) -> None:
    """A file with anything in it may be replaced only if it is Kernelscope's own, and of that ``kind`` if given."""
    if os.path.isfile(output) and any(s and os.path.exists(s) and os.path.samefile(output, s) for s in inputs):
        raise InputError(f"“{output}” is also an input, and would be overwritten. Choose another path.")
    if os.path.isdir(output) or not os.path.isdir(output.parent):
        raise InputError(
            f"“{output}” cannot be written: it is a folder, or its folder does not exist. Choose another path."
        )
    if os.path.isfile(output) and os.path.getsize(output):
        found = kind_of(output)
        if found is None or kind not in (None, found):
            what = f"is a Kernelscope {found}, not a {kind}" if found else f"is not a Kernelscope {kind or 'file'}"
            raise InputError(f"“{output}” {what}, so it was left as it is. Choose another path, or delete it first.")


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(harmless(note), file=sys.stderr)


def say(text: str, end: str = "\n") -> None:
    """A result, on standard output."""
    try:
        print(text, end=end, flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        sys.stdout = io.StringIO()  # or Python would fail on the same text again as it exits
        raise InputError(f"The result cannot be written to standard output: {error.strerror}.") from None


def harmless(text: str) -> str:
    """With control characters spelled out, since a terminal would act on those in a user's text."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say_table(lead: str, table: pd.DataFrame) -> None:
    aligned = table.to_string(index=False, float_format="{:.4g}".format) if len(table) else ""
    say(harmless(f"{lead}\n\n{aligned}"))


def say_json(result: dict[str, Any]) -> None:
    say(json.dumps(result, indent=2))


def records(table: pd.DataFrame) -> Any:
    return json.loads(table.to_json(orient="records", double_precision=15))
