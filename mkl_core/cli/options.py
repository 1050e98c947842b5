"""The options that the commands share. Those for settings follow from their declarations."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mkl_core.checks import check_choice
from mkl_core.data.roles import suggest_target
from mkl_core.data.sources import among, suggest_sources
from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.phrases import listing, quoted
from mkl_core.reading.files import read_table
from mkl_core.reading.options import OPTIONS, ReadOptions
from mkl_core.reading.source_file import read_sources
from mkl_core.reading.table import Table
from mkl_core.saving.files import read_limited
from mkl_core.studies.choice import DATA, KERNELS, Choice
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import NEEDS
from mkl_core.studies.kinds import ByName, Flag, Many, NameOrTerm, Number, OneOf
from mkl_core.studies.methods import METHODS
from mkl_core.studies.presets import PRESETS
from mkl_core.studies.settings import CHOICES, Settings

Command = Callable[..., None]
_ELSEWHERE = (
    "kernels",
    "sources",
    "reading",
)  # these have options of their own

_TABLE_HELP = "A table: CSV, TSV, text, Excel, Parquet, SPSS, Stata, SAS, ARFF or LIBSVM, also in gzip or zip."


def _reading(text: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=text, metavar=metavar, rich_help_panel="Reading the file (guessed unless given)")


def _joining(text: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=text, metavar=metavar, rich_help_panel="Several files")


@dataclass(frozen=True)
class FileOptions:
    file: Annotated[
        Path,
        Argument(
            help=_TABLE_HELP,
            show_default=False,
        ),
    ]
    sheet: Annotated[str | None, _reading("The sheet of a workbook.")] = None
    encoding: Annotated[str | None, _reading("Such as utf-8 or cp1250.")] = None
    separator: Annotated[str | None, _reading("One character, or “tab”.")] = None
    decimal: Annotated[str | None, _reading("The decimal mark.")] = None
    thousands: Annotated[str | None, _reading("The thousands separator.")] = None
    header: Annotated[bool | None, _reading("Whether the first row holds names.", "--header/--no-header")] = None
    skip_rows: Annotated[int | None, _reading("Rows above the table.")] = None
    missing: Annotated[list[str] | None, _reading("A further marker for a gap. Repeatable.")] = None
    not_missing: Annotated[list[str] | None, _reading("A marker, such as NA, that is not a gap. Repeatable.")] = None
    text_columns: Annotated[
        list[str] | None, _reading("A column to keep as written. Repeatable.", "--keep-text", metavar="COLUMN")
    ] = None
    transpose: Annotated[bool | None, _reading("Whether each case is a column.", "--transpose/--no-transpose")] = None
    every_row: Annotated[bool | None, _reading("Keep blank rows as cases, as predict does.", "--every-row")] = None

    join: Annotated[list[Path] | None, _joining("Another table of the same cases, to join by an id. Repeatable.")] = (
        None
    )
    join_on: Annotated[str | None, _joining("The column of ids. By default, the one that the tables share.")] = None
    join_sheets: Annotated[bool | None, _joining("Join every sheet of the workbook.", "--join-sheets")] = None
    read: Annotated[
        list[str] | None,
        _joining(
            "A reading option for one source, as in rna:transpose=true. Repeatable.", metavar="SOURCE:OPTION=VALUE"
        ),
    ] = None

    @property
    def paths(self) -> list[Path]:
        return [self.file, *(self.join or ())]

    def reading(self, base: ReadOptions) -> ReadOptions:
        """`base` with the options that were given. A marker named here leaves the opposite list of `base`."""
        kept: dict[str, Any] = {
            "missing": [marker for marker in base.missing if marker not in (self.not_missing or ())],
            "not_missing": [marker for marker in base.not_missing if marker not in (self.missing or ())],
        }
        options = replace(base, **kept | _given({name: getattr(self, name) for name in OPTIONS if name != "files"}))
        for text in self.read or ():
            options = _with_option_for_one(options, text)
        return options


def _with_option_for_one(options: ReadOptions, text: str) -> ReadOptions:
    if not (typed := re.fullmatch(r"(.+?):([\w-]+)=(.*)", text)):
        raise InputError(f"“{text}” is of the wrong form. Write --read SOURCE:OPTION=VALUE.")
    source, name = typed[1], typed[2].replace("-", "_")
    value: Any = typed[3]
    check_choice("The option in --read", name, [own for own in OPTIONS if own not in ("files", "join_sheets")])
    own = dict(options.files).get(source, ReadOptions())
    if isinstance(earlier := getattr(own, name), tuple):
        value = (*earlier, value)
    elif name in ("header", "transpose", "every_row", "skip_rows"):
        value = (Number(0, whole=True) if name == "skip_rows" else Flag()).from_text(value)
    return options.with_file(source, replace(own, **{name: value}))


@dataclass(frozen=True)
class StudyOptions(FileOptions):
    """``chosen`` holds the options that are settings, as they were typed."""

    settings: Annotated[
        Path | None, Option(help="A settings file. Other options override it.", rich_help_panel=DATA)
    ] = None
    preset: Annotated[str | None, Option(help=f"The kernels: {', '.join(PRESETS)}.", rich_help_panel=KERNELS)] = None
    sources: Annotated[
        Path | None,
        Option(help="A kernel for each source in this file: two columns, or GMT.", rich_help_panel=KERNELS),
    ] = None
    jobs: Annotated[int, Option(help="Local worker processes; -1 for every core.")] = 1
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None
    chosen: dict[str, Any] | None = None

    def study(self) -> tuple[Table, Settings]:
        base = Settings.from_json(read_limited(self.settings)) if self.settings else Settings("")
        changes = {name: _parsed(CHOICES[name], typed) for name, typed in _given(self.chosen or {}).items()}
        if "confidence_level" in changes or changes.get("per_class") is False:
            base = replace(base, class_levels={})  # an option overrides the file
        if changes.keys() & {"confidence_level", "per_class", "class_levels", "per_subgroup"}:
            if "max_error" in changes:
                raise InputError("--max-error is a promise of its own. Leave out the other options for the promise.")
            base = replace(base, max_error=None)
        elif "max_error" in changes:
            base = replace(base, class_levels={}, per_subgroup=False)
        if "score" in changes:
            base = replace(base, method=None)
        if changes.get("class_levels") and changes.get("per_class") is False:
            raise InputError("--class-level keeps the promise within each class, so it cannot go with --overall.")
        settings = replace(base, **changes, reading=self.reading(base.reading))
        table = read_table(self.file, join=self.join or (), **settings.reading.given())
        _require_sources(table, settings)
        if not settings.target:
            raise InputError(
                f"Name the column to predict, as in --target “{suggest_target(table.frame, table.sources)}”."
            )
        settings, notes = self._with_kernels(table, settings)
        return replace(table, notes=(*table.notes, *notes)), settings

    def _with_kernels(self, table: Table, settings: Settings) -> tuple[Settings, list[str]]:
        if not (self.preset or self.sources or (table.joined and not settings.sources)):
            kernels, notes = _without_left_out(settings)
            return replace(settings, kernels=kernels), notes
        preset = self.preset or "sources"
        check_choice("--preset", preset, PRESETS)
        if self.sources and preset != "sources":
            raise InputError(f"--sources gives each source a kernel, so it cannot go with --preset {preset}. Drop one.")
        columns = list(dataset_of(table.frame, replace(settings, kernels=None)).X)
        named, notes = among(columns, table.sources or settings.sources or {}), []
        if self.sources:
            named, notes = read_sources(read_limited(self.sources), self.sources.name, columns)
        named = named or (suggest_sources(columns) if preset == "sources" else {})
        own = settings.kernels if not (self.preset or self.sources) else None
        return replace(settings, kernels=own or PRESETS[preset].build(None, named), sources=named or None), notes


def _require_sources(table: Table, settings: Settings) -> None:
    read = {source for source, _ in table.parts}
    if unknown := [source for source, _ in settings.reading.files if read and source not in read]:
        raise InputError(
            f"There are reading options for {quoted(unknown)}, but the sources are {quoted(sorted(read))}."
        )
    if absent := [name for name, columns in (settings.sources or {}).items() if set(columns).isdisjoint(table.frame)]:
        raise InputError(f"The settings name {quoted(absent)}, which no file holds. Add each source with --join FILE.")


def _without_left_out(settings: Settings) -> tuple[Dictionary | None, list[str]]:
    """An option may leave out a column that the settings file's kernels name."""
    named = settings.kernels.named_columns if settings.kernels else []
    lost = [name for name in named if name in (settings.target, settings.group, *settings.exclude)]
    if not (settings.kernels and lost):
        return settings.kernels, []
    if not (kernels := settings.kernels.without(lost)).blocks:
        raise InputError(f"Without {quoted(lost)}, the settings file has no kernel left. Choose others with --preset.")
    return kernels, [f"The settings file's kernels do without {quoted(lost)}."]


