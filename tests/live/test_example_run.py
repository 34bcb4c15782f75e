from tests.support import ROOT
from vhb.runs.batch import read_runs
from vhb.runs.recording import replay


def test_the_local_models_run_still_replays_and_stays_unscored():
    ((_, suite, run),) = read_runs([ROOT / "examples" / "live"])
    assert (run.origin, run.label, replay(suite, run)[1]) == ("model", "unreviewed", None)
