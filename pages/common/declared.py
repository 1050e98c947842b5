"""Every choice that a visitor can make: the study's settings, and those that only the pages know."""

from typing import Any

from mkl_core import InputError, ReadOptions
from mkl_core.presentation.story.telling import STEPS
from mkl_core.studies.choice import DATA, KERNELS, Choice
from mkl_core.studies.kinds import ByName, Flag, FrozenDict, Level, Many, Number, String, ValueType
from mkl_core.studies.relevance.experiments import THIRTY_ROWS
from mkl_core.studies.settings import CHOICES, SEED


class Uploaded(ValueType):
    """Something that came from a file. It stays in memory, and no URL can set it."""

    def check(self, name: str, value: Any) -> Any:
        return value

    def from_text(self, text: str) -> Any:
        raise InputError("This can only be uploaded.")


_NAME, _NOTHING = Choice(None, String()), FrozenDict()
_ROW_NUMBER = Choice(0, Number(0, whole=True))

DECLARED: dict[str, Choice] = CHOICES | {
    # What the dictionary is built from. The setting `kernels` itself holds those of a settings file.
    "preset": Choice(None, String(), KERNELS),
    "subset": Choice("", String(), KERNELS),
    "columns": Choice((), Many(String()), KERNELS),
    "hand_scopes": Choice(FrozenDict(Linear=("each",), Gaussian=("each",)), ByName(Many(String())), KERNELS),
    "hand_values": Choice(_NOTHING, ByName(String()), KERNELS),
    "text_sources": Choice((), Many(String())),
    "matrices": Choice(_NOTHING, Uploaded()),
    # The synthetic sample
    "made_rows": Choice(1_000, Number(*THIRTY_ROWS, whole=True)),
    "made_noise": Choice(0.1, Number(0, 10)),
    "made_seed": Choice(0, SEED),
    # The story
    "subject": Choice("", String(), follows=("target",)),
    "target_name": Choice("", String(), follows=("target",)),
    "row": Choice("case", String()),
    "rows": Choice("", String(), follows=("row",)),
    "as_people": Choice(None, Flag(), follows=("row",)),
    "presenting": Choice(False, Flag()),
    "class_names": Choice(_NOTHING, ByName(String()), follows=("target",)),
    "step": Choice(1, Number(1, len(STEPS), whole=True)),
    "story_case": Choice(None, Number(0, whole=True), follows=(DATA, "seed", "repeats")),
    "report_story": Choice(False, Flag()),
    "report_rows": Choice(False, Flag()),
    # Current practice, while its rates are being typed
    "compare_practice": Choice(False, Flag(), follows=("target", "task")),
    "typed_rates": Choice(_NOTHING, ByName(Number(0, 1)), follows=("target", "task")),
    # The model that Predict and Check use in place of the study's
    "model_file": Choice(None, Uploaded()),
    # New cases
    "cases": Choice(None, Uploaded()),
    "typed": Choice(_NOTHING, ByName(String())),
    "explained": Choice(0, Number(0, whole=True), follows=("cases",)),
    "cases_reading": Choice(ReadOptions(), Uploaded(), follows=("cases",)),
    "cases_id": Choice(None, String(), follows=("cases",)),
    "no_outcome": Choice(False, Flag(), follows=("cases",)),
    "cases_controls": Choice(False, Flag(), follows=("cases",)),
    "cases_reasons": Choice(None, Flag(), follows=("cases",)),
    "typed_sought": Choice("", String()),
    "with_inputs": Choice(False, Flag()),
    # Later rows, to check a model on
    "check_rows": Choice(None, Uploaded()),
    "second_site": Choice(False, Flag(), follows=("check_rows",)),
    "check_reading": Choice(ReadOptions(), Uploaded(), follows=("check_rows",)),
    **dict.fromkeys(("check_no_outcome", "check_controls"), Choice(False, Flag(), follows=("check_rows",))),
    "check_target": Choice(None, String(), follows=("model_file", "target")),
    "check_group": Choice(None, String(), follows=("model_file",)),
    **dict.fromkeys(
        ("check_trust_units", "check_with_values"), Choice(False, Flag(), follows=("check_rows", "model_file"))
    ),
    "check_weights": Choice(None, String(), follows=("check_rows", "model_file")),
    "check_prevalence": Choice(None, Number(0, 0.9999, above=True), follows=("check_rows", "model_file", "target")),
    "check_time": Choice((), Many(String()), follows=("check_rows", "model_file", "target")),
    "check_horizon": Choice(None, Number(0, above=True), follows=("check_time", "check_rows", "model_file")),
    "check_level": Choice(None, Level(), follows=("model_file",)),
    "check_class": Choice(None, String(), follows=("model_file", "target", "positive")),
    **dict.fromkeys(("check_by", "check_order", "check_tab"), _NAME),
    "check_column": Choice(None, String(), follows=("check_rows", "model_file")),
    # What is in view
    **dict.fromkeys(("tab", "data_tab", "kernel_tab", "defence_tab", "closer_tab", "predict_tab"), _NAME),
    **dict.fromkeys(("focus", "curve", "towards", "totals", "source_edited", "column_edited", "matrix_ids"), _NAME),
    "file_read": _NAME,
    "event": Choice(None, String(), follows=("target", "positive", "against_rest")),
    **dict.fromkeys(("tightening_tab", "online_method", "neighbour_method", "scored_class"), _NAME),
    "panel_size": Choice(None, Number(1, whole=True), follows=(DATA, "prices")),
    "panel_sizes_asked": Choice((), Many(Number(1, whole=True)), follows=(DATA, "prices")),
    "unfolded": Choice((), Many(String())),
    "map_by_source": Choice(False, Flag()),
    "play_path": Choice(False, Flag()),
    "ks": Choice((3, 5, 10), Many(Number(1, whole=True))),
    "neighbour_case": _ROW_NUMBER,
}
