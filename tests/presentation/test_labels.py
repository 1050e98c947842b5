import pytest

from mkl_core.presentation.plots.chart import literal, short_names


@pytest.mark.parametrize(
    "template",
    [
        "Average systolic pressure at the {} outpatient visit (mmHg)",
        "average_systolic_pressure_{}_outpatient_visit_mmhg",
    ],
)
def test_long_names_that_differ_in_the_middle_stay_apart(template):
    labels = short_names([template.format(word) for word in ("first", "second", "third")], 24)
    assert len(set(labels.values())) == 3
    assert all(len(label) <= 24 for label in labels.values())
    assert "second" in labels[template.format("second")]


def test_markup_and_tex_are_escaped():
    assert literal("<b>$a$ & c") == "&lt;b&gt;&#36;a&#36; &amp; c"
