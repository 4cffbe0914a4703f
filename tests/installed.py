"""Uses an installed Whorl from outside the checkout."""

import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
CONSUMER = SOURCE / "tests" / "consumer"
BUILD = Path(os.environ["WHORL"]).parent


def call(*command, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def exported(library):
    """Each name, with its size if it is data."""
    symbols = [line.split() for line in call("nm", "-DSP", "--defined-only", library).stdout.splitlines()]
    return {name: None if kind in "TWi" else int(size, 16) for name, kind, _, size in symbols}
