"""What users stored with a release still opens whole.

`stored/format-N` holds runs of the scripted reader on the packaged FANToM sample, as that format
wrote them. Never write these again: add a folder for each new format.
"""

import json
import shutil
from pathlib import Path

import pytest
from drive import MODEL, cli

from tom_tasks import TomTasksError
from tom_tasks.core.record import RUN_FORMAT
from tom_tasks.reports.load import load_runs

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("harness", ["inspect", "lm-eval"])
@pytest.mark.parametrize("version", range(1, RUN_FORMAT + 1))
def test_a_stored_run_opens_with_every_row_and_figure(version, harness):
    folder = STORED / f"format-{version}"
    [run] = load_runs([folder / harness])
    reported = json.loads((folder / "metrics.json").read_text())
    assert (run.method.label, run.seeds, run.is_complete) == ("timetom_lean", [1, 2], True)
    assert run.model.settings == {"temperature": 0.0}
    assert run.replies.keys() == run.rows.keys()
    assert {name: run.metrics[name] for name in reported} == pytest.approx(reported)


def test_a_folder_from_a_later_release_is_refused_before_any_call(server):
    shutil.copytree(STORED / "format-1" / "inspect", "out")
    Path("out/run.json").write_text(json.dumps({"format": RUN_FORMAT + 1}))
    with pytest.raises(TomTasksError, match="Upgrade tom-tasks"):
        cli("run", "--model", MODEL, "--base-url", server.url, "-T", "data=sample", "--out", "out")
    assert not server.requests
