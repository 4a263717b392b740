"""Prints one table of every measurement."""

import argparse
from importlib import import_module

SECTIONS = ["engine", "shapes", "command", "search", "transforms", "systolic", "tile", "site"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of: {', '.join(SECTIONS)}")
    sections = parser.parse_args().sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    print("| Case | Measured | Target or baseline |\n|---|---|---|")
    for section in sections:
        print(f"| **{section}** | | |", flush=True)
        for row in import_module(f"benchmarks.{section}").rows():
            print("|", " | ".join(map(str, row)), "|", flush=True)


main()
