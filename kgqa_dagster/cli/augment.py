"""`kgqa augment`."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from kgqa_dagster.cli.options import json_option, project_option
from kgqa_dagster.cli.output import say, say_json
from kgqa_dagster.errors import KgqaError

if TYPE_CHECKING:
    from kgqa_dagster.mediator.feedback import Question

SHOWN_CHARACTERS = 400
_input = click.Path(path_type=Path, exists=True, dir_okay=False)
_output = click.Path(path_type=Path, dir_okay=False)


@click.group()
def augment() -> None:
    """Find each row's record in a source that offers only keyword search."""


@augment.command()
@project_option
@click.argument("source", required=False)
@click.option("--out", type=_output, metavar="FILE", help="A .csv or .tsv file. Default: data/augmented/SOURCE.csv.")
@click.option("--synonyms", type=_output, metavar="FILE", help="Also write confirmed names for literature.synonyms.")
@click.option("--no-ask", is_flag=True, help="With `feedback: person`, use only the answers given so far.")
@click.option("--forget", multiple=True, metavar="ROW", help="Take back your answers on a row: its id, or its number.")
def run(
    root: Path, source: str | None, out: Path | None, synonyms: Path | None, no_ask: bool, forget: tuple[str, ...]
) -> None:
    """Write a table with each row's record from SOURCE, a name under augmentation.sources."""
    from kgqa_dagster.config import load_project, need
    from kgqa_dagster.llm.caller import Caller
    from kgqa_dagster.mediator import augment, results

    project = load_project(root)
    sources = need(project.augmentation, "augmentation").sources
    if not source and len(sources) > 1:
        raise KgqaError(f"Name one of the sources: {', '.join(sources)}.")
    name = source or next(iter(sources))
    settings, out = augment.settings_of(project, name), out or project.data / "augmented" / f"{name}.csv"
    if synonyms and not settings.synonyms:
        raise KgqaError(f"--synonyms needs augmentation.sources.{name}.synonyms in kgqa.yaml. See docs/augment.md.")
    inputs = [Path(path) for one in sources.values() for path in (one.table, one.records, one.matches) if path]
    results.check_targets([path for path in (out, synonyms) if path], inputs)
    caller = Caller(project, "augmented_rows", name, report=lambda text: say(text, err=True))
    result = augment.augment(project, name, caller, None if no_ask else _ask, forget)
    results.write_csv(results.wide_table(result), out)
    say("\n".join([*result.summary(), f"Wrote {out}"]))
    if synonyms and settings.synonyms:
        names = results.synonym_table(settings.synonyms, results.confirmed_pairs(result))
        results.write_csv(names, synonyms)
        say(f"Wrote {names.height:,} synonyms to {synonyms}")
    if caller.stats["requests"]:
        say(f"{caller.stats['calls']:,.0f} judge calls, ${caller.stats['cost_usd']:.4f}")
    if caller.stats["to_retry"]:
        raise KgqaError(f"{caller.stats['to_retry']:,.0f} judge calls failed. Run again to retry them.")


def _ask(question: "Question") -> int | Literal["skip", "quit"]:
    row, hits = question.texts()
    say(f"\n{row[: 2 * SHOWN_CHARACTERS]}")
    for number, hit in enumerate(hits, 1):
        say(f"  [{number}] {hit[:SHOWN_CHARACTERS]}")
    choices = click.Choice([*map(str, range(1, len(hits) + 1)), "n", "s", "q"], case_sensitive=False)
    try:
        answer = click.prompt("Number of the match, (n)one, (s)kip or (q)uit", type=choices, show_choices=False)
    except click.Abort:
        return "quit"
    return "quit" if answer == "q" else "skip" if answer == "s" else 0 if answer == "n" else int(answer)


@augment.command()
@click.argument("local", type=_input)
@click.argument("external", type=_input)
@click.argument("matches", type=_input)
@click.option("--policy", type=click.Choice(["lookahead", "idf", "linucb", "hybrid", "lm"]), default="lookahead")
@click.option("--terms", type=click.IntRange(1, 32), default=4, show_default=True, help="The most terms in a query.")
@click.option("--interactions", type=click.IntRange(1, 1_000_000), default=2000, show_default=True)
@click.option("--seeds", type=click.IntRange(1, 100), default=3, show_default=True)
@click.option("--draws", type=click.Choice(["uniform", "zipf"]), default="uniform", show_default=True)
@click.option("--local-id", metavar="COLUMN", help="LOCAL's id column, if it is not `id`.")
@click.option("--external-id", metavar="COLUMN", help="EXTERNAL's id column, if it is not `id`.")
@click.option("--encoder", "model", metavar="MODEL", help="For --policy lm: a hub name or a folder.")
@click.option("--prefix-tuning", is_flag=True, help="For --policy lm.")
@click.option("--attribute-encoding", is_flag=True, help="For --policy lm.")
@click.option("--plot", type=_output, metavar="FILE.svg", help="Draw the learning curve.")
@click.option("--project", metavar="DIR", expose_value=False, help="Accepted, but no project is needed.")
@json_option
def evaluate(
    local: Path,
    external: Path,
    matches: Path,
    policy: str,
    terms: int,
    interactions: int,
    seeds: int,
    draws: str,
    local_id: str | None,
    external_id: str | None,
    plot: Path | None,
    as_json: bool,
    **encoder: str | bool | None,
) -> None:
    """Simulate a user from MATCHES (columns local_id, external_id), and score a policy's queries."""
    from kgqa_dagster.config.augmentation import Querying
    from kgqa_dagster.files import write_text
    from kgqa_dagster.mediator.plot import learning_curve
    from kgqa_dagster.mediator.simulation import Simulation, summary

    encoder = {name: value for name, value in encoder.items() if value}
    if encoder and policy != "lm":
        raise KgqaError("--encoder, --prefix-tuning and --attribute-encoding need --policy lm.")
    if plot and plot.suffix.lower() != ".svg":
        raise KgqaError(f"{plot}: the plot is SVG, so give a name that ends in .svg.")
    settings = Querying.model_validate({"policy": policy, "terms": terms, "encoder": encoder})
    simulation = Simulation.from_files(local, external, matches, local_id, external_id)
    if simulation.unknown_pairs:
        say(f"{simulation.unknown_pairs:,} known matches were left out: their row or record does not exist", err=True)
    runs = [simulation.run(settings, seed, interactions, zipf=draws == "zipf") for seed in range(seeds)]
    found = summary(runs)
    found |= {"policy": policy, "terms": terms, "draws": draws, "rows": len(simulation.matches)}
    if plot:
        write_text(plot, learning_curve(runs, policy))
    if as_json:
        say_json(found)
        return
    say(f"{policy}, {terms} terms, {seeds} seeds of {interactions:,} {draws} draws; {found['rows']:,} matched rows")
    for label, key in (("at the end", "mrr"), (f"on {found['held_out_rows']:,} held-out rows", "mrr_held_out")):
        by_seed = found[f"{key}_by_seed"]
        say(f"MRR {label}: {found[key]:.3f} (seeds from {min(by_seed):.3f} to {max(by_seed):.3f})")
