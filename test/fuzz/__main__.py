"""Builds the library with libFuzzer and the driver in it, and hands over to fuzz.session."""

import argparse
from pathlib import Path

from harness.process import exit_with
from harness.sanitizers import runtime_library, sanitized_build

HERE = Path(__file__).resolve().parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--input", type=Path, help="run just this file, such as a finding")
    options = parser.parse_args()
    if options.seconds < 1:
        parser.error("the duration must be at least a second")

    arguments = [str(options.seconds), str(HERE / "findings")]
    if options.input:
        arguments.append(str(options.input.resolve()))

    fuzzer = runtime_library("fuzzer_no_main", ".a")
    with sanitized_build(
        sources=[HERE / "driver.c"],
        compile_flags=["-fsanitize=fuzzer-no-link"],
        link_flags=[f"-Wl,--whole-archive,{fuzzer},--no-whole-archive"],
    ) as build:
        return build.run_module("fuzz.session", arguments)


if __name__ == "__main__":
    exit_with(main)
