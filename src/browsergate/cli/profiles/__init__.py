"""The `profiles` commands."""

import typer

from browsergate.cli.profiles import manage, sign_in

app = typer.Typer(help="Keep signed-in browser state.", no_args_is_help=True)
app.add_typer(manage.app)
app.add_typer(sign_in.app)
