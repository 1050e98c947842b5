"""A message names only remedies that exist where it is shown."""

import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.data.assembly import make_dataset
from mkl_core.reading.kernel_matrix import read_kernel_matrix


def test_a_kernel_matrix_is_not_told_to_set_reading_options():
    ragged = b",a,b,c,d\na,1,0,0,0\nb,0,1,0,0\nc,0,0,1,0,0,7\nd,0,0,0,1\n"
    with pytest.raises(mkl.InputError, match="set the separator"):
        mkl.read_table(ragged)
    with pytest.raises(mkl.InputError, match=r"are expected\. Save the kernel matrix as plain CSV"):
        read_kernel_matrix(ragged)


@pytest.mark.parametrize(("labels", "offered"), [("aaaab", False), ("aabbc", True)])
def test_one_class_against_the_rest_is_offered_only_among_three_or_more(labels, offered):
    dataset = make_dataset(pd.DataFrame({"x": [0.5, 1.5] * 10, "y": list(labels * 4)}), target="y")
    assert ("against the rest" in dataset.warnings[0]) == offered
