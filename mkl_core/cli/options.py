"""The options that the commands share, and the study that they describe."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

from mkl_core.checks import check_choice
from mkl_core.data.roles import suggest_target
from mkl_core.data.sources import suggest_sources
from mkl_core.errors import InputError
from mkl_core.reading.options import ReadOptions
from mkl_core.reading.table import Table, read_table
from mkl_core.saving.files import read_limited
from mkl_core.studies.presets import PRESETS
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import dataset_of

T = TypeVar("T")


def _data(text: str, *names: str) -> Any:
    return Option(*names, help=text, rich_help_panel="Data")


def _model(text: str, *names: str) -> Any:
    return Option(*names, help=text, rich_help_panel="Model")


def _reading(text: str, *names: str) -> Any:
    return Option(*names, help=text, rich_help_panel="Reading the file (guessed unless given)")


@dataclass(frozen=True)
class FileOptions:
    file: Annotated[Path, Argument(help="A table: CSV, TSV, text, Excel, Parquet or ARFF.", show_default=False)]
    sheet: Annotated[str | None, _reading("The sheet of a workbook.")] = None
    encoding: Annotated[str | None, _reading("Such as utf-8 or cp1250.")] = None
    separator: Annotated[str | None, _reading("One character, or “tab”.")] = None
    decimal: Annotated[str | None, _reading("The decimal mark.")] = None
    thousands: Annotated[str | None, _reading("The thousands separator.")] = None
    header: Annotated[bool | None, _reading("Whether the first row holds names.", "--header/--no-header")] = None
    skip_rows: Annotated[int | None, _reading("Rows above the table.")] = None
    missing: Annotated[list[str] | None, _reading("A further marker for a gap. Repeatable.")] = None

    def given(self, names: set[str]) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in names and value not in (None, [])}

    def reading(self, base: ReadOptions) -> ReadOptions:
        return replace(base, **self.given({entry.name for entry in fields(ReadOptions)}))


@dataclass(frozen=True)
class StudyOptions(FileOptions):
    target: Annotated[str | None, _data("The column to predict.")] = None
    settings: Annotated[Path | None, _data("A settings file. Other options override it.")] = None
    task: Annotated[str | None, _data("classification or regression.")] = None
    positive: Annotated[str | None, _data("The class of interest.")] = None
    against_rest: Annotated[bool | None, _data("Merge all classes but the positive one.", "--against-rest")] = None
    exclude: Annotated[list[str] | None, _data("A column to leave out. Repeatable.")] = None
    include: Annotated[list[str] | None, _data("A set-aside column to use. Repeatable.")] = None
    categorical: Annotated[list[str] | None, _data("A column of codes. Repeatable.")] = None
    group: Annotated[str | None, _data("Rows that share this column's value stay together.")] = None
    preset: Annotated[str | None, _model(f"The kernels: {', '.join(PRESETS)}.")] = None
    standardize: Annotated[bool | None, _model("Scale the columns.", "--standardize/--no-standardize")] = None
    epsilon: Annotated[str | None, _model("Sparsity: a number, or cv (the default).")] = None
    loss: Annotated[str | None, _model("squared, logistic or hinge.")] = None
    penalty: Annotated[str | None, _model("lasso or double.")] = None
    solver: Annotated[str | None, _model("auto, newton or cvxpy.")] = None
    lam: Annotated[float | None, _model("Class tightening λ.")] = None
    k: Annotated[int | None, _model("Neighbours.")] = None
    protocol: Annotated[str | None, _model("valid, or in_sample (no guarantee).")] = None
    method: Annotated[str | None, _model("The predictor, such as blend, margin, sparse or knn.")] = None
    confidence_level: Annotated[
        float | None, _model("The promise, such as 0.95.", "--confidence", "--confidence-level")
    ] = None
    per_class: Annotated[bool | None, _model("Keep the promise within each class.", "--per-class/--overall")] = None
    repeats: Annotated[int | None, _model("Splits for calibration.")] = None
    seed: Annotated[int | None, _model("The seed of every split.")] = None
    jobs: Annotated[int, Option(help="Local worker processes; -1 for every core.")] = 1
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None

    def study(self) -> tuple[Table, Settings]:
        base = Settings.from_json(read_limited(self.settings)) if self.settings else Settings("")
        changes = self.given({entry.name for entry in fields(Settings)})
        if self.epsilon not in (None, "cv"):
            try:
                changes["epsilon"] = float(changes["epsilon"])
            except ValueError:
                raise InputError(f"--epsilon is “{self.epsilon}”. Use a number, or cv.") from None
        settings = replace(base, **changes, reading=self.reading(base.reading))
        table = read_table(self.file, **asdict(settings.reading))
        if not settings.target:
            raise InputError(f"Name the column to predict, as in --target “{suggest_target(table.frame)}”.")
        if self.preset:
            check_choice("--preset", self.preset, PRESETS)
            columns = list(dataset_of(table.frame, replace(settings, kernels=None)).X)
            settings = replace(settings, kernels=PRESETS[self.preset].build(None, suggest_sources(columns)))
        return table, settings


def taking(kind: type[T]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Let Typer see the fields of ``kind`` in place of a command's parameter called ``options``."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        shared = inspect.signature(kind).parameters
        parameters = [
            p
            for own in inspect.signature(command).parameters.values()
            for p in (shared.values() if own.name == "options" else [own])
        ]

        @wraps(command)
        def flattened(**values: Any) -> None:
            command(options=kind(**{name: values.pop(name) for name in shared}), **values)

        vars(flattened)["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])
        flattened.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return flattened

    return decorate
