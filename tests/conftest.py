from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

import overtone
from overtone.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def meat():
    return overtone.example()


@pytest.fixture(scope="session")
def tecator(meat):
    """The 172 calibration rows and the test rows, with fat as the target.

    Tests that "match R" hold figures from R 4.2.2 (pls 2.8.1, prospectr 0.2.8, mdatools 0.14.2
    and lm) for these rows: centred, not scaled, duplicates kept, and each row its own fold.
    """
    fat = meat.table["fat"].to_numpy()
    X, X_test = meat.values[:172], meat.values[172:]
    return SimpleNamespace(X=X, y=fat[:172], X_test=X_test, y_test=fat[172:], axis=meat.axis)


@pytest.fixture
def command(capsys, caplog, tmp_path, monkeypatch):
    """Runs `overtone` in a folder of its own."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        caplog.clear()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=caplog.text + err)

    return run
