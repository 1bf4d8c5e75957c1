"""browsergate profiles"""

import typer

from browsergate.cli.profiles import records, sign_ins

app = typer.Typer(help="Keep signed-in browser state.", no_args_is_help=True)
app.add_typer(records.app)
app.add_typer(sign_ins.app)
