"""Puts the page together."""

import hashlib
from base64 import b64encode
from pathlib import Path

import jinja2
import polars as pl

from kgqa_dagster.gene_sets.steps import stored_html
from kgqa_dagster.publish.provenance import double_roles, model_name, provenance
from kgqa_dagster.publish.report import sections
from kgqa_dagster.publish.report.pairs import packed_pairs
from kgqa_dagster.publish.report.stored import Stored
from kgqa_dagster.publish.review.agreement import agreement
from kgqa_dagster.stages.reviews import review_files

FOLDER = Path(__file__).with_name("templates")
TEMPLATES = sorted(FOLDER.iterdir())


def render(stored: Stored, benchmark_scores: pl.DataFrame, outdated: dict[str, str]) -> str:
    project, verdicts = stored.project, stored.scan("verdicts").collect()
    tables = [table for tables in stored.tables.values() for table in tables]
    script = (FOLDER / "pairs.js").read_text(encoding="utf-8")
    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    for name, form in {"whole": "{:,.0f}", "percent": "{:.1%}", "decimal": "{:z.2f}", "dollars": "${:,.4f}"}.items():
        jinja.filters[name] = lambda value, form=form: "–" if value is None else form.format(value)
    return jinja.get_template("page.html").render(
        about=provenance(project, tables),
        models={name: model_name(project, name) for name in project.models_in("contestant")},
        double_roles=double_roles(project),
        embedded_writer=project.writer_is_embedded,
        outdated=outdated,
        budget=project.budget_usd,
        cost=sections.cost(stored),
        funnel=sections.funnel(stored),
        benchmark=sections.benchmark(verdicts, benchmark_scores),
        ablation=sections.ablation(stored),
        conflicts=sections.conflicts(stored),
        review=agreement(project, stored.scan("grades").drop("sources").collect()) if review_files(project) else None,
        gene_sets=stored_html(project, stored.store),
        pairs=packed_pairs(stored, verdicts),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
