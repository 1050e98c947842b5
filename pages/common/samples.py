"""The sample tables, and the choices that each one opens with."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parents[2] / "sample_data"


@dataclass(frozen=True)
class SecondSite:
    """Rows from elsewhere, to check a sample's model on."""

    title: str
    file_name: str


@dataclass(frozen=True)
class SampleTable:
    title: str
    summary: str
    choices: dict[str, Any]
    opens_on_kernels: bool = False
    second_site: SecondSite | None = None
    files: tuple[str, ...] = ()


SAMPLES = {
    "wdbc": SampleTable(
        "Breast cancer (WDBC)",
        "569 biopsies, benign or malignant, described by the shapes of their cell nuclei.",
        {
            "target": "diagnosis",
            "positive": "malignant",
            "confidence_level": 0.99,
            "preset": "slide_pairs",
            "subset": "mean",
            "row": "patient",
            "subject": "Breast cancer, from a needle biopsy",
        },
        opens_on_kernels=True,
    ),
    "wpbc": SampleTable(
        "Recurrence (WPBC)",
        "194 patients followed after surgery for breast cancer, some only briefly. A hard problem.",
        {
            "target": "status",
            "time": ("months followed",),
            "horizon": 24.0,
            "confidence_level": 0.9,
            "row": "patient",
            "subject": "Recurrence of breast cancer",
        },
    ),
    "spectf": SampleTable(
        "Heart scans (SPECTF)",
        "267 cardiac scans, normal or abnormal. A hard problem, where “not sure” is common.",
        {
            "target": "diagnosis",
            "positive": "abnormal",
            "preset": "each",
            "row": "patient",
            "subject": "Reading heart scans",
        },
    ),
    "heart": SampleTable(
        "Heart disease",
        "303 patients in Cleveland, with a second hospital in Hungary to check the model on.",
        {
            "target": "diagnosis",
            "positive": "disease",
            "preset": "each",
            "row": "patient",
            "by": "sex",
            "subject": "Heart disease in Cleveland",
        },
        second_site=SecondSite("294 patients in Hungary", "heart_hungary.csv"),
    ),
    "wine": SampleTable(
        "Wine",
        "178 wines from three cultivars, by their chemistry.",
        {"target": "cultivar", "preset": "pairs", "row": "wine", "subject": "Telling wines by their chemistry"},
    ),
    "diabetes": SampleTable(
        "Diabetes",
        "442 patients, and how far their disease had progressed a year later.",
        {"target": "progression", "preset": "each", "row": "patient", "subject": "Diabetes, a year on"},
    ),
    "digits": SampleTable(
        "Digits (four files)",
        "299 handwritten digits, measured three ways. We removed some sources from some of them.",
        {"target": "digit", "row": "digit", "subject": "Reading handwritten digits"},
        files=("labels.csv", "shape.csv", "zernike.csv", "karhunen.csv"),
    ),
    "thirty": SampleTable(
        "30 kernels (synthetic)",
        "Three kernels of thirty made the target. Does sparse MKL find them?",
        {"target": "y", "preset": "thirty", "standardize": False, "epsilon": 0.05},
        opens_on_kernels=True,
    ),
}
