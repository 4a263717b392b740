"""The command as a whole process: pipes, signals, terminals and a cap on its memory."""

import io
import json
import resource
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from sure_core.cli import Progress

SURE = [sys.executable, "-m", "sure_core"]
RUNNING_SUM = """N = 1000000;
system ((i) | 0 <= i < N) { s(i) = s(i-1) + i; }
input ((i) | i = -1) : s(i) = 0;
output S[1] ((i) | i = N-1) : S[0] = s(i);
"""


def capped(*arguments):
    """Run with 1 GB of memory. The cap on CPU time only turns a hang into a failure."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        if sys.platform == "linux":  # macOS does not enforce this one
            resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    return subprocess.run([*SURE, *map(str, arguments)], capture_output=True, text=True, preexec_fn=cap)


def test_the_installed_command_knows_its_version():
    done = subprocess.run(
        [Path(sys.executable).with_name("sure"), "--version"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout[:7]) == (0, "sure 0.")


def test_a_running_sum_of_a_million(tmp_path):
    (path := tmp_path / "sum.sure").write_text(RUNNING_SUM)
    result = json.loads(capped(path, "--json").stdout)
    assert (result["outputs"], result["latency"], result["peak_live"]) == (
        {"S": [sum(range(10**6))]},
        10**6,
        2,
    )


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("1000000", "100000001", "asks for 100,000,001 values; the limit is 100,000,000"),
        ("S[1] ", "S[N*N] ", "asks for 1,000,000,000,000 elements in S[N*N]"),
        ("system ((i)", "system ((i,j,k,l,m,n,o)", "this system has rank 7; the limit is 6"),
        ("+ i", "+" + "(" * 201 + "i" + ")" * 201, "nests 201 deep; the limit is 200"),
        ("+ i", "+" + "(" * 10**6, "nests 1,000,000 deep; the limit is 200"),
        ("+ i", "+ i" * 10**6, "nests at least 2,001 deep; the limit is 200"),
        ("+ i", "+ " + "9" * 10**6, "this number is too large"),
        ("+ i", "+ 1e999999999", "this number is too large"),
    ],
    ids=["values", "tensor", "rank", "nesting", "deep nesting", "long sum", "digits", "exponent"],
)
def test_each_limit_is_refused_before_allocating(tmp_path, old, new, words):
    (path := tmp_path / "large.sure").write_text(RUNNING_SUM.replace(old, new))
    done = capped(path, "--random", 0)
    assert done.returncode == 2
    assert done.stderr.startswith(f"{path}:")
    assert words in done.stderr


def test_a_file_over_the_limit_is_not_read(tmp_path):
    with (path := tmp_path / "huge.sure").open("wb") as stream:
        stream.truncate(2 * 10**9)
    done = capped(path)
    assert done.returncode == 2
    assert done.stderr.startswith(f"{path}:1:1: this file has 2,000,000,000 bytes; the limit is 64 MB")


def test_nesting_up_to_the_limit_works(tmp_path):
    body = "s(i-1) + " + "abs(" * 199 + "i" + ")" * 199
    (path := tmp_path / "deep.sure").write_text(RUNNING_SUM.replace("s(i-1) + i", body))
    done = capped(path, "-D", "N=4", "--evict", "--emit-sure", tmp_path / "again.sure")
    assert "S[0] = 6\n" in done.stdout


@pytest.mark.parametrize(
    ("stop", "code", "error"),
    [
        (lambda process: process.stdout.close(), 141, b""),
        (lambda process: process.send_signal(signal.SIGINT), 130, b"sure: interrupted\n"),
    ],
    ids=["closed pipe", "Ctrl-C"],
)
def test_it_stops_cleanly(stop, code, error):
    with subprocess.Popen(
        [*SURE, "axpy", "-D", "N=50000"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        process.stdout.readline()  # the rest overfills the pipe, so the command is still at work
        stop(process)
        assert (process.wait(20), process.stderr.read()) == (code, error)


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.drawn = threading.Event()

    def isatty(self):
        return True

    def flush(self):
        self.drawn.set()


def test_progress_shows_on_a_terminal_after_a_delay_and_then_clears():
    with Progress(slow := Terminal(), delay=0):
        assert slow.drawn.wait(20)
    assert slow.getvalue().startswith("\r\x1b[Ksure: reading the system (")
    assert slow.getvalue().endswith("\r\x1b[K")
    with Progress(quick := Terminal(), delay=60), Progress(pipe := io.StringIO(), delay=0):
        pass
    assert quick.getvalue() == pipe.getvalue() == ""
