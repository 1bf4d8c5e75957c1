"""Runs the model's own JavaScript, in the page's world. Whether it may is the host's decision."""

import json

from browsergate.browser.actions import targets
from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.host import ActionStep
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.tab import Json
from browsergate.browser.page import CdpError
from browsergate.errors import ActionFailed, PolicyDenied

_MAX_RESULT_LENGTH = 100_000


async def evaluate(context: ActionContext, action: Action) -> str:
    if context.quoter.secrets:
        raise PolicyDenied("Scripts cannot run once a secret has been typed. Use snapshot, read or extract.")
    target = await targets.by_ref(context, action.ref) if action.ref else None
    await context.announce(target.step(action, "run a script on") if target else ActionStep(action, "run a script"))
    world = target.world if target else await context.top()
    await world.call("arm")

    async def send(method: str, **params: object) -> Json:
        reply = await context.tab.run(world.session.send(method, params), session=world.session)
        if details := reply.get("exceptionDetails"):
            thrown = details.get("exception", {})
            message = str(thrown.get("description", thrown.get("value", details["text"]))).split("\n    at ")[0]
            raise ActionFailed(f"The script threw {context.quoter.quote(message, 500)}. Correct it and run it again.")
        return reply

    async def call(function: str, on: Json, **options: object) -> Json:
        reply = await send("Runtime.callFunctionOn", objectId=on["objectId"], functionDeclaration=function, **options)
        result: Json = reply["result"]
        return result

    try:
        if target:
            node = (await world.node(target.element))["backendNodeId"]
            element = (await send("DOM.resolveNode", backendNodeId=node, objectGroup="script"))["object"]
            function = (action.text or "").strip().rstrip(";")
            result = await call(function, element, arguments=[{"objectId": element["objectId"]}], awaitPromise=True)
        else:
            reply = await send("Runtime.evaluate", expression=action.text, replMode=True, objectGroup="script")
            result = reply["result"]
            if result["type"] == "function":
                result = await call("function () { return this(); }", result, awaitPromise=True)
            elif result.get("subtype") == "promise":
                result = await call("function () { return this; }", result, awaitPromise=True)
        if "objectId" in result and result.get("subtype") in (None, "array") and result["type"] == "object":
            result = await call("function () { return this; }", result, returnByValue=True)
    except CdpError as error:
        reason = context.quoter.line(error.message.splitlines()[0], 200)
        raise ActionFailed(
            f"The script gave no result ({reason}). Return plain data; with a ref, give a function."
        ) from None
    finally:
        context.waits.spawn(world.session.send("Runtime.releaseObjectGroup", {"objectGroup": "script"}))
    await context.settle(world)
    shown = (
        json.dumps(result["value"], ensure_ascii=False) if "value" in result else result.get("description", "undefined")
    )
    return context.quoter.line(shown, _MAX_RESULT_LENGTH)
