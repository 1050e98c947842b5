"""Tell ids, counters, names and notes from measurements. Each ``name`` here is plain words in lower case."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from mkl_core.arrays import Array

FEW_VALUES = 20
_ID_WORDS = {"id", "ids", "identifier", "uuid", "guid"}
_SOMEONE = r"(patient|subject|subj|participant|person|individual|respondent|donor|customer|client|animal|mouse|rat)"
_PERSON = rf"({_SOMEONE}|pat|pt|usubj|cust|user|student|employee|member|family|household|resident|child|paciente)"
_RECORD = r"(row|case|record|file|sample|specimen|serial|accession)"
_NUMBER = r"(id|no|nr|nbr|num|number)"
_PERSON_ID = re.compile(
    rf"(.* )?({_PERSON} ?(id|identifier|no|nr|nbr)|mrn|ssn)|id {_PERSON}|id|id ?(no|nr|num|code)|seqn"
)
# These also name counts and categories, such as a school subject, a party or the number of patients.
_PERHAPS_PERSON_ID = re.compile(
    rf"{_SOMEONE}|{_PERSON} ?(num|number|code|key)|[epsru]id|medical record( {_NUMBER})?|study {_NUMBER}"
)
_RECORD_ID = re.compile(rf"(.* )?{_RECORD} ?(id|no|nr|nbr|number)|case|sample|specimen")
_ROW_ID = re.compile(rf"index|idx|key|name|unnamed 0|(.* )?(no|nr)|{_RECORD} ?(num|code)?")
_LONG_ID = re.compile(
    r"nhs|barcode|.*nummer|.* (no|nr|ref)|numero( .*)?|(.* )?(phone|telephone|tel|mobile)( no| number)?|"
    r"(account|acct|client|member|order|invoice|policy|ticket|student|employee|hospital|chart|nhs|medical record)"
    r" ?(no|nr|num|number|code)?"
)
_FULL_NAME = re.compile(rf"({_PERSON}|full) ?name|name")
_PERSONAL = re.compile(
    r"(.* )?((first|last|given|family|middle|maiden|sur|fore|nick) ?name|initials|e ?mail|address|(tele)?phone)"
)
_NOTES = re.compile(r"(.* )?(notes?|comments?|remarks?|free text)")
_PLACE_OR_KIND = re.compile(
    r".*\b(site|cent(er|re)|hospital|clinic|ward|region|store|school|batch|plate|product|zone|line|type|category"
    r"|icd ?\d*|diagnosis|diag|dx|drg|procedure|drug|treatment|gene|mutation|model|route|grade"
    r"|city|town|county|state|country|district|make|brand|company|team|job|occupation|title|department|species|breed"
    r")\b.*"
)
_PLACEHOLDER_NAME = re.compile(r"((column|col|v|x|var|unnamed) )?\d*")
AMOUNT_NAME = re.compile(
    r".*\b(income|salary|wages?|pay|price|cost|amount|revenue|sales|balance|value|population|count|total|area|volume"
    r"|weight|mass|size|distance|mileage|platelets?)\b.*"
)
_SCALE_NAME = re.compile(
    r".*\b(dose|dosage|age|(year|month|week|day|hour|minute|second)s?|time|date|dob|duration|temp|temperature|depth"
    r"|height|length|speed|level|score|rank|ranking|percentile|position|concentration|pressure|cycle)\b.*"
)
_CODE = re.compile(r"(\D*)\d[\d_-]*")
_PERSONS_NAME = re.compile(r"[^\W\d_a-z][^\W\d_A-Z][\w'’-]*,?( [^\W\d_a-z][^\W\d_]*[\w.'’-]*){1,2}")
_HASH = re.compile(r"[0-9a-fA-F-]{8,}")


def names_a_measurement(name: str) -> bool:
    return bool(AMOUNT_NAME.fullmatch(name) or _SCALE_NAME.fullmatch(name))


def is_a_name(name: str) -> bool:
    """Unlike an id, it can be shared by two people."""
    return _FULL_NAME.fullmatch(name) is not None


def breadth(name: str) -> int:
    """0 for an id of people, 2 for one of places or kinds, and 1 for any other."""
    if name != "id" and (_PERSON_ID.fullmatch(name) or _PERHAPS_PERSON_ID.fullmatch(name)):
        return 0
    return 2 if _PLACE_OR_KIND.fullmatch(name) else 1


def number_id(name: str, values: Array, distinct: int, is_first: bool) -> str | None:
    """Why these whole numbers are an id, if they are."""
    count, low, high = len(values), float(values.min()), float(values.max())
    # Small numbers that recur under such a name as "subject" or "patient number" may be codes or counts.
    telling = low >= 100 or distinct > 10 or (distinct >= 5 and int(np.count_nonzero(np.diff(values))) < distinct)
    if _is_named_as_id(name, distinct, count, telling):
        return "Its name and its whole numbers suggest an id."
    if _LONG_ID.fullmatch(name) and low >= 1_000 and distinct > min(FEW_VALUES, count / 2):
        return "Its name and its many different long whole numbers suggest an id."
    if count < FEW_VALUES or low < 0 or names_a_measurement(name):
        return None
    unnamed = is_first and _PLACEHOLDER_NAME.fullmatch(name) is not None
    if distinct == count == high - low + 1 and (unnamed or low <= 1):
        return "It counts the rows."
    if unnamed and distinct >= 0.9 * count and low > 0 and np.median(values) >= 100_000:
        return "It comes first, has no name and holds long whole numbers that hardly repeat."
    # Measurements this close together would repeat: no tie where 10 are expected has a chance of 1 in 20,000.
    if distinct == count and count * (count - 1) / 2 / (high - low + 1) >= 10 and not _could_be_a_scale(values):
        return "Its whole numbers lie close together and never repeat."
    return None


def _could_be_a_scale(values: Array) -> bool:
    """Years, a spreadsheet's days, and the even steps of a planned experiment do not repeat either."""
    low, high, steps = values.min(), values.max(), np.diff(np.sort(values))
    even = (steps == steps[0]).all() and (steps[0] > 1 or low < 100)
    return bool(even or 1_800 <= low <= high <= 2_100 or (36_526 <= low <= high <= 49_310 and steps.max() > 1))


