"""The manual's examples, so that tests run just what it prints."""

import re

from harness.installation import CHECKOUT


def example(page: str, heading: str, language: str) -> str:
    """The first block of code in that language after the heading."""
    text = (CHECKOUT / "docs" / page).read_text()
    _, section = text.split(f"# {heading}\n")
    block: str = re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)[0]
    return block
