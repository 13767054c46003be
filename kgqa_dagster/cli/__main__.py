from kgqa_dagster.cli import main

main(prog_name="kgqa")
