"""The console in a real browser tab."""

from pathlib import Path

from playwright.async_api import expect

AXE = Path(__file__).parents[1] / "sites/node_modules/axe-core/axe.min.js"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
_OPTIONS = {"resultTypes": ["violations"], "preload": False}
# The markup is the same at any size and in any colours, so only these rules can find more.
_OF_LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]

expect.set_options(timeout=30_000)


class Screen:
    def __init__(self, page):
        self.page, self.main = page, page.locator("main")
        # Errors in the console's scripts, breaches of its content security policy, and dialogs.
        self.troubles, self.requests = [], []
        page.on("pageerror", lambda error: self.troubles.append(str(error)))
        page.on("console", lambda line: "Content Security" in line.text and self.troubles.append(line.text))
        page.on("dialog", lambda dialog: self.troubles.append(dialog.message))
        page.on("request", lambda request: self.requests.append(request.url))

    async def sign_in(self, url, token):
        await self.page.goto(f"{url}/console/")
        await self.page.get_by_label("Console token").fill(token)
        await self.page.keyboard.press("Enter")
        await self.arrive()

    async def arrive(self):
        await expect(self.button("Sign out")).to_be_visible()
        await self.page.wait_for_load_state()
        self.root = await self.page.evaluate("location.origin + document.body.dataset.root")

    async def go(self, path):
        return await self.page.goto(self.root + path)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    async def shows(self, text):
        await expect(self.main).to_contain_text(text, use_inner_text=True)

    async def tab_to(self, control):
        await expect(control).to_be_visible()
        await self.page.wait_for_load_state()
        for _ in range(100):
            if await control.evaluate("control => control === document.activeElement"):
                return
            await self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {control}")

    async def by_keyboard(self, control, text=""):
        """Tabs to it, types, and presses Enter, which must load a page."""
        await self.tab_to(control)
        await self.page.keyboard.type(text)
        async with self.page.expect_navigation():
            await self.page.keyboard.press("Enter")

    async def picture_width(self, picture):
        await expect(picture).to_be_visible()
        return await picture.evaluate("image => image.decode().then(() => image.naturalWidth)")

    async def faults(self):
        """What axe-core finds, of any weight, on a light desktop and a dark phone; and sideways scrolling."""
        await self.page.evaluate(AXE.read_text())
        found = []
        for size, scheme, rules in ((PHONE, "dark", {"runOnly": _OF_LOOKS}), (DESKTOP, "light", {})):
            await self.page.set_viewport_size(size)
            await self.page.emulate_media(color_scheme=scheme)
            report = await self.page.evaluate("options => axe.run(options)", _OPTIONS | rules)
            found += [f"{scheme}: {each['id']}: {each['nodes'][0]['html']}" for each in report["violations"]]
            if await self.page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                found.append(f"it is wider than {size['width']} px")
        return found
