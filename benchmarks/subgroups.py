"""Whether each subgroup gets its promise, and how often luck is called short-changed. All data is synthetic."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import mkl_core as mkl
from mkl_core.studies.calibration.for_whom import subgroup_study
from mkl_core.studies.calibration.subgroups import SHORT
from mkl_core.studies.calibration.temporal_validation import time_study
from mkl_core.studies.deployment.prediction import fit_predictor

PROMISE = 0.9
SETTINGS = mkl.Settings("y", exclude=("ward",), by="ward", confidence_level=PROMISE)


def clinic(rows: int, seed: int, quantity: bool = False, noise_in_b: float = 3) -> pd.DataFrame:
    """Ward b has a quarter of the rows, and noisier outcomes. The model is not told the ward."""
    generator = np.random.default_rng(seed)
    ward, x = generator.choice(["a", "b"], rows, p=[0.75, 0.25]), generator.normal(size=rows)
    y = x + np.where(ward == "b", noise_in_b, 0.3) * generator.normal(size=rows)
    return pd.DataFrame({"x": x, "ward": ward, "y": y if quantity else np.where(y > 0, "ill", "well")})


def misses_by_ward(rows: int, seed: int, quantity: bool, apart: bool) -> pd.Series:
    whole = clinic(rows + 200, seed, quantity)
    model, new = fit_predictor(whole[:rows], replace(SETTINGS, per_subgroup=apart, seed=seed)), whole[rows:]
    if quantity:
        missed = ~new["y"].between(*model.predict_interval(new, PROMISE).T)
    else:
        missed = ~model.predict_set(new, PROMISE)[np.arange(len(new)), np.searchsorted(model.classes_, new["y"])]
    return pd.Series(missed, index=new.index).groupby(new["ward"]).mean()


def flags(seed: int, fair: bool) -> dict[str, bool]:
    """In a fair table, neither the ward nor the day has anything to do with the rest."""
    frame = clinic(400, seed, noise_in_b=0.3 if fair else 3).assign(day=np.arange(400))
    if fair:
        frame["ward"] = np.random.default_rng([seed, 1]).choice(list("abcd"), 400)
    settings = replace(SETTINGS, order="day", method="knn", per_class=True, seed=seed)
    later = time_study(frame, settings).table["verdict"].iloc[1]
    return {"subgroup": not subgroup_study(frame, settings).errors.short.empty, "later rows": later == SHORT}


def main(tables: str = "40") -> None:
    seeds = range(int(tables))
    for quantity in (False, True):
        for apart in (False, True):
            missed = 100 * pd.DataFrame([misses_by_ward(300, seed, quantity, apart) for seed in seeds])
            print(f"{quantity=} {apart=}", missed.agg(["mean", "sem"]).round(1).to_dict(), flush=True)
    for fair, count in ((True, 4 * len(seeds)), (False, len(seeds))):
        print(f"{fair=} of {count}", pd.DataFrame([flags(seed, fair) for seed in range(count)]).sum().to_dict())


if __name__ == "__main__":
    main(*sys.argv[1:])
