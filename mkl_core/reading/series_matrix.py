"""The series matrix of the Gene Expression Omnibus, with a sample in each column and traits in a preamble."""

from mkl_core.errors import InputError
from mkl_core.reading.options import ReadingLog

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"


def is_series_matrix(text: str) -> bool:
    return text.startswith(("!Series_", "!Sample_")) and _BEGIN in text


def with_traits_as_rows(text: str, log: ReadingLog) -> str:
    """The table, and a row for each trait such as “tissue: tumour”. The first comes last, as a target does."""
    preamble, _, rest = text.partition(_BEGIN)
    if not (table := rest.partition("\n")[2].partition(_END)[0].strip("\n")):
        raise InputError("The series matrix holds no table. Check that the file is whole.")
    traits: dict[str, dict[int, str]] = {}
    for line in preamble.split("\n"):
        if line.startswith("!Sample_characteristics"):
            # Samples need not list their traits in one order.
            for sample, cell in enumerate(line.split("\t")[1:]):
                name, _, value = cell.strip('"').rpartition(": ")
                if value:
                    traits.setdefault(name or "characteristics", {})[sample] = value
    samples = range(table.partition("\n")[0].count("\t"))
    rows = ("\t".join([name, *(own.get(sample, "") for sample in samples)]) for name, own in reversed(traits.items()))
    log.notes.append("Read the file as a GEO series matrix: a row for each sample, with its characteristics.")
    return "\n".join([table, *rows])
