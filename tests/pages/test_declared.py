"""Every declared choice survives the URL, and every setting the settings file."""

from urllib.parse import parse_qsl, urlencode

from hypothesis import given
from hypothesis import strategies as st

import mkl_core as mkl
from mkl_core.studies import kinds
from mkl_core.studies.costs import EVENTS, ByEvent
from mkl_core.studies.settings import CHOICES
from pages.common.bookmark import as_query, from_query
from pages.common.declared import DECLARED, Uploaded

WORDS = st.text(min_size=1, max_size=12)


def values_of(kind):
    match kind:
        case kinds.Flag():
            return st.booleans()
        case kinds.Level():
            return st.floats(0.5, 0.9999)
        case kinds.Number(whole=True):
            return st.integers(int(kind.least), int(min(kind.most, 10**12)))
        case kinds.Number():
            numbers = st.floats(kind.least, min(kind.most, 1e30), exclude_min=kind.above, allow_infinity=False)
            return numbers | st.just(kind.word) if kind.word else numbers
        case kinds.OneOf():
            return st.sampled_from(list(kind.options))
        case kinds.String():
            return WORDS
        case kinds.Many():
            return st.lists(values_of(kind.item), max_size=3)
        case ByEvent():
            return st.just({}) | st.fixed_dictionaries(dict.fromkeys(EVENTS, values_of(kind.item)))
        case kinds.ByName():
            return st.dictionaries(WORDS, values_of(kind.item), max_size=3)
        case kinds.Kernels():
            return st.builds(
                lambda width, names: mkl.on_each(mkl.Gaussian(width), columns=names),
                st.floats(0.1, 9),
                st.lists(WORDS, min_size=1, max_size=3),
            )
        case kinds.Reading():
            picked = {"encoding": "cp1250", "separator": "\t", "decimal": ",", "thousands": "", "header": False}
            return st.builds(
                mkl.ReadOptions,
                **{name: st.sampled_from([None, value]) for name, value in (picked | {"skip_rows": 0}).items()},
                **dict.fromkeys(("missing", "not_missing", "text_columns"), st.lists(WORDS, max_size=2)),
                sheet=st.none() | WORDS,
                transpose=st.booleans(),
            )
    raise AssertionError(f"no values are drawn for a {type(kind).__name__}")


def every_one_of(declared):
    def drawn(name, choice):
        values = values_of(choice.kind).map(lambda value: choice.check(name, value))
        return values | st.none() if choice.default is None else values

    return st.fixed_dictionaries({n: drawn(n, c) for n, c in declared.items() if not isinstance(c.kind, Uploaded)})


@given(every_one_of(DECLARED))
def test_every_choice_survives_the_url(made):
    assert from_query(dict(parse_qsl(urlencode(as_query(made)), keep_blank_values=True))) == made


@given(every_one_of(CHOICES))
def test_every_setting_survives_the_settings_file(values):
    rival_promise = values["class_levels"] or values["per_subgroup"]
    settings = mkl.Settings(**values | ({"max_error": None} if rival_promise else {}))
    assert mkl.Settings.from_json(settings.to_json().encode()) == settings


def test_released_urls_still_mean_the_same():
    query = {
        "epsilon": "0.05",
        "per_class": "True",
        "k": "5",
        "lam": "3",
        "confidence_level": "0.99",
        "tab": "Sparsity (ε)",
    }
    made = {"epsilon": 0.05, "per_class": True, "k": 5, "lam": 3, "confidence_level": 0.99, "tab": "Sparsity (ε)"}
    assert from_query(query | {"step": "99", "matrices": "{}", "seed": "-1", "exclude": '[["a"]]'}) == made
