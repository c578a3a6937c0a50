"""Writes the table of docs/device-api.md. In tests/, run: python -m sweep.table"""

import re
from collections import Counter
from pathlib import Path

from sweep.model import load, table_names

PAGE = Path(__file__).parents[2] / "docs/device-api.md"
COLUMNS = ("Exact", "Approximate", "Other sequence", "Refused")


def _class(case):
    if case.refused or case.other_sequence:
        return COLUMNS[3 if case.refused else 2]
    return COLUMNS[bool(case.ulps or case.absolute)]


def _rows():
    yield ["Part", "Names and overloads", *COLUMNS]
    yield ["---"] * 6
    total = Counter()
    for sweep in map(load, table_names()):
        # An overload counts once, by the weakest of its cases.
        by_label = {
            case.label: _class(case) for case in sorted(sweep.cases, key=lambda c: COLUMNS.index(_class(c)))
        }
        counts = Counter(by_label.values())
        total += counts
        yield [sweep.title, counts.total(), *(counts[column] for column in COLUMNS)]
    yield ["**All**", total.total(), *(total[column] for column in COLUMNS)]


def page():
    table = "".join(f"| {' | '.join(map(str, row))} |\n" for row in _rows())
    refused = dict.fromkeys(
        f"`{case.name}`" for name in table_names() for case in load(name).cases if case.refused
    )
    generated = f"{table}\nRefused, with an error at the line that uses them: {', '.join(refused)}.\n"
    return re.sub(r"(?s)(?<=-->\n).*(?=<!-- end)", lambda _: generated, PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(page())
