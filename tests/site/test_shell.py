"""Which cells run for which, and what they then see. No browser is needed."""

import random
import subprocess
import sys

import pytest

from book._live.shell import Shell


class Page:
    def __init__(self, *codes):
        self.codes, self.originals, self.shell = list(codes), codes, Shell()

    def run(self, cell):
        """The text that a cell gives. ``ran`` then has the cells that were run for it."""
        self.shell.read(self.codes, self.originals)
        self.ran = self.shell.plan([cell])
        for each in self.ran:
            self.outputs = []
            if not self.shell.run(each, self.outputs.append):
                return "\n".join(self.outputs[-1]["traceback"])
        return "".join(output.get("text") or output["data"]["text/plain"] for output in self.outputs)


def test_a_cell_runs_only_what_it_needs_and_only_until_that_changes():
    page = Page("a = 1", "1 / 0", "b = a + 1", "for c in [5]:\n    d = c", "c = 2\nb * c")
    assert (page.run(4), page.ran) == ("4", [0, 2, 4])
    assert (page.run(4), page.ran) == ("4", [4])
    page.codes[0] = "a = 10"
    assert (page.run(4), page.ran) == ("22", [0, 2, 4])


TANGLED = [
    "import random\nn, items, rng = 1, [], random.Random(0)\ndef scaled(x):\n    return n * x",
    "print(scaled(3), items)",
    "items.append(rng.random())\nprint(items)",
    "n = 5\nprint(scaled(3))",
    "if n > 9:\n    items = None\nprint(items, rng.random())",
    "items[0] += 1\nn += 1\nprint(items, scaled(1))",
    "from math import *\ndel n",
    "print(floor(items[0]), 'n' in globals())",
]


@pytest.mark.parametrize("seed", range(5))
def test_cells_run_in_any_order_print_what_a_script_of_them_prints(seed):
    script = "\nprint(end='|')\n".join(TANGLED)
    expected = subprocess.check_output([sys.executable, "-c", script], text=True).split("|")
    page = Page(*TANGLED)
    for cell in random.Random(seed).choices(range(len(TANGLED)), k=40):
        assert page.run(cell) == expected[cell]


def test_a_name_goes_with_the_line_that_bound_it():
    page = Page("a = 1", "a")
    assert page.run(1) == "1"
    page.codes[0] = "b = 1"
    assert "NameError" in page.run(1)


def test_a_cell_that_no_longer_parses_is_the_fault_that_shows():
    page = Page("a = 1", "a")
    page.codes[0] = "\na = ("
    assert "SyntaxError" in page.run(1)
    assert page.outputs[-1]["line"] == 2


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("", ""),
        ("'τ' ;  # quiet", ""),
        ("7  # not quiet;", "7"),
        ("(7\n% 4)", "3"),
        ("print(1, end='')\ndisplay(2, 3)\n4", "1234"),
        ("{3, 1, 2}, int", "({1, 2, 3}, int)"),
    ],
)
def test_a_cell_shows_what_jupyter_would(code, shown):
    assert Page(code).run(0) == shown


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f():\n    1 / 0\nf()", 'last):\n  File "<cell 1>", line 3, in <module>\n    f()'),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("!ls", "UsageError: the page has no ! command"),
        ("%%sure\nN = 1;", "after %load_ext sure_core"),
        ("for n in range(10**5):\n    print(n)", "1999\nThe rest of this cell's output is left out"),
    ],
)
def test_a_fault_is_explained(code, message):
    assert message in Page(code).run(0)
