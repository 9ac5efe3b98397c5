"""Running the project's Makefile in a scratch folder, with the environment that runs the tests."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INHERITED = ("MAKE", "MFLAGS", "DATA", "SMOKE", "SCNOISE_")


def make(folder, *arguments):
    ours = {"VENV": sys.prefix, "READY": "", "KB_READY": ""}
    command = [
        "make",
        "-f",
        ROOT / "Makefile",
        *(f"{key}={value}" for key, value in ours.items()),
        *arguments,
    ]
    env = {key: value for key, value in os.environ.items() if not key.startswith(INHERITED)}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
