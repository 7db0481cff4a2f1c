import polars as pl
import pytest

from stackledger.tables import canonical_ids

FORMS = {
    "7": ["7", "007", "7.0", " 7 ", "+7", "7.", "07.000"],
    "-7": ["-7", "-007", "-7.0"],
    "0": ["0", "000", "-0", "0.0", "-0.0"],
    "100000": ["100000", "100000.0", "1e+05"],
    "12345678901234567891": ["12345678901234567891", "012345678901234567891.0"],
    "Zoë": ["Zoe\u0308", "Zoë\u00a0"],
    **{same: [same] for same in ("1.1", "1.10", "1E5", "s007", "007a", "1-1", "-", "1.5e+00")},
}


@pytest.mark.parametrize("canonical", FORMS)
def test_each_form_alone(canonical):
    assert {canonical_ids(pl.Series([form]))[0] for form in FORMS[canonical]} == {canonical}


def test_the_form_of_an_id_does_not_depend_on_its_neighbours():
    ids = pl.Series([form for forms in FORMS.values() for form in forms])
    assert canonical_ids(ids).to_list() == [key for key, forms in FORMS.items() for _ in forms]
