#!/usr/bin/env python3
"""The eight algorithm families at 2^18, 3^11 and 5^7, as the rows of a table: bench/families.py WHORL"""

import json
import subprocess
import sys


def microseconds(*words: str) -> dict[str, float]:
    output = subprocess.run([sys.argv[1], "search", *words, "--json"], capture_output=True, check=True).stdout
    return {candidate["name"]: 1e6 * candidate["seconds"] for candidate in json.loads(output)["candidates"]}


def main() -> None:
    rows: dict[str, list[str]] = {}
    for prime, exponent in ((2, 18), (3, 11), (5, 7)):
        dft = f"DFT({prime}^{exponent})"
        times = microseconds(dft, "--bottom", "all", "--radices", "all")
        for family in sorted({name.split()[0] for name in times}):
            best = next(name for name in times if name.startswith(family))
            radix = best.split()[1].split("^")[0]
            cell = f"{times[f'{family} {prime}^{exponent}']:.0f} | {times[best]:.0f} ({radix})"
            rows.setdefault(f"`{family}`", []).append(cell)
        rows.setdefault("the default plan", []).append(f"| {microseconds(dft, '--candidate', dft)[dft]:.0f}")
    for name, cells in rows.items():
        print("|", " | ".join([name, *cells]), "|")


if __name__ == "__main__":
    main()
