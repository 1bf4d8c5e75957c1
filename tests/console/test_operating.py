"""Profiles, policy, the audit log and the halt switch."""

from playwright.async_api import expect

from tests.server.http.service import until

READ = {"outputFormat": ["markdown"], "escalateTo": "fetch"}


async def test_a_profile_shows_its_owner_expiry_and_uses(office, sitting, alice, shop):
    made = await alice.gate.call("create_profile", name="harbour", purpose="Ordering rope", expiresInDays=30)
    id = made.json()["id"]
    used = await alice.gate.call("scrape_webpage", url=shop.url, sessionOptions={"profile": {"id": id}}, **READ)
    vera = await sitting("vera")
    await vera.by_keyboard(vera.link("Profiles"))
    for fact in ("alice", "Ordering rope", shop.address, "in 30 days"):
        await expect(vera.page.get_by_role("row", name="harbour")).to_contain_text(fact)
    assert await vera.faults() == []
    await vera.by_keyboard(vera.link("harbour"))
    assert await vera.faults() == []
    await vera.by_keyboard(vera.link("scrape_webpage"))
    await vera.shows(used.meta["run"])
    assert "harbour" not in office["gail"].get("/profiles").text
    assert office["gail"].get(f"/profiles/{id}").status_code == 404


async def test_the_policy_page_says_whether_and_by_which_rule(office, sitting, shop):
    root = await sitting("root")
    await root.by_keyboard(root.link("Policy"))
    await root.page.get_by_label("Who").fill("alice")
    await root.page.get_by_label("Tool").select_option("browser_act")
    await root.page.get_by_label("Method").select_option("POST")
    await root.by_keyboard(root.page.get_by_label("URL"), f"{shop.url}/orders")
    await root.shows(f"by grant 1, writes: POST {shop.url}/orders is held until a person approves")
    assert await root.faults() == []
    assert shop.connections == 0

    def asked(name, url):
        return office[name].get(f"/policy?who=alice&url={url}").text

    assert "Refused by network.deny_domains" in asked("root", "https://inbox.webmail.example")
    assert "Refused by own ports" in asked("root", office.url)
    assert "globex-only" not in asked("root", shop.url)
    assert "vera may not use scrape_webpage" in asked("vera", shop.url)


async def test_an_admin_halts_and_resumes_their_own_tenant_alone(office, sitting, shop):
    async def codes():
        return [
            (await each.gate.call("scrape_webpage", url=shop.url, **READ)).code for each in (office.alice, office.gus)
        ]

    assert [office[name].post("/halt").status_code for name in ("vera", "carol")] == [403, 403]
    root = await sitting("root")
    await root.by_keyboard(root.link("Halt"))
    await root.page.get_by_label("Reason").fill("A drill")
    await root.by_keyboard(root.button("Halt"))
    assert await codes() == ["halted", None]
    assert await root.faults() == []
    assert ["Halted:" in office[name].get("/runs").text for name in ("vera", "gail")] == [True, False]
    assert [office[name].post("/resume", kind="all", tenant="acme").status_code for name in ("carol", "gail")] == [
        403,
        403,
    ]
    await root.by_keyboard(root.button("Resume"))
    assert await codes() == [None, None]

    office["gail"].post("/halt", tenant="acme")
    assert await codes() == [None, "halted"]
    assert office["gail"].post("/resume", kind="all", tenant="globex").status_code == 303


async def test_an_admin_verifies_the_audit_log_and_everyone_sees_the_verdict(office, sitting):
    assert office["carol"].post("/audit/verify").status_code == 403
    root = await sitting("root")
    await root.by_keyboard(root.link("Audit"))
    await root.by_keyboard(root.button("Verify now"))
    await root.shows("Intact")
    await expect(root.button("Verify now")).to_be_visible()
    assert await root.faults() == []
    assert "Entries" not in until(lambda: "Intact" in (text := office["vera"].get("/audit").text) and text)
