import math

from stackledger.client.display.escaping import printable
from stackledger.client.display.summary import Table


def test_a_column_shares_its_decimals_and_only_zero_looks_like_zero():
    cells = [0.5, 0.0619, 3.2e-30, 0.0, -math.inf, None, (0.25, 1.0)]
    texts = [text for (text,) in Table(["weight"], [[cell] for cell in cells]).texts()]
    assert texts == ["0.5000", "0.0619", "3.2e-30", "0", "-inf", "", "0.2500 to 1.0000"]


def test_characters_that_act_on_a_terminal_are_spelled_out():
    assert printable("é模\x1b[2J\r\u202e") == "é模\\x1b[2J\\r\\u202e"
