"""`simulate --series`: the model fits what it made, and the runs move."""

import pytest

import pyinfer
from pyinfer.runtime.errors import InputError, LimitError

MODEL = {"In": "In", "A": "In & !C", "B": "A", "C": "B | D", "D": "!D & A | C & !In", "Time": "C ^ A"}


def values(text):
    return [line.split("\t")[3:] for line in text.splitlines()[1:]]


@pytest.mark.parametrize("steps", ["any", "sync", "async"])
@pytest.mark.parametrize("measure", [None, "A,C,Time"])
def test_the_model_fits_its_own_series(tmp_path, steps, measure):
    made = pyinfer.simulate(MODEL, tmp_path / "s.tsv", series=8, times=4, steps=steps, measure=measure)
    found = pyinfer.score(MODEL, tmp_path / "s.tsv", steps=steps)
    assert found.fits and found.kinds == ["series"] and len(found.rows) == made.rows == 32
    rows = values(made.text)
    assert sum(rows[i] != rows[i + 1] for i in range(31) if i % 4 < 3) >= 12


def test_noise_flips_values_of_the_same_runs():
    clean, noisy = (pyinfer.simulate(MODEL, series=30, noise=noise, seed=3) for noise in (0, 0.1))
    flipped = sum(a != b for rows in zip(values(clean.text), values(noisy.text)) for a, b in zip(*rows))
    assert flipped == noisy.changed and 70 < flipped < 150 and not clean.changed


def test_only_the_given_perturbations_are_used():
    text = pyinfer.simulate(MODEL, series=20, perturb="B KO").text
    assert {line.split("\t")[1] for line in text.splitlines()[1:]} == {"", "B=0"}


@pytest.mark.parametrize(
    "options",
    [{"series": 0}, {"series": 1, "times": 1}, {"times": 3}, {"series": 1, "rows": 2}, {"series": 1, "steps": "x"}],
)
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(InputError):
        pyinfer.simulate(MODEL, **options)


def test_a_table_too_large_to_read_is_not_made():
    with pytest.raises(LimitError):
        pyinfer.simulate(MODEL, series=1, times=20_000)
