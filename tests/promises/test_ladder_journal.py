"""A ladder's journal that holds the scores of the tank's test battles in our own engine."""

import shutil
import zipfile
from pathlib import Path

import baselines

SAMPLE = Path(__file__).with_name("formats") / "3" / "ladder.journal"


def test_it_resumes_without_robocode(tmp_path):
    # Its battle is made up, against an empty jar, so playing it again would fail.
    zipfile.ZipFile(jar := tmp_path / "empty.jar", "w").close()
    journal = Path(shutil.copy(SAMPLE, tmp_path))
    assert baselines.ladder("412422", jar, rounds=2, journal=journal).aps.mean == 25
    assert journal.read_bytes() == SAMPLE.read_bytes()
