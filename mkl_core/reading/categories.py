"""Categories that could be taken for something else: other spellings, lists of choices, and the code NA."""

import re
import unicodedata
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.phrases import listing, quote, quoted
from mkl_core.reading.cells import Body
from mkl_core.reading.numerals import MISSING
from mkl_core.reading.options import ReadingLog, ReadOptions

MOST_SPELLINGS = 1_000
_ALLELES = re.compile(r"(?:([a-z])\1)+", re.IGNORECASE)
_CODE = re.compile(r"(?!NO$|[ACGT]+$)[A-Z]{2,5}")
_CHOICES = "^[0-9]{1,2}(, ?[0-9]{1,2})*$"


def spelling_key(label: str) -> str:
    """What the spellings of one category share, whatever their case, spacing, last full stop or Unicode form."""
    plain = " ".join(unicodedata.normalize("NFKC", label).split())
    plain = re.sub(r"(?<=[^\W\d_]{2})\.$", "", plain)
    # The genotypes AA, Aa and aa differ in nothing but case.
    return plain if _ALLELES.fullmatch(plain) else plain.casefold()


def with_one_spelling(name: str, cells: pa.Array, log: ReadingLog) -> pa.Array:
    """The cells with each category in its most common spelling. Ids and free text stay as they are."""
    counts = pc.value_counts(cells.drop_null())
    if len(counts) > MOST_SPELLINGS:
        return cells
    spellings = [entry["values"] for entry in sorted(counts.to_pylist(), key=lambda entry: -entry["counts"])]
    usual: dict[str, str] = {}
    merged = [usual.setdefault(spelling_key(spelling), spelling) for spelling in spellings]
    if len(usual) == len(spellings) or 2 * len(usual) > len(cells) - cells.null_count:
        return cells
    changes = (f"{quote(old)} as {quote(new)}" for old, new in zip(spellings, merged, strict=True) if old != new)
    log.notes.append(
        f"In {quote(name)}, read {listing(changes, most=3)}: they differ only in case, spaces, a full stop or "
        "Unicode form. Keep the column as text to tell them apart."
    )
    return pa.array(merged, cells.type).take(pc.index_in(cells, pa.array(spellings, cells.type)))


def listed_choices(cells: pa.Array) -> list[str]:
    """The cells such as 1,3, longest first, if the column looks like the boxes ticked in answer to a question."""
    if pa.types.is_floating(cells.type) or not pc.match_substring(cells, ",").true_count:
        return []
    cells = cells.filter(pc.invert(pc.is_in(cells, pa.array(MISSING)))).drop_null()
    if pc.match_substring_regex(cells, _CHOICES).false_count:
        return []
    lists = {cell: [int(part) for part in cell.split(",")] for cell in pc.unique(cells).to_pylist() if "," in cell}
    longest_first = sorted(lists, key=lambda cell: -len(lists[cell]))
    if len(lists[longest_first[0]]) > 2:
        return longest_first
    # Fractions fall as often as they rise, whereas choices are listed in order, and a last choice is never a half.
    in_order = all(0 < first < last <= 20 for first, last in lists.values())
    halves = all(last == 5 for _, last in lists.values())
    return longest_first if in_order and not halves and len(cells) >= 3 * len(lists) else []


def with_code_na(body: Body, options: ReadOptions, log: ReadingLog) -> ReadOptions:
    """The options with NA kept from being a gap, if the file has it only among codes such as EU and APAC."""
    if "NA" in (*options.missing, *options.not_missing):
        return options
    among_codes, elsewhere, example = [], False, ""
    for place, (name, cells) in enumerate(zip(body.names, body.columns, strict=True), 1):
        as_written = name in options.text_columns or name in body.strings or name in body.categories
        if as_written or pa.types.is_floating(cells.type) or not pc.equal(cells, "NA").true_count:
            continue
        others = [cell for cell in pc.unique(cells).drop_null()[:MOST_SPELLINGS].to_pylist() if cell not in MISSING]
        if all(map(_CODE.fullmatch, others)) and any(len(code) == 2 or code in ("APAC", "EMEA") for code in others):
            among_codes.append(name or f"column {place}")
            example = example or others[0]
        else:
            elsewhere = True
    if not among_codes:
        return options
    doubt = f"In {quoted(among_codes)}, “NA” could be a gap or a code like {quote(example)}."
    if elsewhere:
        log.warnings.append(f"{doubt} It was read as a gap, as in other columns. List it as not missing to keep it.")
        return options
    log.warnings.append(f"{doubt} It was kept as a code. List it as missing if it marks a gap.")
    return replace(options, not_missing=(*options.not_missing, "NA"))
