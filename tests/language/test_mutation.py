"""Damaged files give a result or a located error, and nothing else."""

import re
from collections import Counter
from random import Random

import pytest

from sure_core import SureError, analyse, load, parse, run
from tests.random_systems import random_text

TOKEN = re.compile(r"[\w.]+|[<>=]=|\S")
STRANGERS = ["0", "-", "1.5", "1e30", "99999999999", "sqrt", "/", "=", "{", "}", "/*", "\0", "é", "tau"]


def mutated(tokens, random):
    tokens = list(tokens)
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        at, other = random.randrange(len(tokens) - 1), random.randrange(len(tokens))
        # Tokens of one kind swap without breaking the grammar, so they reach the later checks.
        alike = [
            t for t in tokens if (t.isdigit(), t.isalpha()) == (tokens[at].isdigit(), tokens[at].isalpha())
        ]
        match random.choice(["drop", "repeat", "swap", "swap far", "stranger", "alike", "alike", "alike"]):
            case "drop":
                del tokens[at]
            case "repeat":
                tokens.insert(at, tokens[at])
            case "swap":
                tokens[at], tokens[at + 1] = tokens[at + 1], tokens[at]
            case "swap far":
                tokens[at], tokens[other] = tokens[other], tokens[at]
            case "stranger":
                tokens[at] = random.choice(STRANGERS)
            case "alike":
                tokens[at] = random.choice(alike)
    return " ".join(tokens).replace(";", ";\n")


def outcome(text):
    stage = "parse"
    try:
        system = parse(text)
        assert parse(str(system)) == system, text
        stage = "engine"
        analyse(system).table()
        analyse(system, system.tau).table()
        run(system)
    except SureError as error:
        assert error.position and error.repair, f"{error}\n{text}"
        assert str(error).startswith(f"<text>:{error.position.line}:{error.position.column}: ")
        return stage
    return "result"


@pytest.mark.parametrize("name", ["axpy", "matmul", "edit_distance", "random"])
def test_mutants_give_results_or_located_errors(name):
    random = Random(name)
    text = random_text(random, ranks=[2], longest=4) if name == "random" else str(load(name))
    outcomes = Counter(outcome(mutated(TOKEN.findall(text), random)) for _ in range(200))
    assert set(outcomes) == {"parse", "engine", "result"}
