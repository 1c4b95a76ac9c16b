import pytest

from benchmarks.causal.suite import generate


@pytest.fixture(scope="session")
def suite():
    return list(generate("a seed for tests", 200, split="hidden"))