def text_id(name: str, sample: list[str], distinct: int, count: int) -> str | None:
    """Why these labels are an id, if they are. ``sample`` holds different ones."""
    codes = [_CODE.fullmatch(value) for value in sample]
    numbered = distinct >= 5 and sum(map(bool, codes)) >= 0.9 * len(sample)
    if _is_named_as_id(name, distinct, count, numbered or distinct > FEW_VALUES):
        return "Its name and its values suggest an id."
    if is_a_name(name) and distinct >= (8 if name == "name" else 3):
        return "It holds names."
    if distinct <= FEW_VALUES or _PLACE_OR_KIND.fullmatch(name):
        return None
    if count <= FEW_VALUES * distinct and sum(map(bool, map(_PERSONS_NAME.fullmatch, sample))) >= 0.9 * len(sample):
        return "It seems to hold people's names."
    prefixes = Counter(start for code in codes if code and (start := code[1].strip(" _-#").lower()))
    prefix, alike = max(prefixes.items(), key=lambda entry: entry[1], default=("", 0))
    hashes = sum(_HASH.fullmatch(value) is not None for value in sample)
    # A code on many rows is more often a batch or a kind, unless it begins as a person's does.
    if max(alike * prefix.isalpha(), hashes) >= 0.9 * len(sample) and (
        count <= 10 * distinct or re.fullmatch(rf"p|id|{_PERSON}", prefix)
    ):
        return "It holds many codes of one form, as ids do."
    return None


def private_text(name: str, values: Array, distinct: int) -> str | None:
    """Why these labels are people's details or notes, if they are, however often they repeat."""
    if _PERSONAL.fullmatch(name) and distinct >= 5:
        return "Its name suggests personal details."
    counts = pd.Series(values).value_counts()
    wordy = np.array([len(value.split()) > 3 for value in counts.index[-200:]])
    own = wordy & (counts.to_numpy()[-200:] == 1)
    if (_NOTES.fullmatch(name) and (wordy.any() or distinct > FEW_VALUES)) or (own.sum() >= 5 and own.mean() > 0.5):
        return "It holds notes."
    return None


def _is_named_as_id(name: str, distinct: int, count: int, telling: bool) -> bool:
    if distinct >= 3 and (_PERSON_ID.fullmatch(name) or (telling and _PERHAPS_PERSON_ID.fullmatch(name))):
        return True
    words = name.split()
    # A few ids that each recur many times, as in "site_id", are categories.
    if {*words[:1], *words[-1:]} & _ID_WORDS or _RECORD_ID.fullmatch(name):
        return distinct > min(FEW_VALUES, count / 2)
    return bool(_ROW_ID.fullmatch(name) or _PERHAPS_PERSON_ID.fullmatch(name)) and distinct >= 0.9 * count
