"""Child processes that end when we do, and the directories and ports they use."""

import os
import pwd
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from harness.polling import eventually

Command = Sequence[str | Path]

SERVER_USER = "nobody"  # PostgreSQL refuses to run as root
START_SECONDS = 120
STOP_SECONDS = 60
CLEAN_UP_SECONDS = 5


class HarnessError(Exception):
    """A server or tool did not do what was asked; the message has its output."""


def exit_with(main: Callable[[], int]) -> NoReturn:
    """Run a program.  SIGTERM and SIGHUP act like Ctrl-C, so every `with` block cleans up."""
    interrupted_at: float | None = None

    def interrupt(_number: int, _frame: object) -> None:
        # make passes on a signal that we have had already; that must not cut the clean-up short.
        nonlocal interrupted_at
        if interrupted_at is None or time.monotonic() > interrupted_at + CLEAN_UP_SECONDS:
            interrupted_at = time.monotonic()
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, interrupt)
    try:
        sys.exit(main())
    except HarnessError as error:
        sys.exit(str(error))
    except (KeyboardInterrupt, Exception):
        # The Kafka client can turn an interruption into another exception.
        if interrupted_at is None:
            raise
        sys.exit("Interrupted.")


def run(command: Command, cwd: Path | None = None) -> str:
    """Run a command to its end and return its output, which is shown only on failure."""
    done = subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    if done.returncode != 0:
        raise HarnessError(f"{' '.join(map(str, command))} failed:\n{done.stdout}")
    return done.stdout


def processes() -> dict[int, int]:
    """The parent of each process that has not exited."""
    parents = {}
    for name in filter(str.isdigit, (it.name for it in Path("/proc").iterdir())):
        with suppress(OSError):
            state, parent, *_ = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()
            if state != b"Z":
                parents[int(name)] = int(parent)
    return parents


def unprivileged(command: Command) -> Command:
    if os.geteuid() != 0:
        return command
    user = pwd.getpwnam(SERVER_USER)
    identity = [f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
    return ["setpriv", *identity, *command]


def give_to_server_user(path: Path) -> None:
    if os.geteuid() == 0:
        run(["chown", "--recursive", f"{SERVER_USER}:", path])


@contextmanager
def scratch_directory(purpose: str) -> Iterator[Path]:
    """A private directory, in a place that the unprivileged user can reach."""
    parent = Path(tempfile.gettempdir())
    if not all(step.stat().st_mode & stat.S_IXOTH for step in (parent, *parent.parents)):
        parent = Path("/tmp")
    with tempfile.TemporaryDirectory(prefix=f"lww-{purpose}-", dir=parent) as name:
        yield Path(name)


@contextmanager
def reserved_port() -> Iterator[int]:
    """A loopback port that refuses connections until a server of ours listens on it.

    It stays bound, so that no other run is given it, even while its server is stopped.
    """
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


class Daemon:
    """A server process that logs to a file.

    It has its own session, so Ctrl-C in psql does not reach it.  If we are killed
    before we can stop it, the kernel sends it `orphan_signal`.
    """

    def __init__(
        self,
        command: Command,
        log: Path,
        orphan_signal: signal.Signals,
        keep_user: bool = True,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._log = log
        command = ["setpriv", f"--pdeathsig={orphan_signal.name}", *command]
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                command if keep_user else unprivileged(command),
                cwd=log.parent,
                env={**os.environ, **(environment or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.pid = self._process.pid

    def is_running(self) -> bool:
        return self._process.poll() is None

    def check_running(self) -> None:
        if not self.is_running():
            tail = self.log()[-4000:]
            raise HarnessError(f"the server exited; {self._log} ends:\n{tail}")

    def wait_until(self, is_ready: Callable[[], object]) -> None:
        def probe() -> object:
            self.check_running()
            return is_ready()

        eventually(probe, timeout=START_SECONDS, interval=0.1)

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def wait(self) -> int:
        return self._process.wait(STOP_SECONDS)

    def stop(self, how: signal.Signals) -> int:
        self._process.send_signal(how)
        return self.wait()
