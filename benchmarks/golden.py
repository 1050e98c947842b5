"""Record predictions and findings, or list those that differ from a record. It guards a change of design."""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import mkl_core as mkl
from benchmarks.harness import parser
from mkl_core.presentation.story.facts import Facts
from mkl_core.presentation.story.telling import every_slide
from mkl_core.presentation.story.words import Words
from mkl_core.studies.deployment.prediction import fit_predictor, predict_cases

ROOT = Path(__file__).parents[1]
LEVELS = (0.8, 0.95)
METHODS = {"classes": ("blend", "knn", "logistic"), "quantity": ("blend", "sparse")}


def synthetic(kind: str, rows: int, seed: int) -> pd.DataFrame:
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(rows, 4))).add_prefix("x")
    y = frame["x0"] + frame["x1"] ** 2 + generator.normal(size=rows)
    frame = frame.assign(ward=generator.choice(["a", "b"], rows), patient=np.arange(rows) // 2)
    return frame.assign(
        y=y if kind == "quantity" else pd.cut(y, [-np.inf, 0, 2.5, np.inf], labels=list("pqr")).astype(str)
    )


def answers(model: Any, frame: pd.DataFrame) -> list[Any]:
    found = predict_cases(model, frame)
    tables = (found.at(level).table for level in LEVELS)
    return [
        table.map(lambda cell: f"{cell:.6g}" if isinstance(cell, float) else str(cell)).to_csv() for table in tables
    ]


def results() -> Iterator[tuple[str, Any]]:
    ways: dict[str, dict[str, Any]] = {
        "plain": {},
        "overall": {"per_class": False},
        "groups": {"group": "patient"},
        "subgroups": {"by": "ward", "per_subgroup": True},
    }
    for kind, methods in METHODS.items():
        later = synthetic(kind, 160, 1)
        for way, chosen in ways.items():
            for method, rows in [
                (methods[0], 1_600),
                *((own, 200) for own in methods[: 1 if "by" in chosen else None]),
            ]:
                settings = mkl.Settings("y", method=method, exclude=("patient",), find_groups=False, **chosen)
                model, name = fit_predictor(synthetic(kind, rows, 0), settings), f"{kind}, {way}, {method}, {rows}"
                yield name, answers(model, later[:12])
                yield f"{name}, checked", mkl.check_model(model, later, "y", by="ward").finding
                yield f"{name}, recalibrated", answers(mkl.recalibrate(model, later[12:]), later[:12])
    for sample, target in (("heart", "diagnosis"), ("diabetes", "progression")):
        frame = mkl.read_table(ROOT / "sample_data" / f"{sample}.csv").frame
        settings = mkl.Settings(target, methods=("blend",), by="sex")
        for study in (mkl.evidence_study, mkl.relevance_study, mkl.calibration_study, mkl.panel_study):
            found = study(frame, settings)
            yield f"{sample}, {study.__name__}", [found.finding, found.table.round(6).to_csv()]
        yield f"{sample}, story", [[own.title, *own.lines] for own in every_slide(Facts(frame, settings, Words()))]


def main() -> None:
    arguments = parser(__doc__, data=False)
    arguments.add_argument("record", type=Path, help="A JSON file. It is written if it does not exist.")
    path = arguments.parse_args().record
    warnings.simplefilter("ignore", UserWarning)
    found = dict(results())
    if not path.exists():
        path.write_text(json.dumps(found, indent=1), encoding="utf-8")
        return
    recorded = json.loads(path.read_text(encoding="utf-8"))
    changed = [name for name in recorded if found.get(name) != recorded[name]]
    print("\n".join([*changed, f"{len(changed)} of {len(recorded)} results differ."]))
    raise SystemExit(bool(changed))


if __name__ == "__main__":
    main()
