"""A made-up pair of tables in which the rarest words of a row are not the ones that find its record."""

import csv
import random

from kgqa_dagster_tests.projects import word

LOCAL = ["id", "brand", "notes", "ingredient"]
EXTERNAL = ["id", "name", "synonyms", "about"]


def write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def drug(i):
    """Its notes are rare words, of which the source has some in other records."""
    notes = " ".join(word(5000 + 5 * i + n) for n in range(5))
    return [f"L{i}", f"Brand{word(i)}", notes, f"{word(i)}mab"]


def write_tables(root, rows=60):
    chance = random.Random(0)
    records = [
        [f"E{i}", f"{word(i)}mab", f"KQ-{i}|anti {word(i)}", f"antibody {word(5000 + chance.randrange(5 * rows))}"]
        for i in range(rows)
    ]
    return (
        write(root / "local.csv", LOCAL, map(drug, range(rows))),
        write(root / "external.csv", EXTERNAL, records),
        write(root / "matches.csv", ["local_id", "external_id"], [[f"L{i}", f"E{i}"] for i in range(rows)]),
    )
