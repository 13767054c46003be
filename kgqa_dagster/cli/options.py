"""Options that several commands take."""

from pathlib import Path

import click

project_option = click.option(
    "--project", "root", type=click.Path(path_type=Path), default=".", metavar="DIR", help="The folder with kgqa.yaml."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
select_option = click.option(
    "--select",
    multiple=True,
    metavar="ASSET",
    help="An asset or group, with all upstream of it. Default: the main chain.",
)
relation_option = click.option("--relation", "relations", multiple=True, metavar="R", help="Only this relation.")
