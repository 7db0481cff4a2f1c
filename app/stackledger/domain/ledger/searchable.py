"""What a record is found by. Writing the index and verifying it both ask here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stackledger.storage.search import Facet, words_of

Tags = list[str] | dict[str, str]


@dataclass(frozen=True)
class Searchable:
    text: str
    facets: tuple[Facet, ...] = ()

    @classmethod
    def of_record(
        cls, header: Mapping[str, Any], models: Sequence[str], provenance: dict[str, Any]
    ) -> "Searchable":
        """`header` has the fields of `Recorded`."""
        tags = _tag_terms(header["tags"])
        words = words_of(header["id"], header["name"] or "", *tags, *models, *_texts(provenance))
        facets = (
            ("project", header["project"]),
            ("actor", header["actor"]),
            *(("model", model) for model in models),
            *(("tag", tag) for tag in tags),
        )
        return cls(_search_text(words), facets)

    def with_repeats(self, repeats: Sequence[Mapping[str, Any]]) -> "Searchable":
        """Each has the `name` and `tags` of a repeated request. Oldest first."""
        tags = [_tag_terms(repeat["tags"]) for repeat in repeats]
        texts = (" ".join([r["name"] or "", *own]) for r, own in zip(repeats, tags, strict=True))
        # Words are not folded twice, which could change them.
        words = dict.fromkeys([*self.text.split(), *words_of(*texts)])
        facets = (("tag", tag) for own in tags for tag in own)
        return Searchable(_search_text(words), (*self.facets, *facets))


def _tag_terms(tags: Tags) -> list[str]:
    pairs = tags.items() if isinstance(tags, dict) else ()
    return [*tags, *(f"{key}={value}" for key, value in pairs)]


def _search_text(words: Iterable[str]) -> str:
    return "".join(f" {word}" for word in words)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str | int):
        yield str(value)
