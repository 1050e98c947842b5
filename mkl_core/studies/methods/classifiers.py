"""The methods for classes."""

from mkl_core.conformal.blend.classifier import ConformalMKLClassifier
from mkl_core.conformal.cross import CrossConformalClassifier
from mkl_core.conformal.given_scores import ScoreClassifier
from mkl_core.conformal.knn import ConformalKNNClassifier
from mkl_core.kernels.dictionary import Dictionary, on_all, sparse_default
from mkl_core.kernels.families import Gaussian, Polynomial
from mkl_core.studies.choice import KERNELS, MARGIN, SPARSE
from mkl_core.studies.estimators import margin_estimator, sparse_estimator
from mkl_core.studies.methods.method import Method
from mkl_core.studies.settings import Settings

_LEARNED_DISTANCE = (MARGIN, "k", "protocol")
_GAUSSIANS = on_all(*(Gaussian(stretch=2.0**power) for power in range(-4, 5)))
_POLYNOMIALS = on_all(*(Polynomial(degree, 1) for degree in range(1, 6)))


def _margin_knn(settings: Settings, kernels: Dictionary | None) -> ConformalKNNClassifier:
    return ConformalKNNClassifier(settings.k, metric=margin_estimator(settings, kernels), protocol=settings.protocol)


def _forest(_: Settings) -> CrossConformalClassifier:
    from sklearn.ensemble import RandomForestClassifier

    return CrossConformalClassifier(RandomForestClassifier())


BLEND = Method(
    "blend",
    "Recommended blend",
    "Blends your kernels with its own, on all columns and on those that stand out. On a big table, trees join them.",
    lambda s: ConformalMKLClassifier(extra_kernels=s.kernels),
    (KERNELS,),
    colour=0,
)
SVM = Method(
    "svm",
    "Your kernels, class tightening (λ)",
    "Margin MKL on your kernels, scored by its own support vector machine, cross-conformal.",
    lambda s: CrossConformalClassifier(margin_estimator(s, s.kernels)),
    (KERNELS, MARGIN),
    colour=3,
)
MARGIN_KNN = Method(
    "margin",
    "k-NN in the learned distance",
    "Nearest neighbours, in a distance that margin MKL learns from your kernels.",
    lambda s: _margin_knn(s, s.kernels),
    (KERNELS, *_LEARNED_DISTANCE),
    colour=5,
)
SPARSE_SETS = Method(
    "sparse",
    "Your kernels, sparse (ε)",
    "Sparse MKL with the loss, penalty and ε chosen on Relevance, cross-conformal.",
    lambda s: CrossConformalClassifier(sparse_estimator(s, "classification")),
    (KERNELS, SPARSE, "epsilon"),
    colour=6,
)
OWN_BLEND = Method(
    "own_blend",
    "Only your kernels, blended",
    "The blend, with your kernels and sources as its only members.",
    lambda s: ConformalMKLClassifier(s.kernels or sparse_default()),
    (KERNELS,),
    colour=5,
)
KNN = Method(
    "knn", "Plain k-NN", "Nearest neighbours, nothing learned.", lambda s: ConformalKNNClassifier(s.k), ("k",), colour=8
)
GAUSSIAN_KNN = Method(
    "gaussian_knn",
    "k-NN, one Gaussian kernel",
    "Nearest neighbours in a Gaussian kernel of median width.",
    lambda s: ConformalKNNClassifier(s.k, metric=Gaussian()),
    ("k",),
    colour=1,
)
POLYNOMIAL_KNN = Method(
    "polynomial_knn",
    "k-NN, one cubic kernel",
    "Nearest neighbours in a polynomial kernel of degree 3.",
    lambda s: ConformalKNNClassifier(s.k, metric=Polynomial(3, 1)),
    ("k",),
    colour=4,
)
GAUSSIAN_MIXTURE = Method(
    "gaussian_mixture",
    "Margin MKL, Gaussian mixture",
    "Nearest neighbours in a learned mixture of nine Gaussian widths.",
    lambda s: _margin_knn(s, _GAUSSIANS),
    _LEARNED_DISTANCE,
    colour=1,
)
POLYNOMIAL_MIXTURE = Method(
    "polynomial_mixture",
    "Margin MKL, polynomial mixture",
    "Nearest neighbours in a learned mixture of degrees 1 to 5.",
    lambda s: _margin_knn(s, _POLYNOMIALS),
    _LEARNED_DISTANCE,
    colour=4,
)
LOGISTIC = Method("logistic", "Logistic regression", "Cross-conformal.", lambda s: CrossConformalClassifier(), colour=7)
FOREST = Method("forest", "Random forest", "Cross-conformal, 100 trees.", _forest, colour=2)
SCORE = Method(
    "score",
    "Your model",
    "Your model's own output, with the promise made on top. Nothing of it is refitted.",
    lambda _: ScoreClassifier(),
    colour=2,
    reads_scores=True,
)
