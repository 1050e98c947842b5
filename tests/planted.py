"""Synthetic tables whose truth is known."""

import numpy as np
import pandas as pd

HOSTILE = ["=1+1", "<b>x</b>", "![x](y)", "$a$"]


def measurements(rows, columns=5, seed=0):
    generator = np.random.default_rng(seed)
    return pd.DataFrame(generator.normal(size=(rows, columns)), columns=list("abcdefghij"[:columns])), generator


def classes(rows=120, seed=0, labels=("no", "yes"), noise=0.6):
    """Only a and b matter, and they add up."""
    frame, generator = measurements(rows, seed=seed)
    score = frame["a"] + frame["b"] + noise * generator.normal(size=rows)
    return frame.assign(target=pd.qcut(score, len(labels), labels=labels).astype(str))


def quantity(rows=150, seed=0):
    frame, generator = measurements(rows, seed=seed)
    return frame.assign(target=50 + 10 * (frame["a"] + np.sin(2 * frame["b"]) + 0.3 * generator.normal(size=rows)))


def turned(rows=240, seed=1):
    """Like `classes`, a row a day, until the outcomes turn round at half-time. The file is not in time order."""
    frame = classes(rows, seed).assign(seen=pd.date_range("2024-01-01", periods=rows).strftime("%Y-%m-%d"))
    late = frame.index >= rows // 2
    frame.loc[late, "target"] = frame.loc[late, "target"].map({"yes": "no", "no": "yes"})
    return frame.sample(frac=1, random_state=seed)


def xor(rows=400, seed=0):
    frame, generator = measurements(rows, seed=seed)
    return frame.assign(target=np.where(frame["b"] * frame["d"] + 0.1 * generator.normal(size=rows) > 0, "yes", "no"))


def messy(rows=90, seed=0, **options):
    """With a category that matters, gaps and an id."""
    frame = classes(rows, seed, **options)
    frame.insert(0, "id", [f"P{row:03}" for row in range(rows)])
    frame.insert(1, "site", np.where(frame["a"] > 0.5, "north", np.resize(["south", "east"], rows)))
    frame.loc[[3, 17], "b"], frame.loc[5, "site"] = np.nan, None
    return frame


def hostile(rows=80):
    """Names and labels that a spreadsheet, a browser or Markdown would act on."""
    frame = classes(rows, labels=["=2+2", "<img src=nowhere>"])
    return frame.rename(columns=dict(zip("abcd", HOSTILE, strict=True)))


def split(frame):
    return frame.drop(columns=["target", "id"], errors="ignore"), frame["target"]


def visits(patients, each, seed=0):
    """Noise that is much the same at each of a patient's visits, and one outcome for each patient."""
    random = np.random.default_rng(seed)
    patient = np.repeat(np.arange(patients), each)
    values = random.normal(size=(patients, 6))[patient] + 0.2 * random.normal(size=(len(patient), 6))
    outcome = random.choice(["no", "yes"], patients)[patient]
    return pd.DataFrame(values).add_prefix("m").assign(patient_id=patient + 101, y=outcome)
