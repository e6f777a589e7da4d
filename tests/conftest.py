import os

import pytest

# A developer's own rule files must not change what the tests see.
os.environ["CPROF_RULES"] = ""


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """A user's machine may lack what a test needs. CI may not."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"skipped, which CI does not allow: {report.longrepr}"
