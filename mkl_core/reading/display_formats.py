"""What a number in an SPSS, Stata or SAS file stands for, told by the family of its display format."""

import re

import numpy as np
import pyarrow as pa

from mkl_core.reading.quantities import DAYS, shifted, with_unit
from mkl_core.reading.typed_files import moment_cells

_DAY = 86_400
_EPOCHS = {"SPSS": np.datetime64("1582-10-14", "ms"), "Stata": np.datetime64("1960-01-01", "ms")}
_EPOCHS["SAS"] = _EPOCHS["Stata"]
_FURTHEST = 1e12  # seconds, or 30,000 years
# Each family's pattern, what it holds, and the seconds in one of its steps. The first that matches counts.
_FAMILIES: dict[str, list[tuple[str, str, float]]] = {
    "SPSS": [
        (r"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)\d", "moment", 1),
        (r"[DM]?TIME\d", "duration", 1),
        (r"PCT\d", "per cent", 1),
    ],
    "Stata": [
        (r"%-?t[cC]_*[Hh][Hh]?[^DdNnCcY]*$", "duration", 0.001),
        (r"%-?t[cC]", "moment", 0.001),
        (r"%-?t?d", "moment", _DAY),
        *((f"%-?t{letter}", "months", months) for letter, months in (("m", 1), ("q", 3), ("h", 6))),
        (r"%-?tw", "weeks", 7 * _DAY),
    ],
    "SAS": [
        (r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]|NLDATM|EURDFDT|([EB]|IS)8601D[TNZX]", "moment", 1),
        (r"TIME|HHMM|HOUR|MMSS|TOD|NLTIME|([EB]|IS)8601[TL]", "duration", 1),
        (
            r"(DATE|(DDMM|MMDD|MM|MON)YY[BCDNPS]?|YY(MMDD|MM|Q|QR)[BCDNPS]?|YYMON|WEEKDAT[EX]|WORDDAT[EX]|JULIAN|YEAR"
            r"|NLDATE\w*|EURDF\w+|([EB]|IS)8601DA)(\d|\.|$)",
            "moment",
            _DAY,
        ),
        (r"PERCENTN?(\d|\.|$)", "fraction", 1),
    ],
}


def as_displayed(values: np.ndarray, program: str, display: str | None) -> pa.Array | None:
    """The cells of a date, a duration or a per cent, and None for a plain number."""
    found = (family for family in _FAMILIES[program] if re.match(family[0], display or ""))
    _, kind, step = next(found, (None, None, 0))
    if kind is None or np.nanmax(np.abs(values) * step, initial=0) > _FURTHEST:
        return None
    if kind in ("per cent", "fraction"):
        return with_unit(shifted(values, 2) if kind == "fraction" else values, "%")
    if kind == "duration":
        return with_unit(np.round(values * step, 6) / _DAY, DAYS)
    known, moments = np.nan_to_num(values), _EPOCHS[program]
    if kind in ("months", "weeks"):  # Stata counts these from 1960, with 52 weeks to each year
        months, known = (known * step, 0 * known) if kind == "months" else (known // 52 * 12, known % 52)
        moments = moments.astype("datetime64[M]") + months.astype(int)
    moments = moments + np.rint(known * step * 1000).astype("timedelta64[ms]")
    return moment_cells(pa.array(moments, mask=np.isnan(values)))
