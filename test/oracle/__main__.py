"""Calls module.function with a JSON array of arguments, and writes its result to a file."""

import importlib
import json
import sys
from pathlib import Path

if __name__ == "__main__":
    path, arguments, answer = sys.argv[1:]
    module, name = path.split(".")
    function = getattr(importlib.import_module(f"oracle.{module}"), name)
    Path(answer).write_text(json.dumps(function(*json.loads(arguments)), default=bytes.hex))
