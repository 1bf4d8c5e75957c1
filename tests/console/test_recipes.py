from tests.pages import page


async def test_a_recipe_shows_its_runs_and_is_its_owners_alone(office, sitting, alice, serve):
    site = serve({"/": page("Tides")})
    done = await alice.gate.call("scrape_webpage", url=f"{site.url}/?q=Kiel", escalateTo="fetch")
    await alice.gate.call("save_recipe", name="tides", id=done.meta["run"], parameters={"port": "Kiel"})
    ran = await alice.gate.call("run_recipe", name="tides")
    for tool, arguments in (("run_recipe", {}), ("save_recipe", {"id": done.meta["run"]})):
        assert (await office.gus.gate.call(tool, name="tides", **arguments)).code == "not_found"

    root = await sitting("root")
    await root.by_keyboard(root.link("Recipes"))
    assert await root.faults() == []
    await root.by_keyboard(root.link("tides"))
    await root.shows("Kiel")
    await root.shows(ran.meta["run"])
    assert await root.faults() == []
    path = "/recipes/" + root.page.url.rpartition("/")[2]
    assert "Kiel" not in office["vera"].get(path).text
    assert office["vera"].get(f"{path}/export").status_code == 403
    assert office["gail"].get(path).status_code == 404
    await root.page.get_by_text("Delete this recipe").click()
    await root.by_keyboard(root.page.get_by_role("button", name="Delete"))
    assert (await alice.gate.call("run_recipe", name="tides")).code == "not_found"
