import math
import sys
from unittest.mock import Mock

from stackledger.client.display.escaping import printable
from stackledger.client.display.progress import progress_bar
from stackledger.client.display.summary import ShownTable


def test_a_column_shares_its_decimals_and_only_zero_looks_like_zero():
    cells = [0.5, 0.0619, 3.2e-30, 0.0, -math.inf, None, (0.25, 1.0)]
    texts = [text for (text,) in ShownTable(["weight"], [[cell] for cell in cells]).texts()]
    assert texts == ["0.5000", "0.0619", "3.2e-30", "0", "-inf", "", "0.2500 to 1.0000"]


def test_characters_that_act_on_a_terminal_are_spelled_out():
    assert printable("é模\x1b[2J\r\u202e") == "é模\\x1b[2J\\r\\u202e"


def test_a_notebooks_bar_is_updated_in_place_and_then_cleared(monkeypatch):
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    monkeypatch.setitem(sys.modules, "IPython.display", notebook := Mock())
    with progress_bar("bootstrap", wanted=True) as show:
        show(0.25)
    pages = [call.args[0]["text/html"] for call in notebook.display().update.call_args_list]
    assert pages == ['bootstrap <progress value="0.250"></progress> 25%', ""]
