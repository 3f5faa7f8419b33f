"""SQL that the user sees as it is run."""

from textwrap import indent

from harness.database import Database


def show_and_run(database: Database, script: str, **values: object) -> None:
    """Run statements that each end a line with a semicolon; %(name)s is a quoted value."""
    print()
    for template in script.strip().removesuffix(";").split(";\n"):
        statement = database.render(template, values)
        print(indent(f"{statement};", "  "))
        database.execute(statement)
        while database.notices:
            print(database.notices.pop(0))
    print()
