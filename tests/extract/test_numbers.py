from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from browsergate.extract.language.dates import date_in
from browsergate.extract.language.numbers import numbers_in


@pytest.mark.parametrize(
    ("text", "value", "sign"),
    [
        ("$1,249", "1249", "$"),
        ("1.249,00 €", "1249", "€"),
        ("1.249 €", "1249", "€"),
        ("€49,95", "49.95", "€"),
        ("$0.002", "0.002", "$"),
        ("0,002 €", "0.002", "€"),
        ("$1.249", "1.249", "$"),
        ("$.50", "0.5", "$"),
        ("$1.5k", "1500", "$"),
        ("$2 million", "2000000", "$"),
        ("CHF 1’299.50", "1299.5", "CHF"),
        ("Fr. 49.–", "49", "Fr."),
        ("₹1,25,000", "125000", "₹"),
        ("Rs. 2.5 lakh", "250000", "Rs."),
        ("1 249 999,50 zł", "1249999.5", "zł"),
        ("R$ 1.299,90", "1299.9", "R$"),
        ("$49 CAD", "49", "CAD"),
        ("49€", "49", "€"),
        ("3万円", "30000", "円"),
        ("5¢", "0.05", "$"),
        ("-5 °C", "-5", ""),
        ("5 MB", "5", ""),
        ("12½ Hours", "12.5", ""),
        ("1 3/4 cups", "1.75", ""),
    ],
)
def test_a_number_keeps_its_meaning(text: str, value: str, sign: str) -> None:
    assert [(number.value, number.sign) for number in numbers_in(text)] == [(Decimal(value), sign)]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        *((text, [-25]) for text in ("- $ 25", "–$25", "− 25 €", "$-25", "Balance: - $25", "Refund -$25")),
        *((text, [25]) for text in ("Tea - $25", "Tea – 25 €", "- $25 for members", "- 25", "+ $ 25")),
        *((text, [5, 25]) for text in ("$5 - $25", "$5-$25", "$5 -$25", "5€-25€")),
    ],
)
def test_a_dash_is_a_sign_only_where_it_belongs_to_the_amount(text, values):
    assert [number.value for number in numbers_in(text)] == values


def test_the_language_of_the_page_settles_only_what_the_digits_leave_open() -> None:
    values = [numbers_in(text, decimal_comma=True)[0].value for text in ("1.249", "1,249 €", "12.50 €", "$1,249")]
    assert values == [1249, Decimal("1.249"), Decimal("12.5"), 1249]


@pytest.mark.parametrize("text", ["1.2.3", "10.0.0.1", "EC2", "S3"])
def test_versions_and_names_are_no_numbers(text: str) -> None:
    assert not numbers_in(text)


@seed(1)
@given(st.integers(0, 10**11), st.sampled_from([",.", ".,", " ,", "’."]), st.sampled_from(["${}", "{} €", "CHF {}"]))
def test_any_amount_survives_any_locale(cents: int, marks: str, form: str) -> None:
    amount = Decimal(cents) / 100
    written = form.format(f"{amount:,.2f}".translate(str.maketrans(",.", marks)))
    assert [number.value for number in numbers_in(f"only {written} a month")] == [amount]


@pytest.mark.parametrize(
    "text", ["2026-03-14T10:00Z", "March 14th, 2026", "14. März 2026", "14 de marzo de 2026", "14.03.2026", "3/14/2026"]
)
def test_a_date_is_read_in_many_forms(text: str) -> None:
    assert (date_in(text) or [None])[0] == date(2026, 3, 14)


@pytest.mark.parametrize("text", ["03/04/2026", "30 February 2026"])
def test_an_ambiguous_or_impossible_date_is_none(text: str) -> None:
    assert date_in(text) is None
