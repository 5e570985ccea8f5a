"""Finds the line of a test program that a report must name."""

import re


def planted_line(source, function):
    """ "FILE:LINE" of the first line that is marked as planted from the start of `function` on."""
    lines = source.read_text().splitlines()
    start = next(n for n, line in enumerate(lines) if re.match(rf"\S.* {function}\(", line))
    line = next(n for n in range(start, len(lines)) if lines[n].endswith(" planted"))
    return f"{source.name}:{line + 1}"


def seconds_in(report, kind, place=None):
    """Of the activities of that kind, or only those at `place`."""
    return sum(
        activity["seconds"]
        for activity in report["activities"]
        if activity["kind"] == kind
        and (place is None or f"/{activity['where']}".endswith(f"/{place}"))
    )
