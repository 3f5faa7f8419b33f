"""make demo and make bench, run as a user runs them."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from harness import orders
from harness.installation import CHECKOUT
from harness.model import Change
from harness.polling import eventually_equals
from harness.process import scratch_directory
from harness.release import is_in_history, staged_release

COMMAND_SECONDS = 180


def processes_working_in(directory):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if link.readlink().is_relative_to(directory):
                found.append(link.parent.name)
    return found


@contextmanager
def making(*arguments):
    """Runs make, and checks afterwards that it left no process and no file behind."""
    with scratch_directory("command") as temporary:
        temporary.chmod(0o755)
        with subprocess.Popen(
            ["make", "--no-print-directory", f"--directory={CHECKOUT}", *arguments],
            env=os.environ | {"TMPDIR": str(temporary)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGTERM)
        eventually_equals(lambda: processes_working_in(temporary), [])
        assert list(temporary.iterdir()) == []


def make(*arguments, typed=""):
    with making(*arguments) as process:
        output, _ = process.communicate(typed, COMMAND_SECONDS)
    assert process.returncode == 0, output
    return output


def test_the_demo_shows_arrival_order_wrong_and_leaves_a_prompt_on_the_right_table():
    query = "SELECT 'live: ' || string_agg(id || ' ' || status, ', ' ORDER BY id) FROM orders;"

    output = make("demo", "PSQL=1", typed=query)

    assert "Wrong rows: 4 by arrival order, 0 with lww_sink." in output
    assert "live: 1 paid, 2 shipped, 3 placed, 4 shipped" in output


def test_the_demo_reads_the_users_own_topic_with_the_paths_given(topic):
    orders.send(topic, [Change(1, 3, "shipped"), Change(2, 2, "lost"), Change(1, 1, "placed")])

    output = make(
        "demo",
        *(f"BROKER={topic.bootstrap_servers}", f"TOPIC={topic.name}"),
        *("KEY_PATH=value.id", "VERSION_PATH=value.version", "DELETED_WHEN=value.status = 'lost'"),
    )

    assert re.findall(r'"status": "(\w+)"', output) == ["shipped"]
    assert "private Apache Kafka" not in output


def test_the_demo_needs_only_a_broker_and_a_topic(topic):
    orders.send(topic, [Change(1, 1, "placed"), Change(2, 1, "paid")])

    output = make("demo", f"BROKER={topic.bootstrap_servers}", f"TOPIC={topic.name}")

    assert sorted(re.findall(r'"status": "(\w+)"', output)) == ["paid", "placed"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_an_interrupted_demo_stops_all_that_it_started(how):
    with making("demo") as process:
        assert any("Writing the topic" in line for line in process.stdout)
        os.killpg(process.pid, how)
        output, _ = process.communicate(timeout=COMMAND_SECONDS)

    assert "Interrupted." in output


def test_the_benchmark_checks_its_tables_and_prints_a_ratio_for_each_workload():
    sections = ("ONLY=inserts,churn", "PEERS=copy,lww-1")
    output = make("bench", "RECORDS=100000", "REPEATS=1", *sections)

    assert len(re.findall(r"\| lww_sink, 1 worker +\| \d+", output)) == 2
    assert re.search(r"inserts, 1 worker, times COPY +\| at least 1 +\| \d+\.\d\d", output)
    assert "Every table matched the model" in output


@pytest.mark.skipif(not is_in_history("0.1"), reason="the history lacks release 0.1")
def test_the_benchmark_measures_release_0_1_beside_the_checkout():
    with staged_release("0.1", optimized=True):  # its first build must not count against a deadline
        pass
    output = make("bench", "RECORDS=100000", "REPEATS=1", "ONLY=churn", "PEERS=lww-1,v0.1-1")

    assert re.search(r"\| release 0.1, 1 worker +\| \d+", output)
    assert re.search(r"churn, 1 worker, times release 0.1 +\| at least 1 +\| \d+\.\d\d", output)
