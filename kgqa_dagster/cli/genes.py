"""`kgqa genes`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kgqa_dagster.cli.options import json_option, project_option
from kgqa_dagster.cli.output import say, say_json, say_table
from kgqa_dagster.errors import KgqaError

if TYPE_CHECKING:
    from kgqa_dagster.config import Project
    from kgqa_dagster.gene_sets.enrichment import Enrichment

MODE = click.Choice(["statistics", "none", "narrative", "ontological"])
FILE = click.Path(exists=True, dir_okay=False, resolve_path=True)
modes_option = click.option("--mode", "modes", type=MODE, multiple=True, help="Default: gene_sets.modes.")
html_option = click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write a page.")


def set_options(command: Callable[..., None]) -> Callable[..., None]:
    """The sets to work on, and the settings of kgqa.yaml that can be replaced for one command."""
    for option in [
        json_option,
        project_option,
        click.option("--alpha", type=click.FloatRange(0, 1, min_open=True), help="Largest adjusted p-value (0.05)."),
        click.option("--correction", type=click.Choice(["bonferroni", "bh"]), help="bh is Benjamini-Hochberg."),
        click.option("--background", type=FILE, help="The genes that could have been in the set."),
        click.option("--column", help="The column of genes in a table."),
        click.argument("given", nargs=-1, metavar="[FILE | GENE]..."),
    ]:
        command = option(command)
    return command


@click.group()
def genes() -> None:
    """Test, summarize and evaluate gene sets."""


@genes.command()
@set_options
@html_option
def enrich(given: tuple[str, ...], root: Path, as_json: bool, html: Path | None, **settings: Any) -> None:
    """List the GO terms that are over-represented in each set, best first."""
    sets = _enriched(_project(root, settings), given)
    if as_json:
        say_json([row for one in sets for row in one.rows()])
    else:
        for one in sets:
            say(f"\n{one.name}: {len(one.genes):,} genes, {len(one.significant):,} significant terms")
            _show_terms(one.rows())
    _write_page(html, sets, [])


@genes.command()
@set_options
@modes_option
@click.option("--model", help="A name under `models`. Default: the writer.")
@html_option
def summarize(
    given: tuple[str, ...], root: Path, as_json: bool, html: Path | None, model: str | None, **settings: Any
) -> None:
    """Have a model describe each set, with the real statistics beside each term."""
    from kgqa_dagster.gene_sets.summaries import Summarizer
    from kgqa_dagster.llm.caller import Caller

    project = _project(root, settings)
    sets = _enriched(project, given)
    summarizer = Summarizer(Caller(project, "genes summarize", report=_note))
    rows = [summary.row() for summary in summarizer.summarize(sets, summarizer.settings.modes, model)]
    if as_json:
        say_json(rows)
    for row in rows:
        if row["without_synopsis"]:
            _note(f"{row['set']}: no {row['mode']} synopsis for {', '.join(row['without_synopsis'])}")
        if not as_json and not row["failure"]:
            say(f"\n{row['set']} ({row['model']}, {row['mode']}, truncation factor {row['truncation_factor']:.2g})")
            say(f"Summary: {row['summary']}\nMechanism: {row['mechanism'] or '-'}")
            _show_terms(row["terms"])
    _write_page(html, sets, rows)
    if failed := [f"{row['set']} ({row['mode']}): {row['failure']}" for row in rows if row["failure"]]:
        raise KgqaError("\n".join(failed))


@genes.command()
@click.argument("file", type=FILE)
@project_option
@json_option
def ground(file: str, root: Path, as_json: bool) -> None:
    """Find the GO term for each line of a file, where one fits."""
    from kgqa_dagster.gene_sets.grounding import load_grounder
    from kgqa_dagster.gene_sets.sets import read_text

    texts = [line.strip() for line in read_text(Path(file)).splitlines() if line.strip()]
    grounder = load_grounder(_project(root, {}), _note)
    found = grounder.ground(texts)
    rows = []
    for text in texts:
        terms, method = found[text] or ([], None)
        first, second = [*terms, None, None][:2]
        label = first and grounder.names[first][0]
        rows.append({"phrase": text, "term_id": first, "label": label, "method": method, "second_term_id": second})
    if as_json:
        say_json(rows)
    else:
        say_table(["phrase", "term", "label", "method", "second term"], [list(row.values()) for row in rows])


@genes.command()
@set_options
@modes_option
@click.option("--model", "models", multiple=True, help="A name under `models`. Default: the writer.")
@click.option("--seed", default=0, help="Chooses the genes that the perturbation swaps.")
@click.option("--recorded", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Replay this folder.")
@click.option("--reground", is_flag=True, help="With --recorded: ground the phrases anew.")
def evaluate(
    given: tuple[str, ...],
    root: Path,
    as_json: bool,
    models: tuple[str, ...],
    seed: int,
    recorded: Path | None,
    reground: bool,
    **settings: Any,
) -> None:
    """Score models' terms against the statistical enrichment, and measure their stability."""
    from kgqa_dagster.gene_sets import evaluation
    from kgqa_dagster.gene_sets.grounding import load_grounder
    from kgqa_dagster.gene_sets.metrics import scores
    from kgqa_dagster.gene_sets.summaries import Summarizer
    from kgqa_dagster.llm.caller import Caller

    if (given or models or any(settings.values())) if recorded else reground:
        raise click.UsageError("Give either sets with their options, or --recorded with or without --reground.")
    if recorded:
        runs, golds = evaluation.recorded(recorded, load_grounder(_project(root, {}), _note) if reground else None)
    else:
        project = _project(root, settings)
        summarizer = Summarizer(Caller(project, "genes evaluate", report=_note))
        runs, golds = evaluation.live(summarizer, _enriched(project, given), models, seed)
    if not (rows := scores(runs, golds)):
        raise KgqaError("There is nothing to score: no set has both a significant term and a reply.")
    if as_json:
        say_json(rows)
    else:
        cells = [[f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row.values()] for row in rows]
        say_table([name.replace("_", "\n") for name in rows[0]], cells)
    if any(row["mode"] == "statistics" for row in rows):
        _note("In the mode `statistics` the terms come from the test: they are significant and stable by construction.")


