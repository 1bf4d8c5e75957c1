"""The options that the `profiles` commands share."""

from typing import Annotated

import typer
from pydantic import ValidationError

from browsergate.config.schema import describe
from browsergate.errors import InvalidInput
from browsergate.tools.profiles import CreateProfile
from browsergate.vault import ProfileSettings

Name = Annotated[str, typer.Argument(metavar="NAME", help="The profile's name or id.")]
Owner = Annotated[str, typer.Option(help="The caller whose it is.")]
Tenant = Annotated[str, typer.Option(help="The owner's tenant.")]
Sites = Annotated[list[str] | None, typer.Option("--site", help="A site that it is for. Repeat for more.")]
Tools = Annotated[list[str] | None, typer.Option("--tool", help="A tool that may use it. Default: all.")]


def parse_terms(**given: object) -> ProfileSettings:
    try:
        terms = CreateProfile.model_validate(given).terms()
    except ValidationError as error:
        raise InvalidInput(f"{describe(error, first_index=1)}.") from None
    terms.check()
    return terms
