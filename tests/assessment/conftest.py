import numpy as np
import pytest

from answers import answers, population


@pytest.fixture(scope="session")
def known():
    return answers(np.linspace(-1.2, 1.2, 60))


@pytest.fixture(scope="session")
def items(known):
    return population(known)


@pytest.fixture(scope="session")
def few(known):
    """Too short for trials, so every round is a draw and nothing takes long."""
    return population(known.iloc[::5])


@pytest.fixture
def pair():
    return answers([0.0, 0.6], seed=1, prefix="new")
