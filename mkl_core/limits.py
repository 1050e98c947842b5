"""The limits on a table's rows and categories, each list from the largest down."""

MAX_FILE_ROWS = 1_000_000
"""A longer file is refused. The row limits below refuse no table: past each, a method approximates or samples."""

MAX_NEIGHBOUR_ROWS = 5_000
"""k-NN measures the distance between every two rows, so it looks for neighbours in a random sample of this size."""

EXACT_ROWS = 2_500
"""Up to here a row-by-row matrix is affordable; past it, factors are capped and calibration rows are held out."""

BLEND_EXACT_ROWS = 1_500
"""The blend factorises a row-by-row matrix for each machine whenever it is loaded; past this, it holds rows out."""

MAX_METRIC_ROWS = 1_500
"""Margin MKL and k-NN's metric hold a row-by-row matrix for each kernel, so they learn from fewer rows still."""

MAX_CATEGORIES = 200
"""A column with more different labels is taken for text, and a study leaves it out unless it is asked for."""

MIN_GAPS_FOR_LEVEL = 5
"""Fewer gaps in a category are too few to learn from, and take its commonest label."""

MAX_ENCODED_CATEGORIES = 100
"""Of a column's labels, only this many of the commonest get a feature each. The rest are coded as all zeros."""

MAX_CLASSES = 50
"""A target with more different labels is refused."""