def reading_a_file(command: Command) -> Command:
    """Give a command the `FileOptions` as its parameter ``options``."""
    return _flattened(command, list(inspect.signature(FileOptions).parameters.values()), FileOptions)


def running(*studies: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the `StudyOptions`. Its help lists the settings that affect ``studies``, and hides the rest."""
    affecting = {name for study in studies for name in NEEDS[study].possible}
    names = [name for name in CHOICES if name not in _ELSEWHERE]
    file, *fixed = (p for p in inspect.signature(StudyOptions).parameters.values() if p.name != "chosen")
    if affecting.isdisjoint({"kernels", "sources"}):
        fixed = [
            p.replace(annotation=Annotated[str | None, Option(hidden=True)]) if p.name in ("preset", "sources") else p
            for p in fixed
        ]

    def gather(**values: Any) -> StudyOptions:
        chosen = {name: values.pop(name) for name in names}
        return StudyOptions(**values, chosen=chosen)

    return lambda command: _flattened(command, [file, *(_option(n, n in affecting) for n in names), *fixed], gather)


def _option(name: str, shown: bool) -> inspect.Parameter:
    choice, flag = CHOICES[name], f"--{name.replace('_', '-')}"
    kind, text = choice.kind, choice.help
    typed: Any = str
    if isinstance(kind, Flag):
        typed, flag = bool, f"{flag}/--no-{flag[2:]}"
    elif isinstance(kind, Many | ByName):
        typed, text = list[str], f"{text} Repeatable."
    elif isinstance(kind, OneOf):
        text = f"{text} Use {listing(kind.options, 'or', most=20)}."
    if isinstance(kind, NameOrTerm) and (forms := _forms_with_parameters(kind)):
        text += f" With parameters: {listing(forms, 'or', most=20)}."
    if name == "method":
        text += "".join(f" For {task}: {', '.join(methods)}." for task, methods in METHODS.items())
    if typed is str and choice.default not in ("", None):
        text += f" Default: {choice.default}."
    option = Option(
        *(choice.flags or [flag]),
        help=text,
        rich_help_panel=choice.topic,
        hidden=not shown,
        show_default=False,
        metavar=None if typed is bool else (kind.item if isinstance(kind, Many) else kind).metavar,
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[typed | None, option]
    )


def _forms_with_parameters(kind: NameOrTerm) -> list[str]:
    return [
        f"{name}:" + ",".join(f"{control.parameter}={control.blank or 'NUMBER'}" for control in term.controls)
        for name, term in kind.options.items()
        if term.controls
    ]


def _parsed(choice: Choice, typed: Any) -> Any:
    if isinstance(choice.kind, ByName):
        if unnamed := [text for text in typed if "=" not in text]:
            raise InputError(f"“{unnamed[0]}” is of the wrong form. Write {choice.flags[0]} {choice.kind.metavar}.")
        return {name: choice.kind.item.from_text(value) for name, value in (text.rsplit("=", 1) for text in typed)}
    if isinstance(choice.kind, Many):
        return [choice.kind.item.from_text(text) for text in typed]
    return choice.kind.from_text(typed) if isinstance(typed, str) else typed


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, [])}


def _flattened(command: Command, shared: list[inspect.Parameter], gather: Callable[..., Any]) -> Command:
    """Let Typer see ``shared`` in place of the command's parameter called ``options``."""
    declared = inspect.signature(command).parameters.values()
    parameters = [p for written in declared for p in (shared if written.name == "options" else [written])]

    @wraps(command)
    def flattened(**values: Any) -> None:
        command(options=gather(**{p.name: values.pop(p.name) for p in shared}), **values)

    vars(flattened)["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])
    flattened.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flattened
