"""Runs the whorl tool as a user does. WHORL names the program."""

import os
import subprocess

import numpy as np

RANDOM = np.random.default_rng(1)


def whorl(*words, status=0, **options):
    done = subprocess.run([os.environ["WHORL"], *words], capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == status, done.stderr
    if status == 2:
        assert done.stdout == "" and done.stderr.count("whorl: ") == 1
        return done.stderr
    assert done.stderr == ""
    return done.stdout


def run(formula, array, *words):
    np.save("in.npy", array)
    whorl("run", formula, "in.npy", "out.npy", *words)
    return np.load("out.npy")


def sample(*shape):
    return RANDOM.standard_normal(shape) + 1j * RANDOM.standard_normal(shape)


def assert_close(result, exact):
    assert result.shape == exact.shape
    assert np.linalg.norm(result - exact) <= 8 * np.finfo(result.dtype).eps * np.linalg.norm(exact)
