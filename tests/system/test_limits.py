"""A file far past its limit is refused by name, under a cap on memory and time."""

import pytest
from harness import CAPPED, run

REQUEST = ["--scheme", "sha1", "--seed", "00" * 32, "--response", "00" * 20, "--max-distance", 1]


@pytest.fixture
def huge(tmp_path):
    """Eight sparse gigabytes."""
    path = tmp_path / "huge"
    with path.open("wb") as file:
        file.truncate(8 << 30)
    return path


def assert_refused(path, *command):
    said = run(*command, prefix=CAPPED, status=2, timeout=30).stderr
    assert path.name in said
    assert "limit" in said


@pytest.mark.parametrize(
    "command",
    [
        ["rbcd", "--check", "--config"],
        ["rbc-worker", "--config"],
        ["rbc", "status", "--config"],
        ["rbc", "search", *REQUEST, "--flip-probabilities"],
        ["rbc", "plan"],
        ["rbc", "plan", "--scheme", "sha1", "--deadline", "2s", "--profile"],
    ],
    ids=lambda command: f"{command[0]} {command[-1]}",
)
def test_settings_probabilities_scenarios_and_profiles(huge, command):
    assert_refused(huge, *command, huge)


def test_a_readout(huge, live_pool):
    assert_refused(huge, "rbc", "enroll", "huge", huge, "--config", live_pool.client_config)


def test_a_trace(huge):
    scenario = huge.with_name("scenario.yaml")
    scenario.write_text("deadline: 2s\npool: {workers: [{profile: a100}]}\nworkload: {trace: huge}")
    assert_refused(huge, "rbc", "plan", scenario)
