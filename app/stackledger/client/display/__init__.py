"""A result becomes a summary, and a summary becomes text or HTML."""

from stackledger.client.display.html import as_html
from stackledger.client.display.summaries import summarise
from stackledger.client.display.text import as_text

__all__ = ["as_html", "as_text", "summarise"]
