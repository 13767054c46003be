"""Reads PubMed XML: baseline and update files, and what EFetch returns."""

from collections.abc import Iterator
from typing import IO, Any

from kgqa_dagster.literature.records import NOTICE_TYPES, RETRACTED_TYPES, Record, species_of, year_in

RECORD_TAGS = ("PubmedArticle", "PubmedBookArticle", "DeleteCitation", "DeleteDocument")
ROOT_TAGS = ("PubmedArticleSet", "PubmedBookArticleSet", *RECORD_TAGS)


class NotPubmedXml(ValueError):
    pass


def read_xml(file: IO[bytes]) -> Iterator[Record]:
    """The records and deletions in order, holding one at a time. No DTD or outside entity is ever loaded."""
    from lxml import etree

    parser = etree.iterparse(
        file, tag=RECORD_TAGS, resolve_entities=False, remove_comments=True, remove_pis=True, collect_ids=False
    )
    try:
        for _, element in parser:
            if element.tag.startswith("Delete"):
                yield from (Record(_text(pmid), version=_version(pmid), deleted=True) for pmid in element.iter("PMID"))
            else:
                yield _record(element)
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        raise NotPubmedXml(f"its XML is damaged or cut short ({error.msg})") from None
    if parser.root.tag not in ROOT_TAGS:
        raise NotPubmedXml(f"it holds <{parser.root.tag}>, not PubMed records")


def _record(element: Any) -> Record:
    citation = _children(element[0] if len(element) else None)
    if "PMID" not in citation:
        raise NotPubmedXml(f"the record on line {element.sourceline} has no PMID")
    article = _children(citation["Article"]) if "Article" in citation else citation  # a book has no Article
    origin = article.get("Journal", article.get("Book"))
    title = _text(article.get("ArticleTitle")) or _text(_children(origin).get("BookTitle"))
    types = {kind.text for kind in _within(article.get("PublicationTypeList"), "PublicationType")}
    links = {link.get("RefType") for link in _within(citation.get("CommentsCorrectionsList"), "CommentsCorrections")}
    date = next(_within(origin, "PubDate"), None)
    return Record(
        _text(citation["PMID"]),
        title or _text(article.get("VernacularTitle")),
        _abstract(article.get("Abstract")) or _abstract(_english(citation.get("OtherAbstract"))),
        year_in(date[0].text) if date is not None and len(date) else None,
        "RetractionIn" in links or not types.isdisjoint(RETRACTED_TYPES),
        "RetractionOf" in links or not types.isdisjoint(NOTICE_TYPES),
        species_of([name.text for name in _within(citation.get("MeshHeadingList"), "DescriptorName")]),
        _version(citation["PMID"]),
    )


def _children(element: Any) -> dict[str, Any]:
    """The first child of each name. This is several times quicker than `find`."""
    return {} if element is None else {child.tag: child for child in reversed(element)}


def _within(element: Any, tag: str) -> Iterator[Any]:
    return iter(()) if element is None else element.iter(tag)


def _english(first: Any) -> Any:
    others = () if first is None else (first, *first.itersiblings("OtherAbstract"))
    return next((other for other in others if other.get("Language", "eng") == "eng"), None)


def _abstract(element: Any) -> str:
    sections = ((section.get("Label", ""), _text(section)) for section in _within(element, "AbstractText"))
    kept = [(label, text) for label, text in sections if text or label]
    if not any(text for _, text in kept):
        return ""
    return " ".join(f"{label}: {text}".strip() if label not in ("", "UNLABELLED") else text for label, text in kept)


def _text(element: Any) -> str:
    """All the text, with that of inline markup and MathML."""
    if element is None:
        return ""
    text = "".join(element.itertext()) if len(element) else element.text or ""
    return " ".join(text.split()) if "\n" in text else text.strip()


def _version(pmid: Any) -> int:
    version = pmid.get("Version", "1")
    return int(version) if version.isdecimal() and len(version) < 6 else 1
