"""Verdicts for whole sources on synthetic tables: a site's echo, a source that many rows lack, and wide sources."""

import resource
import time
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

import mkl_core as mkl
from benchmarks.harness import header, parser, row, timed
from mkl_core.studies.relevance.evidence.study import EvidenceStudy

FINDINGS = ("needed", "related")
Table = tuple[pd.DataFrame, dict[str, list[str]]]


def joined(y: np.ndarray, **blocks: np.ndarray) -> Table:
    sources = {name: [f"{name}{i}" for i in range(block.shape[1])] for name, block in blocks.items()}
    columns = [column for own in sources.values() for column in own]
    return pd.DataFrame(np.hstack(list(blocks.values())), columns=columns).assign(y=y), sources


def outcome(signal: np.ndarray, kind: str, generator: np.random.Generator) -> np.ndarray:
    """A quantity, two even classes, or a class of one in ten."""
    y = signal + generator.normal(size=len(signal))
    return y if kind == "quantity" else np.where(y > np.quantile(y, 0.9 if kind == "rare" else 0.5), "yes", "no")


def sites(seed: int, kind: str, count: int = 300, width: int = 20, by: str = "site") -> Table:
    """The site, or the age, moves the outcome and every column of "echo". One column of "true" adds to it."""
    generator = np.random.default_rng(seed)
    site, age, true = generator.integers(4, size=count), generator.normal(size=count), generator.normal(size=(count, 5))
    shifts = generator.normal(size=(4, width))[site] if by == "site" else np.outer(age, generator.normal(size=width))
    echo = shifts + generator.normal(size=(count, width)) * (1 + site[:, None] / 3)
    frame, sources = joined(
        outcome((site if by == "site" else age) + true[:, 0], kind, generator), echo=echo, true=true
    )
    return frame.assign(**{by: np.array(list("wxyz"))[site] if by == "site" else age}), sources


def lacking(seed: int, kind: str, count: int = 300) -> Table:
    """40% lack "true", at random. Who has "ordered" goes with the outcome, but what it measures is noise."""
    generator = np.random.default_rng(seed)
    clinic, true, ordered = (generator.normal(size=(count, width)) for width in (5, 20, 20))
    true += (hidden := generator.normal(size=(count, 1)))
    signal = clinic[:, 0] + 0.7 * hidden[:, 0]
    true[generator.random(count) < 0.4] = np.nan
    ordered[signal + generator.normal(size=count) < -0.4] = np.nan
    return joined(outcome(signal, kind, generator), clinic=clinic, true=true, ordered=ordered)


def copied(seed: int, kind: str, count: int = 300, width: int = 10) -> Table:
    """The copy is the true source with noise added, so it is related and not needed."""
    generator = np.random.default_rng(seed)
    true = generator.normal(size=(count, width))
    copy = true + 0.7 * generator.normal(size=true.shape)
    return joined(outcome(true[:, :3].sum(axis=1), kind, generator), true=true, copy=copy)


def wide(seed: int, count: int = 300, widths: tuple[int, int, int] = (10_000, 2_000, 20)) -> Table:
    """A faint factor runs through a tenth of "rna". "protein" is noise, and one column of "clinic" adds."""
    generator = np.random.default_rng(seed)
    rna, protein, clinic = (generator.normal(size=(count, width)) for width in widths)
    rna[:, : widths[0] // 10] += 0.3 * (hidden := generator.normal(size=(count, 1)))
    return joined(outcome(hidden[:, 0] + clinic[:, 0], "classes", generator), rna=rna, protein=protein, clinic=clinic)


def studied(table: Table, *adjust_for: str) -> EvidenceStudy:
    return mkl.evidence_study(table[0], mkl.Settings("y", sources=table[1], adjust_for=adjust_for))


def _site(seed: int, kind: str) -> dict[str, bool]:
    plain, adjusted = studied(sites(seed, kind)), studied(sites(seed, kind), "site").sources["verdict"]
    return {
        "A site's echo is a finding, unadjusted": plain.sources.at["echo", "verdict"] in FINDINGS,
        "The headline then names the site": plain.confounder is not None,
        "The echo is a finding, adjusted": adjusted["echo"] in FINDINGS,
        "The true source beside it is needed": adjusted["true"] == "needed",
    }


def _age(seed: int, kind: str) -> dict[str, bool]:
    verdicts = studied(sites(seed, kind, by="age"), "age").sources["verdict"]
    return {"An age's echo is a finding, adjusted": verdicts["echo"] in FINDINGS}


def _lacking(seed: int, kind: str) -> dict[str, bool]:
    verdicts = studied(lacking(seed, kind)).sources["verdict"]
    return {
        "A true source that 40% lack is a finding": verdicts["true"] in FINDINGS,
        "It is needed": verdicts["true"] == "needed",
        "Noise whose presence goes with the outcome is a finding": verdicts["ordered"] in FINDINGS,
    }


def _copied(seed: int, kind: str) -> dict[str, bool]:
    verdicts = studied(copied(seed, kind)).sources["verdict"]
    return {"A noisy copy of another source is needed": verdicts["copy"] == "needed"}


SIMULATIONS: dict[str, Callable[[int, str], dict[str, bool]]] = {
    "site": _site,
    "age": _age,
    "lacking": _lacking,
    "copied": _copied,
}


def main() -> None:
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--seeds", type=int, default=50)
    arguments.add_argument("--first-seed", type=int, default=1_000)
    arguments.add_argument("--only", nargs="+", choices=[*SIMULATIONS, "speed"], default=[*SIMULATIONS, "speed"])
    options, kinds = arguments.parse_args(), ("quantity", "classes", "rare")
    header("Runs, %", "A quantity", "Two classes", "A class of 10%")
    for simulation in (SIMULATIONS[name] for name in options.only if name in SIMULATIONS):
        counts = {kind: Counter[str]() for kind in kinds}
        for kind in kinds:
            for seed in range(options.first_seed, options.first_seed + options.seeds):
                counts[kind].update({claim: int(made) for claim, made in simulation(seed, kind).items()})
        for claim in counts[kinds[0]]:
            row(claim, *(round(100 * counts[kind][claim] / options.seeds) for kind in kinds))
    if "speed" in options.only:
        table = wide(options.first_seed)
        seconds, study = timed(lambda: studied(table), clock=time.process_time)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"\n300 rows, 12,020 columns: {seconds:.0f} CPU seconds, {peak:.1f} GB\n{study.sources}")


if __name__ == "__main__":
    main()
