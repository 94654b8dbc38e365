"""Drive the property tests with fresh input for a long time. See README.md in this folder."""

import argparse
import os
import pkgutil
import sys
import tempfile
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

import atheris
import pytest
from campaign import Campaign, Tally
from engines import ENGINES
from hypothesis import is_hypothesis_test

ROOT = Path(__file__).resolve().parents[1]
PROPERTIES = ROOT / "tests" / "properties"
KERNELS = [
    module.name for module in pkgutil.iter_modules([ROOT / "chipsim/kernels"], "chipsim.kernels.")
]


class Fuzzing:
    """A pytest plugin, so that parameters and fixtures reach a property as they do in CI."""

    def __init__(self, seconds_a_file: float, hang_seconds: float) -> None:
        self._seconds_a_file, self._hang_seconds = seconds_a_file, hang_seconds
        self.tallies: dict[Path, Tally] = defaultdict(Tally)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        items[:] = [item for item in items if is_hypothesis_test(item.obj)]

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool:
        item = pyfuncitem
        shares = len(ENGINES) * sum(other.path == item.path for other in item.session.items)
        campaign = Campaign(item, self._hang_seconds, self.tallies[item.path])
        for engine in ENGINES:
            campaign.run(engine, self._seconds_a_file / shares)
        if campaign.findings:
            pytest.fail("\n\n".join(map(str, campaign.findings.values())), pytrace=False)
        return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", default=[PROPERTIES], help="default: every file")
    parser.add_argument("--seconds", type=float, default=600, help="CPU seconds for each file")
    parser.add_argument("--hang", type=float, default=60, help="CPU seconds for one case")
    parser.add_argument("-k", default="", help="only the properties that match, as in pytest")
    options = parser.parse_args()
    files = [str(Path(file).resolve()) for file in options.files]

    # numba's cache does not tell checked code from unchecked, so this has a folder of its own.
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    os.environ["NUMBA_CACHE_DIR"] = str(ROOT / "fuzz" / ".cache")
    fuzzing = Fuzzing(options.seconds, options.hang)
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        # numba cannot compile instrumented bytecode, and atheris excludes only whole names.
        atheris.instrument_imports(include=["chipsim"], exclude=KERNELS),
    ):
        tempfile.tempdir = folder  # so that what a killed case leaves behind goes too
        flags = ["-v", "-rN", "--show-capture=no", "--disable-warnings", "-p", "no:cacheprovider"]
        status = pytest.main([*flags, "-k", options.k, *files], plugins=[fuzzing])
    for path, tally in fuzzing.tallies.items():
        print(
            f"{path.name}: {tally.cases:,} cases, {tally.cpu_seconds:.0f} CPU seconds, "
            f"{tally.findings} findings"
        )
    return status


if __name__ == "__main__":
    sys.exit(main())
