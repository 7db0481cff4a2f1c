import polars as pl
import pytest

from stackledger.readers import canonical_ids

FORMS = {
    "7": ["7", "007", "7.0", " 7 ", "+7", "7.", "07.000"],
    "-7": ["-7", "-007", "-7.0"],
    "0": ["0", "000", "-0", "0.0", "-0.0"],
    "100000": ["100000", "100000.0", "1e+05"],
    "12345678901234567891": ["12345678901234567891", "012345678901234567891.0"],
    "2026-01-05": [
        *("2026-01-05", "2026/1/5", "2026-01-05 00:00:00", "2026-01-05T00:00:00.000000000"),
        *("2026-01-05 01:00:00+01:00", "2026-01-04 19:00:00.000-0500", "2026-01-05T00:00Z"),
    ],
    "2026-01-05T08:30:00": ["2026-01-05 8:30", "2026-01-05 08:30:00 UTC"],
    "north/2026-01-05": ["north/2026-01-05", "north/2026-01-05T00:00:00.000000000"],
    **{same: [same] for same in ("2026-13-45", "1/5/2026", "a/007")},
    "Zoë": ["Zoe\u0308", "Zoë\u00a0"],
    **{same: [same] for same in ("1.1", "1.10", "1E5", "s007", "007a", "1-1", "-", "1.5e+00")},
}


@pytest.mark.parametrize("canonical", FORMS)
def test_each_form_alone(canonical):
    assert {canonical_ids(pl.Series([form]))[0] for form in FORMS[canonical]} == {canonical}


def test_the_form_of_an_id_does_not_depend_on_its_neighbours():
    ids = pl.Series([form for forms in FORMS.values() for form in forms])
    assert canonical_ids(ids).to_list() == [key for key, forms in FORMS.items() for _ in forms]
