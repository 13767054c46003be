"""What `kgqa run` prints at the end: the funnel, a pair with its evidence, and the scores."""

from collections import Counter
from collections.abc import Sequence

from kgqa_dagster.benchmark.judge import verdicts
from kgqa_dagster.benchmark.statistics import scores
from kgqa_dagster.cli.output import say, say_table
from kgqa_dagster.llm.spending import spending_table
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.stages.select import qa_dataset
from kgqa_dagster.step import Step


def show_results(pipeline: Pipeline, steps: Sequence[Step]) -> None:
    say()
    say_table(["asset", "rows", "dropped"], [_funnel_row(pipeline, step) for step in steps])
    if qa_dataset in steps:
        _show_pair(pipeline)
    if verdicts in steps:
        _show_scores(pipeline)
    project = pipeline.project
    say(f"\nSpent so far: ${spending_table(project)['cost_usd'].sum():,.4f} of ${project.budget_usd:,.2f}.")
    if project.roles and project.models[project.roles.writer].local:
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
    rows = []
    for score in scores(pipeline.read(verdicts), "model", "format").to_dicts():
        accuracy = "{accuracy:.0%} ({ci_low:.0%} to {ci_high:.0%})".format(**score) if score["n"] else None
        rows.append((score["model"], score["format"], score["n"], score["unscored"], accuracy))
    say()
    say_table(["model", "format", "n", "unscored", "accuracy (95% interval)"], rows)
