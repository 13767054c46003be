"""Sources that offer only keyword search: any of the words, best match first."""

from collections.abc import Sequence
from typing import Protocol

import tantivy

from kgqa_dagster.mediator.terms import ANALYZER, Record, Records, stem

TOP = 20


class Searchable(Protocol):
    columns: tuple[str, ...]

    def search(self, words: Sequence[str]) -> list[Record]: ...


class TableSource:
    """A table behind a BM25 index over all its columns but the id."""

    def __init__(self, records: Records) -> None:
        self.columns = records.columns
        self._records = list({record.id: record for record in records.rows}.values())
        builder = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="terms", index_option="freq")
        self._schema = builder.add_unsigned_field("row", fast=True).build()
        index = tantivy.Index(self._schema)
        index.register_tokenizer("terms", ANALYZER)
        writer = index.writer(heap_size=1_000_000_000, num_threads=1)  # one segment, so ties fall the same way
        for row, record in enumerate(self._records):
            document = tantivy.Document(text=record.text)
            document.add_unsigned("row", row)
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._searcher = index.searcher()

    def search(self, words: Sequence[str]) -> list[Record]:
        terms = [tantivy.Query.term_query(self._schema, "text", stem(word), "freq") for word in words]
        query = tantivy.Query.boolean_query([(tantivy.Occur.Should, term) for term in terms])
        addresses = [address for _, address in self._searcher.search(query, TOP, count=False).hits]
        return [self._records[int(row or 0)] for row in self._searcher.fast_field_values("row", addresses)]
