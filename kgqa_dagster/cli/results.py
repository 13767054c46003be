"""What `kgqa run` prints at the end: the funnel, a pair with its evidence, and the scores."""

from collections import Counter
from collections.abc import Sequence

from kgqa_dagster.benchmark.judge import verdicts
from kgqa_dagster.benchmark.statistics import BASELINES, differences, scores
from kgqa_dagster.cli.output import say, say_table
from kgqa_dagster.llm.spending import spending_table
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.stages.select import qa_dataset
from kgqa_dagster.step import Step


def show_results(pipeline: Pipeline, steps: Sequence[Step], relations: Sequence[str]) -> None:
    if relations:  # the others may be stale
        pipeline = Pipeline.of(pipeline.project.with_relations(relations))
    say()
    say_table(["asset", "rows", "dropped"], [_funnel_row(pipeline, step) for step in steps])
    if qa_dataset in steps:
        _show_pair(pipeline)
    if verdicts in steps:
        _show_scores(pipeline)
    project = pipeline.project
    say(f"\nSpent so far: ${spending_table(project)['cost_usd'].sum():,.4f} of ${project.budget_usd:,.2f}.")
    if project.writer_is_embedded:
        say("The embedded model is for trying the pipeline. A publishable dataset needs a stronger one.")


def _funnel_row(pipeline: Pipeline, step: Step) -> tuple[str, int, str]:
    tables = pipeline.current(step)
    drops = sum((Counter(table.drops) for table in tables), Counter())
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in drops.most_common())
    return step.name, sum(table.rows for table in tables), reasons


def _show_pair(pipeline: Pipeline) -> None:
    for table in [table for table in pipeline.current(qa_dataset) if table.rows][:1]:
        pair = table.scan().head(1).collect().row(0, named=True)
        say(f"\n{pair['x_name']} - {pair['y_name']} ({pair['relation']})\nQ: {pair['question']}\nA: {pair['answer']}")
        for sentence in pair["evidence"]:
            say(f"Evidence ({sentence['pmid']}, {sentence['start']}-{sentence['end']}): {sentence['text']}")


def _show_scores(pipeline: Pipeline) -> None:
    marks = pipeline.read(verdicts)
    table = scores(marks, "model", "format").to_dicts()
    counts = ["model", "format", "n", "abstained", "unscored"]
    accuracy = "{accuracy:.0%} ({ci_low:.0%} to {ci_high:.0%})"
    say()
    say_table(
        [*counts, "accuracy (95% interval)"],
        [[*(score[name] for name in counts), accuracy.format(**score) if score["n"] else None] for score in table],
    )
    for score in table:
        if rates := [f"{name.replace('_', ' ')} {score[name]:.0%}" for name in BASELINES if score[name] is not None]:
            say(f"Guessing on {score['model']}'s mcq items (chance is 25%): {', '.join(rates)}.")
    for pair in differences(marks).filter(ranked=False).to_dicts():
        say("{model} and {other} cannot be ranked on their {n:,} {format} items.".format(**pair))
