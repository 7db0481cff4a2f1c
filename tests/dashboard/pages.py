"""Reading pages as a browser would, without one."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urldefrag, urlencode

HTML = {"Accept": "text/html"}
_VOID = {"input", "img", "link", "meta"}


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @property
    def raw_text(self):
        pieces = (c if isinstance(c, str) else c.raw_text for c in self.children)
        return "".join(pieces) + (" " if self.tag in ("td", "th", "dt", "dd") else "")

    @property
    def text(self):
        return " ".join(self.raw_text.split())

    def all(self, tag=None, css_class=None, **attributes):
        found = []
        for child in self.children:
            if isinstance(child, Element):
                if (
                    tag in (None, child.tag)
                    and css_class in (None, *child.attributes.get("class", "").split())
                    and attributes.items() <= child.attributes.items()
                ):
                    found.append(child)
                found += child.all(tag, css_class, **attributes)
        return found

    def one(self, tag=None, css_class=None, **attributes):
        (found,) = self.all(tag, css_class, **attributes)
        return found

    def rows(self):
        """The text of the table rows within, by their heading."""
        rows = [row for body in self.all("tbody") for row in body.all("tr")]
        return {
            row.one("th").children[0].strip(): [cell.text for cell in row.all("td", "number")]
            for row in rows
        }


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("document", {})]

    def handle_starttag(self, tag, attrs):
        element = Element(tag, dict(attrs))
        self.open[-1].children.append(element)
        if tag not in _VOID:
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag, f"</{tag}> closes another element"

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse(response, status=200):
    assert response.status_code == status, response.text
    assert response.headers["content-type"].startswith("text/html")
    parser = _Parser()
    parser.feed(response.text)
    (document,) = parser.open
    return document


def visit(service, address, status=200, **query):
    if query:
        address += f"?{urlencode(query, doseq=True)}"
    return parse(service.send("GET", address, HTML), status)


def page_of(service, record):
    section = {"fit": "fits", "mat": "matrices", "eval": "evaluations"}[record["id"].split("_")[0]]
    return visit(service, f"/{section}/{record['id']}")


def crawl(service):
    """Every page that links lead to from the project's overview, by address. None may be broken."""
    overview = f"/?project={service.project}"
    pages, waiting = {}, [overview]
    while waiting:
        address = waiting.pop()
        is_other_project = address.startswith("/?") and address != overview
        if (
            address in pages
            or is_other_project
            or address.startswith(("/v1/", "/projects", "/docs"))
        ):
            continue
        pages[address] = visit(service, address)
        links = (urldefrag(link.attributes["href"]).url for link in pages[address].all("a"))
        waiting += filter(None, links)
    return pages
