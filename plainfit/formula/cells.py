"""What one cell is worth. The Python and SymPy exports carry copies of these functions.

So each uses only `math`, those above it, and what it imports itself.
"""

import math
from collections.abc import Sequence


def missing(value: object, gaps: Sequence[str] = ()) -> bool:
    if isinstance(value, str):
        return value == "" or value.strip() in gaps
    written = str(value)
    return written in ("None", "nan", "<NA>", "NaT") or written.removesuffix(".0") in gaps


def text(value: object, gaps: Sequence[str] = ()) -> str | None:
    if missing(value, gaps):
        return None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip() if "" in gaps else str(value)


def number(
    value: object,
    fill: float = math.nan,
    gaps: Sequence[str] = (),
    swaps: Sequence[Sequence[str]] = (),
) -> float:
    if missing(value, gaps):
        return fill
    if not isinstance(value, str):
        return float(value)  # type: ignore[arg-type]
    bare = value.strip()
    for old, new in swaps:
        last = "".join(c if c.isdigit() else " " for c in bare.rpartition(old)[2]).split(" ")[0]
        if old in (".", ",") and old in bare and not new and len(last) != 3:
            raise ValueError(f"{old!r} should part thousands in {value!r}")
        bare = bare.replace(old, new)
    if bare.lower() in ("true", "false"):
        return float(bare.lower() == "true")
    result = float("-" + bare[:-1] if bare.endswith("-") else bare)
    return fill if missing(result, gaps) else result


def date_part(
    value: object, part: str, order: str, gaps: Sequence[str] = (), origin: str = ""
) -> float | str | None:
    import datetime
    import re

    if missing(value, gaps):
        return None
    unit = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}.get(part)
    if unit:
        pattern = r"(?:(-?\d+) days?,? ?)?(?:([-+]?)(\d+):(\d\d?)(?::(\d\d?(?:\.\d+)?))?)?"
        span = re.fullmatch(pattern, str(value).strip())
        if not span:
            raise ValueError(f"{value!r} is not a duration")
        whole, hours, minutes, seconds = (float(span[at] or 0) for at in (1, 3, 4, 5))
        seconds += 3600 * hours + 60 * minutes
        return (86400 * whole + (-seconds if span[2] == "-" else seconds)) / unit
    clock = re.search(r"(\d\d?):(\d\d)(?::(\d\d))?[.\d ]*([ap]\.?m)?", str(value).lower())
    if part == "hour" and clock:
        hour = int(clock[1]) % 12 + 12 * ("p" in clock[4]) if clock[4] else int(clock[1])
        return (3600 * hour + 60 * int(clock[2]) + int(clock[3] or 0)) / 3600
    if order == "clock":
        raise ValueError(f"{value!r} is not a time of day")
    months = "January February March April May June July August September October November December"
    words = re.findall("[0-9]+|[a-z]{3,}", str(value).lower())
    if order == "iso" or re.match(r"\s*[0-9]{4}-[0-9]+-", str(value)):
        order = "ymd"
    named = {name[:3].lower(): at for at, name in enumerate(months.split(), 1)}
    found = {key: named.get(word[:3]) or int(word) for key, word in zip(order, words, strict=False)}
    if len(found) < len(order) or found["y"] < 1000:
        raise ValueError(f"{value!r} is not a date in the order {order}")
    day = datetime.date(found["y"], found.get("m", found.get("b", 0)), found.get("d", 1))
    if part == "weekday":
        return ("Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun")[day.weekday()] + "day"
    if part == "month":
        return months.split()[day.month - 1]
    if part == "season":
        return ("Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov")[day.month % 12 // 3]
    if part == "hour":
        return 0.0
    if part == "day_of_year":
        return day.timetuple().tm_yday
    if part == "days_since":
        return (day - datetime.date(*map(int, origin.split("-")))).days
    days = datetime.date(day.year, 12, 31).timetuple().tm_yday
    return day.year - int(origin[:4] or 0) + (day.timetuple().tm_yday - 1) / days
