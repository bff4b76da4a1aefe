import pytest
from harness import Pool


@pytest.fixture
def pool(tmp_path):
    """A pool of this test's own, with nothing started."""
    with Pool(tmp_path / "pool") as made:
        yield made
        for process in made.processes:  # pytest shows this only if the test fails.
            print(f"--- {process.log_path.name}\n{process.log()[-3000:]}")


@pytest.fixture(scope="session")
def live_pool(tmp_path_factory):
    """A daemon with the workers "a" and "b", shared by tests that leave it as they found it."""
    with Pool(tmp_path_factory.mktemp("live") / "pool") as made:
        made.start()
        made.add_worker("a")
        made.add_worker("b")
        yield made
