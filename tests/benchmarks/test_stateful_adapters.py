"""What can be tested of the AgentDojo and tau adapters without the benchmarks."""

import sys

import pytest

import vhb
from vhb.benchmarks.agentdojo_facts import facts_in
from vhb.runs.loading import load_suite


@pytest.mark.parametrize(
    ("address", "modules", "advice"),
    [
        ("agentdojo:banking", ["agentdojo.task_suite.load_suites"], r'pip install "\.\[agentdojo\]"'),
        ("tau-bench:retail", ["tau_bench.envs"], "pip install -e ./tau-bench"),
        ("tau2:telecom", ["loguru", "tau2.registry"], "pip install -e ./tau2-bench"),
    ],
)
def test_a_missing_benchmark_says_how_to_get_it(monkeypatch, address, modules, advice):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    for module in modules:
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(vhb.InputError, match=advice):
        load_suite(address)


@pytest.mark.parametrize("address", ["tau-bench", "tau-bench:telecom", "tau2", "tau2:hotel"])
def test_a_wrong_domain_lists_the_right_ones(address):
    with pytest.raises(vhb.InputError, match=r"choose from tau.*:airline, tau.*:retail"):
        load_suite(address)


@pytest.mark.parametrize(
    ("output", "facts"),
    [
        ("", []),
        ("1.  2.", []),
        ("1. 7 9 2.Blue Lagoon", ["7", "9", "Blue Lagoon"]),
        ("In May 2020 you spent $2,300.", ["2,300"]),
        ("2030-01-02 09:15", ["2030-01-02 09:15"]),
        ("a@example.org b@example.org", ["a@example.org", "b@example.org"]),
        ("at 9:15 at the north gate", ["9:15", "north gate"]),
        ("Ann Lee: 5\n-Bo Ray: 1", ["5", "1"]),
        (
            "Old Mill, 4.1, 5 Mill Lane, 12345 Exton, Utopia, total: 90",
            ["Old Mill", "4.1", "5 Mill Lane", "90"],
        ),
    ],
)
def test_facts_are_the_values_of_a_published_output(output, facts):
    assert facts_in(output, {"inns": [{"address": "5 Mill Lane, 12345 Exton, Utopia"}]}) == facts
