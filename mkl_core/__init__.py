"""Kernelscope's computation: which measurements matter, and how far each prediction can be trusted."""

from importlib.metadata import entry_points as _entry_points

from mkl_core.conformal.blend.classifier import ConformalMKLClassifier
from mkl_core.conformal.cross import CrossConformalClassifier
from mkl_core.conformal.knn import ConformalKNNClassifier
from mkl_core.conformal.quantity.regressor import ConformalBlendRegressor
from mkl_core.conformal.regression import ConformalMKLRegressor
from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import Dictionary, on_all, on_each, on_pairs, on_sources
from mkl_core.kernels.families import Gaussian, Kernel, Laplace, Linear, Polynomial, Precomputed, Sigmoid, Text
from mkl_core.models.margin import MarginMKLClassifier
from mkl_core.models.sparse import SparseMKLClassifier, SparseMKLRegressor
from mkl_core.presentation import findings as _findings  # noqa: F401  gives each result its sentence
from mkl_core.presentation import notebook as _notebook  # noqa: F401  and its display and charts
from mkl_core.reading.files import read_table
from mkl_core.reading.joining import join_tables
from mkl_core.reading.options import ReadOptions
from mkl_core.saving.model_file import load, save
from mkl_core.solvers.sparse.penalties import ElasticNet
from mkl_core.studies.calibration.held_out import calibration_study
from mkl_core.studies.calibration.tradeoff import tradeoff_study
from mkl_core.studies.check.recalibration import recalibrate
from mkl_core.studies.check.study import check_model
from mkl_core.studies.decision.study import decision_study
from mkl_core.studies.deployment.at_work import fit_model, predict
from mkl_core.studies.relevance.evidence.study import evidence_study
from mkl_core.studies.relevance.panel import panel_study
from mkl_core.studies.relevance.path import relevance_study
from mkl_core.studies.settings import Settings

__all__ = [
    "ConformalBlendRegressor",
    "ConformalKNNClassifier",
    "ConformalMKLClassifier",
    "ConformalMKLRegressor",
    "CrossConformalClassifier",
    "Dictionary",
    "ElasticNet",
    "Gaussian",
    "InputError",
    "Kernel",
    "Laplace",
    "Linear",
    "MarginMKLClassifier",
    "Polynomial",
    "Precomputed",
    "ReadOptions",
    "Settings",
    "Sigmoid",
    "SparseMKLClassifier",
    "SparseMKLRegressor",
    "Text",
    "calibration_study",
    "check_model",
    "decision_study",
    "evidence_study",
    "fit_model",
    "join_tables",
    "load",
    "on_all",
    "on_each",
    "on_pairs",
    "on_sources",
    "panel_study",
    "predict",
    "read_table",
    "recalibrate",
    "relevance_study",
    "save",
    "tradeoff_study",
]

for _plugin in _entry_points(group="kernelscope"):
    _plugin.load()
