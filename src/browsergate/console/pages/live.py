"""The Live pages, for watching, stopping and taking over open sessions."""

from pydantic import TypeAdapter, ValidationError
from starlette.responses import JSONResponse, Response

from browsergate.approvals.questions import one_line
from browsergate.browser.actions import Action
from browsergate.console.request import ConsoleRequest, page
from browsergate.errors import InvalidInput, NotFound
from browsergate.live.session_directory import LiveSession, SessionDirectory

_ACTIONS = TypeAdapter(list[Action])
# The actions of a mouse and a keyboard. The others would run scripts, or reach files and secrets.
_BY_HAND = ("click", "drag", "scroll", "type", "press", "back", "reload")
_FIELDS = {"action", "x", "y", "to_x", "to_y", "dx", "dy", "text", "key"}


@page("/live")
async def sessions(visit: ConsoleRequest) -> Response:
    return await visit.render("sessions.html", sessions=await SessionDirectory(visit.repositories).all(visit.tenant))


@page("/live/{id}")
async def view(visit: ConsoleRequest) -> Response:
    _, session = await _find(visit)
    refusal = session.refusal(visit.principal) if visit.has("approver") else "your role, viewer, only watches"
    mine = session.claimant == visit.principal.name and not refusal
    return await visit.render("live.html", session=session, refusal=refusal, mine=mine)


@page("/live/{id}/state")
async def state(visit: ConsoleRequest) -> Response:
    directory, session = await _find(visit)
    hidden = _why_hidden(visit, session)
    if not hidden:
        await directory.watch(session, visit.principal)
    return JSONResponse(
        {
            "page": one_line(session.page),
            "drawn": 0 if hidden else session.drawn,
            "hidden": hidden,
            "claimed": session.claimant == visit.principal.name,
            "driving": session.driver == session.claimant == visit.principal.name,
            "notice": "" if hidden else one_line(session.notice),
        }
    )


@page("/live/{id}/frame")
async def frame(visit: ConsoleRequest) -> Response:
    directory, session = await _find(visit)
    if _why_hidden(visit, session) or not (picture := await directory.frame(session)):
        raise NotFound("there is no picture to show.")
    return Response(picture, media_type="image/jpeg")


@page("/live/{id}/take-over", "approver", "POST")
async def take_over(visit: ConsoleRequest) -> Response:
    directory, session = await _find(visit)
    await directory.take_over(session, visit.principal)
    return visit.redirect(f"/live/{session.id}")


@page("/live/{id}/hand-back", "approver", "POST")
async def hand_back(visit: ConsoleRequest) -> Response:
    directory, session = await _find(visit)
    await directory.hand_back(session, visit.principal)
    # Answered in place: after `profiles login`, this console is gone before a redirect could be followed.
    return await visit.render("handed_back.html", session=session)


@page("/live/{id}/input", "approver", "POST")
async def drive(visit: ConsoleRequest) -> Response:
    directory, session = await _find(visit)
    try:
        actions = _ACTIONS.validate_json(visit["actions"])
    except ValidationError:
        raise InvalidInput("those are not actions.") from None
    if any(each.action not in _BY_HAND or each.model_fields_set - _FIELDS for each in actions):
        raise InvalidInput(f"a person can {', '.join(_BY_HAND)}, and no more.")
    await directory.send(session, visit.principal, actions)
    return Response(status_code=204)


@page("/live/{id}/stop", "approver", "POST")
async def stop(visit: ConsoleRequest) -> Response:
    directory, session = await _find(visit)
    await directory.stop(session, visit.principal)
    return visit.redirect(f"/runs/{session.run}")


async def _find(visit: ConsoleRequest) -> tuple[SessionDirectory, LiveSession]:
    directory = SessionDirectory(visit.repositories)
    return directory, await directory.get(visit["id"], visit.tenant)


def _why_hidden(visit: ConsoleRequest, session: LiveSession) -> str:
    if session.driver not in (None, visit.principal.name):
        return f"{session.driver} has taken over. Only they see the page until they hand back."
    if session.private and not visit.sees_private(session.owner):
        return "This session is signed in somewhere. Only its owner and approvers see it."
    return ""


ROUTES = sessions, view, state, frame, take_over, hand_back, drive, stop
