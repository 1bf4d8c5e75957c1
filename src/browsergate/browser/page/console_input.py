"""Runs a caller's JavaScript in the page's own world, as the DevTools console would."""

import json

from browsergate.browser.page.connection import Json
from browsergate.browser.page.frames import Frame, result_of

_GROUP = {"objectGroup": "script"}
_ITSELF = "function () { return this; }"


async def run_script(frame: Frame, source: str, node: int | None = None) -> str:
    """Returns the result as JSON, or in the console's words if it is no data. A function is called, a promise awaited.

    With `node`, the source must be a function, and is given that node. Without, it runs in the process's top frame.
    """
    session = frame.session

    async def call(function: str, on: Json, **options: object) -> Json:
        params = {"objectId": on["objectId"], "functionDeclaration": function, **options}
        return result_of(await session.send("Runtime.callFunctionOn", params))

    try:
        if node is not None:
            element = (await session.send("DOM.resolveNode", {"backendNodeId": node, **_GROUP}))["object"]
            arguments = [{"objectId": element["objectId"]}]
            result = await call(source.strip().rstrip(";"), element, arguments=arguments, awaitPromise=True)
        else:
            result = result_of(
                await session.send("Runtime.evaluate", {"expression": source, "replMode": True, **_GROUP})
            )
            if result["type"] == "function":
                result = await call("function () { return this(); }", result, awaitPromise=True)
            elif result.get("subtype") == "promise":
                result = await call(_ITSELF, result, awaitPromise=True)
        if "objectId" in result and result.get("subtype") in (None, "array") and result["type"] == "object":
            result = await call(_ITSELF, result, returnByValue=True)
    finally:
        session.post("Runtime.releaseObjectGroup", _GROUP)
    if "value" in result:
        return json.dumps(result["value"], ensure_ascii=False)
    return str(result.get("description", "undefined"))
