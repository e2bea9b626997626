"""Starting programs, and measuring them."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARIES = Path(os.environ["BENCH_BINARIES"]).absolute()
PEERS = Path(os.environ["BENCH_PEERS"])
OURS, REFERENCE, REFERENCE_PYTHON = BINARIES / "the-loop", PEERS / "venv/bin/the-loop", PEERS / "venv/bin/python"
PATIENCE = 600

Command = Sequence[str | Path]
Variables = Mapping[str, str]


class Process:
    def __init__(self, command: Command, variables: Variables, folder: Path, **streams: Any) -> None:
        self.name = Path(command[0]).name
        with tempfile.NamedTemporaryFile(dir=folder, suffix=".log", delete=False) as log:
            self.log = Path(log.name)
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **streams}
            self.child = subprocess.Popen(command, env=variables, cwd=folder, text=True, **streams)

    def cpu(self) -> float:
        """Seconds so far, with those of the children that it has waited for."""
        own = time.clock_gettime(~self.child.pid << 3 | 2)  # What clock_getcpuclockid(3) gives.
        children = Path(f"/proc/{self.child.pid}/stat").read_text().rpartition(")")[2].split()[13:15]
        return own + sum(map(int, children)) / os.sysconf("SC_CLK_TCK")

    def peak_memory(self) -> int:
        return int(Path(f"/proc/{self.child.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024

    def wait_until(self, what: str, is_so: Callable[[], object], pause: float = 0.005) -> None:
        deadline = time.monotonic() + PATIENCE
        while not is_so():
            if self.child.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.name} never got as far as {what}:\n{self.log.read_text()[-3000:]}")
            time.sleep(pause)

    def wait_until_idle(self) -> None:
        def is_idle() -> bool:
            before = self.cpu()
            time.sleep(0.3)
            return self.cpu() - before < 0.003

        self.wait_until("having nothing to do", is_idle, pause=0)

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()


@dataclass
class Ran:
    seconds: float
    cpu: float
    output: str
    errors: str


class Stage:
    """A row's folder and programs, which end with it. A program gets none of the caller's variables but PATH."""

    def __init__(self, ending: ExitStack) -> None:
        self.ending = ending
        # Beside the peers, because /tmp may be in memory.
        self.root = Path(ending.enter_context(tempfile.TemporaryDirectory(dir=PEERS.parent)))
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.root),
            "GIT_CEILING_DIRECTORIES": str(PEERS.parent),
        }

    def folder(self, files: Mapping[str, str]) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.root))
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return folder

    def start(self, command: Command, variables: Variables, folder: Path | None = None, **streams: Any) -> Process:
        process = Process(command, {**self.variables, **variables}, folder or self.root, **streams)
        self.ending.callback(process.kill)
        return process

    def run(self, command: Command, folder: Path | None = None, given: str = "", status: int = 0) -> Ran:
        with tempfile.TemporaryFile("w+") as stdin, tempfile.TemporaryFile("w+") as stdout:
            stdin.write(given)
            stdin.seek(0)
            start = time.perf_counter()
            process = Process(command, self.variables, folder or self.root, stdin=stdin, stdout=stdout)
            _, ended, usage = os.wait4(process.child.pid, 0)
            seconds, process.child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(ended)
            stdout.seek(0)
            ran = Ran(seconds, usage.ru_utime + usage.ru_stime, stdout.read(), process.log.read_text())
        if process.child.returncode != status:
            raise RuntimeError(
                f"{command} exited with {process.child.returncode}:\n{(ran.output + ran.errors)[-3000:]}"
            )
        return ran
