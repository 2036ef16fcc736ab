import signal

import pytest
from hypothesis import settings

import reference
import skillinfer
import spies

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def ctrl_c():
    """A shell's background job ignores SIGINT, and the processes that it starts would too."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def frame():
    return reference.table()


@pytest.fixture
def pop(frame):
    return skillinfer.Population.from_dataframe(frame)


@pytest.fixture
def holey():
    return skillinfer.Population.from_dataframe(reference.table(120, 12, holes=0.25))


@pytest.fixture(scope="session")
def onet():
    return skillinfer.datasets.onet()


@pytest.fixture
def calls(monkeypatch):
    return spies.Calls(monkeypatch)
