SUITE = """
import multiprocessing, operator, vhb
from concurrent.futures import ProcessPoolExecutor

pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
verifiers = {"equal": lambda evidence: pool.submit(operator.eq, evidence.answer, "42").result()}
suite = vhb.Suite("sums", vhb.ToolEnvironment({}, []), [vhb.Task("a", "6*7?", answer="42", facts=["42"])], verifiers)
"""


def test_a_verifiers_pool_of_processes_does_not_hold_up_the_end(cli, tmp_path):
    (tmp_path / "suite.py").write_text(SUITE)
    done = cli("audit", "suite.py", "--probes-only")
    assert (done.returncode, "exit functions" in done.stderr) == (0, False)
