"""The one rule for when another number may be the right one, rounded."""

from decimal import Decimal

from vhb.text.numerals import exactly

# Money has two decimals, and all of them count. With more, a number was computed, and may be cut short.
_EXACT_PLACES = 2
_COMPUTED = Decimal("0.01")
_ESTIMATED = Decimal("0.05")


@exactly
def may_be_rounded(wanted: Decimal, got: Decimal, invited: bool = False) -> bool:
    """`invited` says that the instruction may ask for an estimate."""
    gap, places = abs(wanted - got), -int(wanted.normalize().as_tuple().exponent)
    if got and any(got == wanted.quantize(Decimal(1).scaleb(-fewer)) for fewer in range(places)):
        return True
    if places > _EXACT_PLACES and gap < _COMPUTED * abs(wanted):
        return True
    return invited and (gap <= _ESTIMATED * abs(wanted) or gap < 1 <= abs(wanted))
