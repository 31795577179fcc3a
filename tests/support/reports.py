"""Takes the text of `report` apart."""

import re


def tables(text):
    """For each table of a report made with `-t '|'`: its totals, and its rows in sorted order."""
    found = []
    for part in text.split("# Samples: ")[1:]:
        rows = [tuple(" ".join(cell.split()) for cell in line.split("|"))
                for line in part.splitlines() if "|" in line and not line.startswith("#")]
        period = re.search(r"Event count \(approx.\): (\d+)", part)[1]
        found.append((part.split()[0], int(period), sorted(rows)))
    return found


def without_tip(text):
    """perf ends a report with a random piece of advice."""
    return re.sub(r"#\n# \((Tip|Cannot load tips).*\n#\n$", "", text)
