"""Runs the suite, with its own arguments, under AddressSanitizer and UBSan."""

import sys

from harness.process import exit_with
from harness.sanitizers import sanitized_build


def main() -> int:
    with sanitized_build() as build:
        return build.run_module("suite", sys.argv[1:])


if __name__ == "__main__":
    exit_with(main)