@genes.command()
@project_option
@click.option("--port", type=click.IntRange(0, 65535), default=3001, show_default=True, help="0 takes a free one.")
def serve(root: Path, port: int) -> None:
    """Serve a page on this machine that summarizes a pasted list."""
    from kgqa_dagster.gene_sets import server

    server.serve(_project(root, {}), port, _note)


def _note(text: str) -> None:
    say(text, err=True)


def _project(root: Path, settings: dict[str, Any]) -> "Project":
    from kgqa_dagster.config import load_project, need

    project = load_project(root)
    section = need(project.gene_sets, "gene_sets").model_copy(update={k: v for k, v in settings.items() if v})
    return project.model_copy(update={"gene_sets": section})


def _enriched(project: "Project", given: Sequence[str]) -> list["Enrichment"]:
    """The sets that the arguments give, or else the project's. Genes that cannot be used are named."""
    from kgqa_dagster.gene_sets.enrichment import Analysis
    from kgqa_dagster.gene_sets.sets import chosen_sets

    chosen = chosen_sets(project, given, _note)
    analysis = Analysis.of(project, _note)
    sets = [analysis.enrich(one) for one in chosen]
    for name, problems in [("Background", analysis.background_problems), *((one.name, one.problems) for one in sets)]:
        if problems:
            _note(f"{name}: left out {'; '.join(map(str, problems))}")
    for note in analysis.knowledge.notes:
        _note(note)
    if not any(one.genes for one in sets):
        raise KgqaError("None of the genes can be used.")
    return sets


def _show_terms(rows: Sequence[dict[str, Any]]) -> None:
    from kgqa_dagster.gene_sets.enrichment import cells

    if rows:
        say_table(["term", "label", "adjusted p", "status", "genes"], [cells(row, most_genes=8) for row in rows])


def _write_page(path: Path | None, sets: Sequence["Enrichment"], summaries: list[dict[str, Any]]) -> None:
    if path:
        from kgqa_dagster.files import write_text
        from kgqa_dagster.gene_sets.pages import page, results_of

        write_text(path, page(results_of(sets, summaries)))
        _note(f"Wrote {path}")
