import pytest

from browsergate.errors import ActionFailed, InvalidInput


async def test_evaluate_takes_expressions_and_functions_in_the_pages_world(user):
    await user.open("<button>Go</button><script>const answer = 42</script>")
    for script, result in [("answer", "42"), ("async () => ({a: [answer]})", '{"a": [42]}'), ("await 1", "1")]:
        assert (await user.do("evaluate", text=script)).text == result
    assert (await user.do("evaluate", "Go", text="el => el.localName")).text == '"button"'
    with pytest.raises(ActionFailed, match="nope is not defined"):
        await user.do("evaluate", text="nope")


async def test_logs_keep_the_latest_entries_only(user):
    await user.open("<script>for (let n = 0; n < 250; n++) console.log(`n${n}`); fetch('/api'); nope</script>")
    console = [line for line in (await user.do("console")).text.splitlines() if not line.startswith(" at ")]
    assert len(console) == 201
    assert "earlier messages were dropped" in console[0]
    assert 'exception "ReferenceError: nope is not defined"' in console
    assert (await user.do("network", text="api")).text.startswith(f"GET {user.site.url}/api 404 #2")


async def test_a_pages_tool_is_listed_and_called_only_with_valid_input(user):
    await user.open("""<p id=p></p><script>document.modelContext?.registerTool({name: "add",
        description: "Adds an item",
        inputSchema: {type: "object", properties: {sku: {type: "string", pattern: "^A"}}, required: ["sku"]},
        execute: async ({sku}) => { p.append(sku); return `Added ${sku}` }})</script>""")
    if not await user.driver.page.evaluate("'modelContext' in document"):
        pytest.skip("this Chromium has no WebMCP")
    assert 'webmcp "add" "Adds an item" input={' in user.seen
    for given, reason in [({}, "'sku' is a required"), ({"sku": "B1"}, "does not match")]:
        with pytest.raises(InvalidInput, match=reason):
            await user.do("webmcp", tool="add", input=given)
    assert "Added A1" in (await user.do("webmcp", tool="add", input={"sku": "A1"})).text
    assert await user.driver.changes() == '+ "A1"'
    assert "webmcp" not in await user.act("navigate", url="/elsewhere")
