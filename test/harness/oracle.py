"""Calls a function of test/oracle in the venv that provide.sh makes for it."""

import hashlib
import json
from typing import Any

from harness.installation import CHECKOUT
from harness.jars import CACHE
from harness.process import run, scratch_directory

_TESTS = CHECKOUT / "test"


def ask_oracle(function: str, *arguments: object) -> Any:
    """The function is "module.name".  Its arguments and its result travel as JSON."""
    pins = hashlib.sha256((_TESTS / "oracle" / "requirements.txt").read_bytes()).hexdigest()
    python = CACHE / f"oracle-{pins[:12]}" / "bin" / "python"
    with scratch_directory("oracle") as directory:
        answer = directory / "answer.json"
        run([python, "-m", "oracle", function, json.dumps(arguments), answer], cwd=_TESTS)
        return json.loads(answer.read_text())
