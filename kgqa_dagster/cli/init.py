"""`kgqa init`."""

from pathlib import Path

import click

from kgqa_dagster.cli.output import command, say


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), metavar="DIR")
@click.option("--sample", is_flag=True, help="Use the bundled sample and the embedded model, which need no key.")
def init(folder: Path, sample: bool) -> None:
    """Write a new project with its prompts and Dagster files. Nothing is overwritten."""
    from kgqa_dagster.config import PACKAGE, STARTER

    sources = [STARTER / "dagster.yaml", STARTER / "workspace.yaml", *sorted(STARTER.glob("prompts/*.md"))]
    files = {path.relative_to(STARTER): path.read_bytes() for path in sources}
    files[Path(".gitignore")] = b"/data/\n/state/\n"
    if sample:
        files |= {
            Path("sample", name): (PACKAGE / "sample" / name).read_bytes() for name in ("kg.csv", "passages.jsonl")
        }
        files[Path("kgqa.yaml")] = (STARTER / "kgqa.yaml").read_bytes().replace(b"kgqa_dagster/sample/", b"sample/")
    else:
        files[Path("kgqa.yaml")] = (PACKAGE / "config" / "new_project.yaml").read_bytes()
    for name, content in files.items():
        path = folder / name
        if path.exists():
            say(f"Kept {path} as it is.")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    if sample:
        say(f"Next: {command('run', folder)}")
    else:
        say(f"Put your e-mail address in {folder / 'kgqa.yaml'} and your key in OPENAI_API_KEY.")
        say(f"Next: {command('plan', folder)}")
