"""The best MRR that any 4 or fewer of a row's terms reach, on a sample of rows: python -m benchmarks.mediator_headroom

Terms that no match has can only raise its rivals, so the search is over all subsets of the shared terms (the 14
rarest in the source, where there are more).
"""

import sys
from collections import Counter
from itertools import combinations
from pathlib import Path
from statistics import fmean

from benchmarks.mediator import load
from kgqa_dagster.mediator.inputs import read_records
from kgqa_dagster.mediator.policies.base import Outcome

ROWS = 300


def main() -> None:
    for folder in sorted((Path(sys.argv[1] if sys.argv[1:] else "../shared/data") / "mediator").iterdir()):
        simulation, external = load(folder), read_records(folder / "external.csv.gz")[1]
        records, ranks = {record.id: record for record in external.rows}, []
        for row in simulation.split(0)[0][:ROWS]:
            found, matched, best = row.occurrences(), simulation.matches[row.id], 0.0
            shared = set(found) & set(sum((records[one].counts for one in matched), Counter()))
            rarest = sorted(shared, key=lambda term: (external.frequency[term], term))[:14]
            words = [found[term][0].word for term in rarest]
            for query in (query for length in range(1, 5) for query in combinations(words, length)):
                best = max(best, Outcome(query, simulation.source.search(query), matched).reciprocal_rank)
                if best == 1:
                    break
            ranks.append(best)
        print(f"{folder.name:20}{fmean(ranks):.3f} on {len(ranks)} rows")


if __name__ == "__main__":
    main()
