"""Prints the lowest versions that pyproject.toml allows, as constraints for pip. Torch aside."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
for requirement in project["dependencies"]:
    name, _, version = requirement.partition(",")[0].partition(">=")
    if name != "torch":
        print(f"{name}=={version}")
