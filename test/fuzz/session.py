"""Runs the driver in a single-user server.  Arguments: seconds, where findings go, [one input]."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from harness.installation import staged_installation
from harness.postgres import Postgres, running_postgres
from harness.process import exit_with, give_to_server_user, unprivileged

HERE = Path(__file__).parent
FUZZER_OPTIONS = ["-max_len=4096", "-timeout=20", "-rss_limit_mb=2048", "-print_final_stats=1"]
DECLARE_DRIVER = "CREATE FUNCTION fuzz(text[]) RETURNS void LANGUAGE c AS 'lww_sink', 'lww_fuzz'"

# libFuzzer has a line for each input that it keeps, which is too many to read.
CHATTER = re.compile(r"^#\d+\s+(NEW|REDUCE)|^\s*NEW_FUNC|^\".*\" # Uses|^######")


def write_corpus(server: Postgres, corpus: Path) -> None:
    with server.connect() as database:
        database.execute("CREATE EXTENSION lww_sink")
        database.execute((HERE / "sinks.sql").read_text())
        database.execute(DECLARE_DRIVER)
        for number, (seed,) in enumerate(database.rows("SELECT input FROM seeds")):
            (corpus / f"seed{number}").write_bytes(seed)


def run_driver(server: Postgres, options: list[str]) -> bool:
    """libFuzzer ends the process, so it gets one to itself.  Returns whether it ran to the end."""
    command: list[str | Path] = [server.bindir / "postgres", "--single", "-D", "data"]
    command += ["-c", "log_checkpoints=off", "-c", "log_min_messages=error", "postgres"]
    has_run = False  # after an error in the query, the server too exits with 0
    with subprocess.Popen(
        unprivileged(command),
        cwd=server.directory,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    ) as backend:
        assert backend.stdin is not None
        assert backend.stderr is not None
        try:
            with backend.stdin:
                backend.stdin.write(f"SELECT fuzz('{{{','.join(options)}}}')\n")
            for line in backend.stderr:
                has_run |= line.startswith("stat::")
                if not CHATTER.search(line):
                    print(line, end="")
            return backend.wait() == 0 and has_run
        finally:
            backend.kill()


def main() -> int:
    seconds, kept, *given = sys.argv[1:]
    with staged_installation() as bindir, running_postgres(bindir, {}) as server:
        corpus, findings = server.directory / "corpus", server.directory / "findings"
        corpus.mkdir()
        findings.mkdir()
        write_corpus(server, corpus)
        shutil.copy(HERE / "words.dict", server.directory)
        for path in given:
            shutil.copy(path, corpus / "given")
        server.stop()
        give_to_server_user(server.directory)

        # The server works in its data directory.
        options = [f"-max_total_time={seconds}", "-dict=../words.dict"]
        options += ["-artifact_prefix=../findings/", "../corpus/given" if given else "../corpus"]
        passed = run_driver(server, FUZZER_OPTIONS + options)
        for finding in findings.iterdir():
            Path(kept).mkdir(exist_ok=True)
            print(f"To run it again: make fuzz INPUT={shutil.copy(finding, kept)}")
    return 0 if passed else 1


if __name__ == "__main__":
    exit_with(main)
