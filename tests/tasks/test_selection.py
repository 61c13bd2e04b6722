"""The genetic search on problems with a known answer, and `select` on tables."""

import numpy as np
import pytest

import backprop as bp
from backprop.jobs import Workers
from backprop.tasks import selection
from backprop.tasks.genetic import Search, evolve

SHORT = {"target": "y", "population": 8, "hidden": 16, "epochs": 40, "jobs": 1}


def lock(genome, trial):
    """Genes 3 and 17 help alone; 8 and 25 only together; 11 by a thousandth."""
    on = set(genome)
    return 1 - 0.2 * (3 in on) - 0.2 * (17 in on) - 0.3 * ({8, 25} <= on) - 0.0003 * (11 in on)


def search(judge=lock, seed=0, jobs=1, **settings):
    return evolve(judge, map(str, range(30)), Search(**settings), seed, Workers(jobs), True)


def table(rows=400):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (6, rows))
    y = x[0] + 2 * x[2] * x[4] + random.normal(0, 0.1, rows)
    return dict(zip("abcdef", x, strict=True)) | {"y": y}


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_the_best_genome(seed):
    result = search(seed=seed)
    assert (result.selected, result.ending) == (["3", "8", "17", "25"], "settled")


def test_the_price_decides_what_is_worth_keeping():
    assert search(price=0.0001).selected == ["3", "8", "11", "17", "25"]


def test_one_lucky_trial_does_not_win():
    def lucky(genome, trial):
        return lock(genome, trial) - 0.02 * (0 in genome) * (1 if trial == 0 else -1)

    assert search(lucky).selected == ["3", "8", "17", "25"]


def test_the_seed_alone_decides_the_search():
    assert search(jobs=3) == search() != search(seed=1)


def test_running_out_of_time_is_said_and_can_be_repeated(caplog):
    cut = search(seconds=1e-9)
    assert cut.ending == "out of time"
    assert "give --generations 1 in place of --seconds" in caplog.text
    assert cut.generations == search(generations=1).generations


def test_select_keeps_columns_that_matter_only_together():
    result = bp.select(table(), price=0.03, **SHORT)
    assert result.selected == ["a", "c", "e"] == list(result.model.codec.groups())
    assert list(result.everything.codec.groups()) == list("abcdef")
    assert result.score < 0.4 * result.model.facts["test"]["baseline"]
    assert result.model.facts["test"]["rows"] == pytest.approx(80, abs=2)


def test_the_search_never_sees_the_rows_that_score_it(monkeypatch):
    judges, scored = [], []
    monkeypatch.setattr(selection, "evolve", lambda j, *rest: judges.append(j) or evolve(j, *rest))
    monkeypatch.setattr(selection, "_tested", lambda fitting, _: scored.append(fitting.problem))
    data = table()
    bp.select(data, generations=2, **SHORT)
    seen = scored[0].codec.decode(judges[0].t)
    assert len(seen) + len(scored[0].test) == 400
    for problem in scored:
        assert np.array_equal(problem.test.truth, scored[0].test.truth)
        assert np.abs(problem.test.truth - seen).min() > 1e-6


def test_a_category_is_one_gene():
    data = table(200)
    data["kind"] = np.array(["red", "green", "blue"])[np.arange(200) % 3]
    data["y"] = np.where(data["kind"] == "green", "yes", "no")
    result = bp.select(data, **SHORT)
    assert "kind" in result.selected
    assert (result.measure, result.score) == ("accuracy", 1)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (table(30), {}, "needs 40"),
        (table(), {"use": "a"}, "no choice"),
        (table(), {"test": 0}, "--test must be over 0"),
        (table(), {"population": 2}, "population must be"),
        (table(), {"folds": 5}, "would ignore --folds"),
        (
            table(),
            {"rule": "momentum", "eta": 1e6, "activation": "relu", "epochs": 2},
            "smaller --eta",
        ),
    ],
)
def test_what_cannot_be_searched_is_refused(data, options, message):
    with pytest.raises(bp.BackpropError, match=message):
        bp.select(data, **SHORT | options)
