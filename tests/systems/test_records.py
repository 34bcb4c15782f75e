import vhb
from vhb.onboarding.servers import files_of_records
from vhb.spec.state.comparison import Comparison


def test_a_key_of_several_columns_is_no_difference_beside_its_columns():
    def ordered(order, line):
        return {
            "orders": {str(order): {"id": order}},
            "lines": {f"{order},{line}": {"order_id": order, "line": line}},
        }

    def differences(got):
        found = Comparison({"orders": {}, "lines": {}}, ordered(5, 1), got, frozenset()).differences
        return [(difference.kind, difference.path[-1]) for difference in found]

    assert differences(ordered(6, 1)) == []
    assert differences(ordered(6, 2)) == [("differs", "line")]


def test_check_names_a_json_file_that_a_call_rewrites_unasked():
    def step(args, *names):
        changes = [vhb.Change("changed", ("files", name), "[]", "[1]") for name in names]
        return vhb.Step(vhb.Action("save", args), True, None, changes)

    steps = [step({"n": 1}, "data/db.json", "log.txt"), step({"path": "own.json"}, "own.json")]
    assert files_of_records(steps) == ["data/db.json"]
