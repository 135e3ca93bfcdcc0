"""Runs shell scripts as a reader would, without paying for an interpreter at every command."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from command import run_automl

_QUOTED = re.compile(r"""'[^']*'|"[^"$`\\]*"|(?:^|(?<=\s))#.*""", re.MULTILINE)
_PLAIN = re.compile(r"(\s*automl( [\w ./:=,+-]*)?(\n|$))*\s*")


def run_script(script):
    """What it prints. If it holds only plain `automl` commands they run here, or else in bash."""
    script = script.replace("\\\n", " ")
    if _PLAIN.fullmatch(_QUOTED.sub("", script)):
        return "".join(run_automl(*words[1:]).stdout for words in _commands(script))
    if sys.platform == "win32" or not shutil.which("bash"):
        pytest.skip("this script needs a POSIX shell")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def _commands(script):
    pending = ""
    for line in script.splitlines(keepends=True):
        try:
            words, pending = shlex.split(pending + line, comments=True), ""
        except ValueError:  # a quotation goes on in the next line
            pending += line
            continue
        if words:
            yield words
