from kgqa_dagster.cli.output import say_table


def test_a_long_table_has_a_line_for_each_row_and_keeps_text_as_text(capsys):
    say_table(["name", "n"], [["{0} [b]\x1b", 1000 * i] for i in range(101)])
    lines = capsys.readouterr().out.splitlines()
    assert (len(lines), lines[0], lines[-1]) == (102, "name            n", "{0} [b]   100,000")
