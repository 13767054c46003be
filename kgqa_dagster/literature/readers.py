"""Reads one literature file, whichever of PubMed XML, MEDLINE text or a table it is."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO

import polars as pl

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.literature.pubmed_xml import NotPubmedXml, read_xml
from kgqa_dagster.literature.records import NOTICE_TYPES, RETRACTED_TYPES, Record, frame, species_of, year_in
from kgqa_dagster.tables import open_bytes, read_batches, reading, suffix, tidy

BATCH_RECORDS = 40_000  # more than a file of PubMed's baseline holds
DATES = ["year", "publication_year", "pub_year", "date", "publication_date", "pub_date", "pubdate"]


def read_records(path: Path) -> Iterator[pl.DataFrame]:
    """Records and deletions in the file's order, in pieces of bounded size."""
    with reading(path), open_bytes(path) as file:
        start = file.read(2000).removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(b"<") or suffix(path) == ".xml":
        read = read_xml
    elif re.search(rb"(?m)^PMID- ", start) or suffix(path) == ".nbib":
        read = _medline
    else:
        yield from _table(path)
        return
    with reading(path), open_bytes(path) as file:
        records = read(file)
        try:
            while batch := list(islice(records, BATCH_RECORDS)):
                yield frame(batch)
        except NotPubmedXml as error:
            raise KgqaError(f"{path} cannot be read: {error}.") from None


def _medline(file: IO[bytes]) -> Iterator[Record]:
    from Bio import Medline

    fields = None
    try:
        for fields in Medline.parse(io.TextIOWrapper(file, encoding="utf-8-sig")):
            if not fields.get("PMID", "").isdecimal():
                raise OSError("a record does not begin with one `PMID- ` line, after an empty line")
            types = set(fields.get("PT", ()))
            yield Record(
                fields["PMID"],
                fields.get("TI") or " ".join(fields.get("BTI") or fields.get("TT") or ()),
                fields.get("AB") or (" ".join(fields["OAB"]) if fields.get("OABL") == ["eng"] else ""),
                year_in(fields.get("DP")),
                "RIN" in fields or not types.isdisjoint(RETRACTED_TYPES),
                "ROF" in fields or not types.isdisjoint(NOTICE_TYPES),
                species_of([heading.partition("/")[0].lstrip("*") for heading in fields.get("MH", ())]),
            )
    except (KeyError, IndexError):
        raise OSError("its MEDLINE text is damaged") from None
    if fields is None:
        raise OSError("it holds no MEDLINE record")


def _table(path: Path) -> Iterator[pl.DataFrame]:
    """A row without an abstract is left out, so that it replaces no fuller record of another file."""
    title, found = pl.col("title").fill_null(""), False
    for batch in read_batches(path, ["pmid"], ["title", "abstract", "retracted", *DATES]):
        rows = tidy(batch).drop_nulls("abstract").with_columns(_pmid(pl.col("pmid")))
        unusable = pl.col("pmid").fill_null("-").str.contains(r"(?i)^(?:-|#?n/?a|nan|null|none|inf\w*|[\d.,]+e\+?\d+)$")
        if (nameless := rows.filter(unusable)).height:
            pmid, abstract = nameless.select("pmid", "abstract").row(0)
            raise KgqaError(f"{path}: the abstract `{abstract[:60]}` has no pmid, but `{pmid or ''}`. Give it one.")
        if rows.is_empty():
            continue
        found = True
        yield rows.select(
            "pmid",
            title=title,
            abstract="abstract",
            year=pl.coalesce(_year(pl.col(name)) for name in DATES),
            retracted=pl.col("retracted").fill_null("").str.contains(r"(?i)^(?:true|t|yes|y|1|1\.0|retracted)$")
            | title.str.contains(r"(?i)^retracted(?: article)?:"),
            notice=title.str.contains(r"(?i)^retraction(?: note| notice)?(?: to)?:"),
            species=pl.lit(None, pl.String),
            version=pl.lit(1, pl.Int32),
            deleted=False,
        )
    if not found:
        raise KgqaError(
            f"{path} has no abstracts: its column `abstract` is missing or empty. "
            "PubMed's CSV export never has them, so save the search in the format `PubMed` instead."
        )


def _pmid(typed: pl.Expr) -> pl.Expr:
    """`PMID: 123`, a link to PubMed and `12,345,678` are PMIDs. Any other id stays as it is."""
    plain = typed.str.normalize("NFKC").str.replace(r"(?i)^(?:pmid:?\s*|https?://\S*pubmed\S*/)(\d+)/?$", "$1")
    grouped = plain.str.contains(r"^\d{1,3}(?:[ ,']\d{3})+$|^\d{1,3}(?:\.\d{3}){2}$")
    return pl.when(grouped).then(plain.str.replace_all(r"\D", "")).otherwise(plain)


def _year(date: pl.Expr) -> pl.Expr:
    """Of a date in any spelling with four digits for the year, or of a spreadsheet's count of days."""
    written = date.str.extract(r"(?:^|\D)([12][0-9]{3})(?:\D|$|[01]\d[0-3]\d$)").cast(pl.Int32)
    days = date.str.extract(r"^([0-9]{5})(?:\.\d+)?$").cast(pl.Int32)
    return pl.coalesce((pl.date(1899, 12, 30) + pl.duration(days=days)).dt.year(), written)
