"""PubMed as a source."""

from collections.abc import Sequence

from kgqa_dagster.config import Project
from kgqa_dagster.literature.eutils import Eutils, term
from kgqa_dagster.mediator.sources import TOP
from kgqa_dagster.mediator.terms import Record

TYPICAL_ABSTRACT_WORDS = 250


class PubMedSource:
    """Papers that have any of the words in their title or abstract, in PubMed's own order of relevance."""

    columns: tuple[str, ...] = ("title", "abstract", "year")

    def __init__(self, project: Project, dry: bool) -> None:
        self._eutils = Eutils(project, dry)

    def search(self, words: Sequence[str]) -> list[Record]:
        if self._eutils.dry:  # a plan asks PubMed nothing, and prices the judge on papers of a typical size
            return [Record(f"{i} {words}", (" ".join(words), "word " * TYPICAL_ABSTRACT_WORDS, "")) for i in range(TOP)]
        papers = self._eutils.fetch(self._eutils.search(" OR ".join(filter(None, map(term, words))), TOP))
        return [
            Record(paper["pmid"], tuple(str(paper[column] or "") for column in self.columns))
            for paper in papers.iter_rows(named=True)
            if not paper["retracted"]
        ]
