import pytest

from benchmarks.causal.suite import generate


@pytest.fixture(scope="session")
def suite():
    return list(generate("a seed for tests", 200, split="hidden"))


@pytest.fixture(scope="session")
def failures(suite):
    return [trace for trace in suite if trace.failed]
