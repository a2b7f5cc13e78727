"""Runs the examples of the README and the manual, as docs/development.md describes."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT, call

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def run_session(text: str, folder: Path) -> None:
    path = os.pathsep.join(
        [str(BUILD / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    for command, expected in COMMAND.findall(text):
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=folder,
            env=os.environ | {"PATH": path, "PREFIX": str(BUILD)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        pattern = ".*".join(map(re.escape, expected.split("...")))
        assert re.fullmatch(pattern, done.stdout, re.DOTALL), f"$ {command}\n{done.stdout}"
        assert done.returncode == ("error: " in expected), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path):
    text = page.read_text()
    for link in re.findall(r"\]\((?!\w+:)([\w./-]+\.\w+|LICENSE)[)#]", text):
        assert (page.parent / link).exists(), link

    (tmp_path / "build").symlink_to(BUILD)
    for name in ("bench", "examples", "include", "lib"):
        (tmp_path / name).symlink_to(ROOT / name)
    for language, file, contents in BLOCK.findall(text):
        if file:
            (tmp_path / file).write_text(contents)
        if language == "mlir" and "func.func" in contents:
            call(BUILD / "bin/lanewise-opt", input=contents)
        elif language == "console":
            run_session(contents, tmp_path)
