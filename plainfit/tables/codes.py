"""Missing-value codes such as -999, which stand among a column's numbers."""

import re

import numpy as np

from plainfit.formula.operators import Floats

_CODE = re.compile(r"-?9{2,}(\.9+|\.0)|-999\.25")


def missing_codes(values: Floats) -> list[float]:
    """Runs of nines at either end that lie further from the other values than those span.

    One that repeats also counts if it is the only kind of negative value.
    """
    ends = np.fmin.reduce(values, initial=0.0), np.fmax.reduce(values, initial=0.0)
    if not any(_CODE.fullmatch(str(end)) for end in ends):
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    nines = np.array([bool(_CODE.fullmatch(str(value))) for value in distinct.tolist()])
    if len(others := distinct[~nines]) < 2:
        return []
    low, high = others[[0, -1]]
    below = (distinct < 2 * low - high) | ((distinct < 0) & (low >= 0) & (counts > 1))
    # Among prices of 199 and 299, one of 999 is a price too.
    above = (distinct > 2 * high - low) & (counts > 1) & (others % 10 < 9).any()
    return list(distinct[nines & ((below & (distinct < 0)) | (above & (distinct > 0)))].tolist())


def without_codes(values: Floats) -> tuple[Floats, list[float]]:
    """With gaps for the negative codes, and those codes. A positive one may be a true value."""
    codes = [code for code in missing_codes(values) if code < 0]
    return np.where(np.isin(values, codes), np.nan, values) if codes else values, codes


def code_notes(what: str, values: Floats) -> list[str]:
    return [
        f"{what} holds {code:.15g} in {np.sum(values == code):,} of {len(values):,} rows, apart "
        "from all its other values"
        + (
            ", so that is read as a gap."
            if code < 0
            else "; if that stands for an unknown value, make it a gap."
        )
        for code in missing_codes(values)
    ]
