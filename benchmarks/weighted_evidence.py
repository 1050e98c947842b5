"""False discoveries when rows are weighted for censoring or for sampling, beside the same rows taken as they are."""

from dataclasses import replace

import numpy as np
import pandas as pd

import mkl_core as mkl
from benchmarks.harness import header, parser, row
from mkl_core.resources import one_thread
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.relevance.evidence.pvalues import discoveries
from mkl_core.studies.relevance.evidence.response import Multinomial, weights_for_tests
from mkl_core.studies.relevance.evidence.scopes import Scope, related_in
from mkl_core.studies.relevance.evidence.study import EvidenceStudy, weigh_evidence

DESIGNS = (
    "60% censored",
    "60% censored, by a column",
    "Sampled classes",
    "Sampled quantity",
    "Sampled, adjusting",
    "Sampled very unevenly",
)
SOURCES = {"planted": ["a", "b"], "selecting": ["z", "n0"], "noise": ["n1", "n2", "n3"]}


def weighted_table(design: str, seed: int, effect: float, n_rows: int = 600) -> tuple[pd.DataFrame, mkl.Settings]:
    """Only a and b have an effect, and echo goes with a. z bears only on who leaves early or is sampled."""
    generator, count = np.random.default_rng(seed), n_rows if "censored" in design else 6 * n_rows
    frame = pd.DataFrame(generator.normal(size=(count, 8)), columns=["a", "b", "echo", "z", "n0", "n1", "n2", "n3"])
    frame["echo"] += frame["a"]
    signal, z = effect * (frame["a"] - frame["b"]), frame["z"]
    if "censored" in design:
        event = generator.exponential(size=count) / (0.7 * np.exp(signal))
        leaving = generator.exponential(size=count) / (1.5 * np.exp(0.4 * z * ("column" in design)))
        frame = frame.assign(y=np.where(event <= leaving, "died", "alive"), time=np.minimum(event, leaving))
        return frame, mkl.Settings("y", time=("time",), horizon=1, positive="died", sources=SOURCES)
    y = signal + (generator.normal if "quantity" in design else generator.logistic)(size=count)
    if "adjusting" in design:
        y += frame["n3"]
        frame["n2"] += frame["n3"]
    chance = 0.15 * np.exp(np.where(y > 0.5, 1, -0.3) * np.tanh(z))
    if "unevenly" in design:
        chance = np.minimum(chance * np.exp(generator.normal(-0.5, 1, count)), 1)
    frame = frame.assign(y=y if "quantity" in design else np.where(y > 0.5, "yes", "no"), weight=1 / chance)
    settings = mkl.Settings("y", weights="weight", sources=SOURCES, adjust_for=("n3",) * ("adjusting" in design))
    return frame[generator.random(count) < chance].reset_index(drop=True), settings


def false_shares(study: EvidenceStudy, planted: bool) -> list[float]:
    """Among the columns that are at least related, the needed sets, and the sources that are at least related."""
    true = {"a", "b"} if planted else set()
    columns, sources = (t.index[t["verdict"].isin(["needed", "related"])] for t in (study.tests, study.sources))
    mistakes = (
        [not planted or name not in {*true, "echo"} for name in columns],
        [true.isdisjoint(names) for names in study.needed_sets],
        [true.isdisjoint(SOURCES[name]) for name in sources],
    )
    return [sum(wrong) / max(len(wrong), 1) for wrong in mistakes]


@one_thread()
def run(design: str, seed: int, effect: float) -> list[float]:
    frame, settings = weighted_table(design, seed, effect)
    dataset = dataset_of(frame, settings)
    rows = np.arange(len(dataset))
    study = weigh_evidence(dataset, settings, rows)
    if effect:
        return [*false_shares(study, True), float(np.mean(study.tests["verdict"][["a", "b"]] == "needed"))]
    ignoring = weigh_evidence(replace(dataset, weights=None), settings, rows, only_columns=True)
    return [*false_shares(study, False), false_shares(ignoring, False)[0]]


@one_thread()
def any_related(seed: int) -> bool:
    """The test of being related, by itself, on sampled classes with no effect. It is quick enough for many seeds."""
    X = weighted_table("Sampled classes", seed, 0)[0]
    events, weights = (X.pop("y") == "yes").to_numpy(), X.pop("weight").to_numpy()
    outcome = Multinomial(1.0 * events[:, None], None, sampling=weights_for_tests(weights, events))
    scope = Scope(outcome, np.ones(len(X), dtype=bool))
    return bool(discoveries(related_in([scope] * X.shape[1], [scope.basis(X[name]) for name in X], 0), 0.1).any())


def main() -> None:
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--seeds", type=int, default=80)
    arguments.add_argument("--first", type=int, default=1_000)
    arguments.add_argument("--designs", nargs="+", default=DESIGNS, choices=DESIGNS)
    options = arguments.parse_args()
    header("%", "No effect: false", "Weights ignored", "Planted: false", "Found")
    for design in options.designs:
        cells, seeds = [], range(options.first, options.first + options.seeds)
        for effect in (0, 0.4):
            *false, last = 100 * np.mean([run(design, seed, effect) for seed in seeds], axis=0)
            cells += [" / ".join(f"{share:.0f}" for share in false), f"{last:.0f}"]
        row(design, *cells)
    share = np.mean([any_related(seed) for seed in range(options.first, options.first + 1_000)])
    print(f"\nSampled classes with no effect, 1,000 seeds: a column is related in {share:.1%}.")


if __name__ == "__main__":
    main()
