"""The tools `create_profile`, `list_profiles` and `delete_profile`."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from browsergate.approvals.questions import Question
from browsergate.backends.hyperbrowser.api import api_key
from browsergate.policy.decision import Decision
from browsergate.policy.grants import LOCAL, ToolPattern
from browsergate.policy.patterns import SitePattern
from browsergate.runs.blocks import Block
from browsergate.tools.tool import Arguments, Tool

if TYPE_CHECKING:
    from browsergate.runs.run import Run
    from browsergate.tools.services import Services
    from browsergate.vault import ProfileSettings

_DAY = 86_400
_MAX_A_PAGE = 100


def _site(text: str) -> str:
    return str(SitePattern.parse(text))


class CreateProfile(Arguments):
    name: str | None = None
    purpose: str | None = None
    environment: str | None = None
    sites: list[Annotated[str, AfterValidator(_site)]] = Field([], description="Default: the first it is used on")
    tools: list[ToolPattern] = Field([])
    expires_in_days: float | None = Field(None, gt=0, le=36_500)

    def terms(self) -> ProfileSettings:
        from browsergate.vault import ProfileSettings

        return ProfileSettings(
            name=(self.name or "").strip() or None,
            purpose=self.purpose or None,
            environment=self.environment or None,
            sites=tuple(map(SitePattern.parse, dict.fromkeys(self.sites))),
            tools=tuple(self.tools) or ("*",),
            expires=self.expires_in_days and time.time() + self.expires_in_days * _DAY,
        )


class ListProfiles(Arguments):
    page: int = Field(1, gt=0)
    limit: int = Field(10, gt=0)


class DeleteProfile(Arguments):
    profile_id: str


async def _create(arguments: CreateProfile, run: Run, services: Services) -> None:
    _check_grant(run)
    terms = arguments.terms()
    await services.vault.profiles.check_new(run.principal, terms)
    await _confirm(run, f"Creating {f'profile {terms.name}' if terms.name else 'a profile'}", terms)
    profile = await services.vault.profiles.create(run.principal, terms, by=run)
    await run.emit(Block.json(profile.described()))


async def _list(arguments: ListProfiles, run: Run, services: Services) -> None:
    profiles = await services.vault.profiles.visible(run.principal, run.permit)
    size = min(arguments.limit, _MAX_A_PAGE)
    page = [profile.described() for profile in profiles[(arguments.page - 1) * size : arguments.page * size]]
    reply = {"profiles": page, "totalCount": len(profiles), "page": arguments.page, "perPage": size}
    await run.emit(Block.json(reply))
    if api_key() and run.principal == LOCAL and not any(profile.hosted_id for profile in profiles):
        run.note("Hosted profiles are listed once a person has run: browsergate profiles adopt --all")


async def _delete(arguments: DeleteProfile, run: Run, services: Services) -> None:
    _check_grant(run)
    profile = await services.vault.profiles.find(run.principal, arguments.profile_id)
    await _confirm(run, f"Deleting {profile}", profile, "Its sign-ins cannot be brought back.")
    if profile.hosted_id:
        from browsergate.backends.hyperbrowser import profiles as hosted

        await hosted.delete(services.backends.api(run), profile.hosted_id)
    await services.vault.profiles.delete(profile, by=run)
    id = profile.hosted_id if arguments.profile_id.strip() == profile.hosted_id else profile.id
    await run.emit(Block("text", f"Successfully deleted profile with ID: {id}"))


def _check_grant(run: Run) -> None:
    reason = f"{run.principal.name} may not create or delete profiles"
    remedy = "A person can, with browsergate profiles."
    Decision(run.permit.profiles != "deny", f"{run.permit.rule}, profiles", reason, remedy).enforce()


async def _confirm(run: Run, summary: str, terms: ProfileSettings, *caveats: str) -> None:
    from browsergate.vault.profiles import moment

    if run.permit.profiles == "allow":
        return
    fields = {
        "purpose": terms.purpose,
        "environment": terms.environment,
        "sites": ", ".join(map(str, terms.sites)) or "the first that it is used on",
        "tools": ", ".join(terms.tools),
        "expires": moment(terms.expires) or "never",
    }
    await run.confirm(Question(summary, tuple((name, text) for name, text in fields.items() if text), caveats=caveats))


CREATE_PROFILE = Tool(
    "create_profile", "Create a profile that keeps sign-ins, for sessionOptions.profile.", CreateProfile, _create
)
LIST_PROFILES = Tool("list_profiles", "List your profiles.", ListProfiles, _list, read_only=True)
DELETE_PROFILE = Tool("delete_profile", "Delete a profile and its sign-ins.", DeleteProfile, _delete, destructive=True)
