"""The answers for new cases, cut down to what a reader needs at a glance."""

import pandas as pd

from mkl_core.phrases import figure
from mkl_core.presentation.findings.prediction import interval
from mkl_core.studies.deployment.prediction import Predictions
from mkl_core.studies.deployment.reasons import Reason
from mkl_core.studies.deployment.remembered import positive_of

REASONS, FLAGS = "Reasons", "Flags"


def at_a_glance(predictions: Predictions, most: int) -> pd.DataFrame:
    """The id, the answer, the risk or estimate, and any reasons and flags, for the first cases."""
    table, risks = predictions.table.head(most), predictions.risks
    shown: dict[str, list[str]] = {}
    if "answer" in table:
        shown["Answer"] = [
            _answer(kind, labels, predictions) for kind, labels in zip(table["answer"], table["set"], strict=True)
        ]
    elif "upper" in table:
        shown["Answer"] = list(map(interval, table["lower"], table["upper"]))
    if "answer" not in table:
        is_quantity = table["prediction"].dtype.kind == "f"
        shown["Estimate" if is_quantity else "Answer"] = list(map(figure if is_quantity else str, table["prediction"]))
    if risks and (positive := positive_of(predictions.model)) is not None:
        shown[f"Risk of {positive}"] = [risks.in_words(row, risks.labels.index(positive)) for row in table.index]
    elif risks:
        named = enumerate(map(str, table["prediction"]))
        shown["Risk"] = [f"{label}: {risks.in_words(row, risks.labels.index(label))}" for row, label in named]
    if predictions.reasons:
        shown[REASONS] = ["; ".join(map(_briefly, own)) for own in predictions.reasons[:most]]
    if "flags" in table and table["flags"].any():
        shown[FLAGS] = table["flags"].tolist()
    id_name = table.columns[0]
    return pd.DataFrame({f"{id_name} (id)" if id_name in shown else id_name: table[id_name], **shown})


def legend(predictions: Predictions) -> str:
    """What the arrows mean."""
    if not (first := next((own[0] for own in predictions.reasons if own), None)):
        return "No one measurement moved any of these answers much." * bool(predictions.reasons)
    moved = "the estimate"
    if first.label is not None:
        label = positive_of(predictions.model)
        moved = f"the {'risk of' if first.of_risk else 'support for'} "
        moved += "the class that fits the case best" if label is None else f"“{label}”"
    return f"▲ raises {moved}, and ▼ lowers it, against a typical value."


def _answer(kind: str, labels: str, predictions: Predictions) -> str:
    """A referral's set tells something only if there are more than two classes."""
    if kind == "clear":
        return labels
    return f"Referred: {labels}" if labels and positive_of(predictions.model) is None else "Referred"


def _briefly(reason: Reason) -> str:
    alike = f" (+{len(reason.names) - 1} alike)" * (len(reason.names) > 1)
    return f"{'▲' if reason.effect > 0 else '▼'} {reason.names[0]} is {reason.values[0]}{alike}"
