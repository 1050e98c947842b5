"""What each study's numbers allow us to say. Every function takes a result and gives text, so it is easily tested."""

from mkl_core.presentation.findings import (
    calibration,
    check,
    data,
    decision,
    drift,
    evidence,
    kernels,
    outcomes,
    panel,
    performance,
    prediction,
    promise,
    recalibration,
    relevance,
    subgroups,
    tradeoff,
)

__all__ = [
    "calibration",
    "check",
    "data",
    "decision",
    "drift",
    "evidence",
    "kernels",
    "outcomes",
    "panel",
    "performance",
    "prediction",
    "promise",
    "recalibration",
    "relevance",
    "subgroups",
    "tradeoff",
]
