"""Runs the model's own JavaScript, in the page's world. Whether it may is the host's decision."""

from browsergate.browser.actions import targets
from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.host import ActionStep
from browsergate.browser.actions.schema import Action
from browsergate.browser.page import CdpError, ScriptError
from browsergate.browser.page.console_input import run_script
from browsergate.errors import ActionFailed, PolicyDenied

_MAX_RESULT_LENGTH = 100_000


async def evaluate(context: ActionContext, action: Action) -> str:
    if context.quoter.secrets:
        raise PolicyDenied("Scripts cannot run once a secret has been typed. Use snapshot, read or extract.")
    target = await targets.by_ref(context, action.ref) if action.ref else None
    await context.announce(target.step(action, "run a script on") if target else ActionStep(action, "run a script"))
    world = target.world if target else await context.top()
    await world.call("arm")
    node = (await world.node(target.element)).id if target else None
    try:
        shown = await context.tab.run(run_script(world.frame, action.text or "", node), frame=world.frame)
    except ScriptError as error:
        thrown = context.quoter.quote(error.message.partition("\n    at ")[0], 500)
        raise ActionFailed(f"The script threw {thrown}. Correct it and run it again.") from None
    except CdpError as error:
        reason = context.quoter.line(error.message.splitlines()[0], 200)
        raise ActionFailed(
            f"The script gave no result ({reason}). Return plain data; with a ref, give a function."
        ) from None
    await context.settle(world)
    return context.quoter.line(shown, _MAX_RESULT_LENGTH)
