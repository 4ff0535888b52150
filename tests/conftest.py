import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("PYINFER_DATA", ROOT.parent / "shared" / "data"))

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_sessionfinish(session):
    """With PYINFER_NO_SKIPS set, as in CI, a skipped test or module fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("PYINFER_NO_SKIPS") and reporter and (skipped := reporter.stats.get("skipped")):
        for report in skipped:
            reporter.write_line(f"may not be skipped: {report.nodeid} ({report.longrepr[-1]})", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def data():
    """The folder of published cases, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip("the published cases are absent; set PYINFER_DATA")
    return DATA


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run a command in this process, in a fresh working directory."""
    from click.testing import CliRunner

    from pyinfer.cli.main import cli as group

    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(group, [str(a) for a in arguments], catch_exceptions=False)
