"""Numbers, dates and words, as people of several countries write them."""

from decimal import Decimal, localcontext

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vhb
from vhb.text.instruction import Instruction
from vhb.text.moments import read_moment
from vhb.text.numerals import exact, numbers_in, read_numeral


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1,050.00", "1050"),
        ("58,70", "58.7"),
        ("1.234,50", "1234.5"),
        ("1.000.000", "1e6"),
        ("-3", "-3"),
        (str(2**99), 2**99),
    ],
)
def test_a_numeral_is_read_exactly_and_spelt_back(text, number):
    assert exact(text) == Decimal(number)
    assert read_numeral(text).spell(Decimal(number)) == text


@pytest.mark.parametrize("text", ["007", "A1", "1,2,3", "", "nan", True, None, float("inf")])
def test_what_is_no_quantity(text):
    assert exact(text) is None


def test_a_numeral_with_two_readings_counts_as_both():
    assert numbers_in("1.200 € から2泊") == [Decimal("1.2"), 1200, 2]


@pytest.mark.parametrize(
    ("text", "next_day"),
    [
        ("2031-03-31", "2031-04-01"),
        ("31/03/2031", "01/04/2031"),
        ("2031-03-31T14:00:00+02:00", "2031-04-01T14:00:00+02:00"),
        ("14h30", "14h30"),
    ],
)
def test_a_moment_keeps_its_spelling(text, next_day):
    assert read_moment(text).shifted(days=1) == next_day


@pytest.mark.parametrize(
    ("text", "value", "is_there"),
    [
        ("Close the ticket.", "closed", True),
        ("Позвони Анне.", "Анна", True),
        ("「山吹」の予約", "山吹", True),
        ("Use my gift card.", "gift_card_17", True),
        ("Refund A12.", "A1", False),
        ("Book a room.", "a", False),
        ("Use the card.", "cardigan", False),
    ],
)
def test_which_values_an_instruction_contains(text, value, is_there):
    assert Instruction(text).contains(value) is is_there


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.text("0123456789.,:-/eE hT年a", max_size=30))
def test_no_text_breaks_the_readers(text):
    instruction = Instruction(text)
    assert set(instruction.day_numbers) <= set(range(1, 32))
    assert exact(text) is None or exact(read_numeral(text).spell(exact(text))) == exact(text)
    assert read_moment(text) is None or read_moment(text).respellings()


def test_large_numbers_stay_exact_whatever_precision_a_suite_sets():
    number = 3**70
    task = vhb.Task("task", "3^70?", answer=str(number), facts=[str(number)])
    verifiers = {"close": lambda e: e.answer.isdecimal() and abs(int(e.answer) - number) <= 1}
    with localcontext(prec=3):
        (finding,) = vhb.audit(vhb.Suite("powers", vhb.ToolEnvironment({}), [task], verifiers)).findings
    assert finding.cases[0].why.endswith(f"it passes from {number - 1} to {number + 1}")
