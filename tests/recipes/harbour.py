"""A site with a sign-in, a booking form behind it and an export. Its own list of bookings is the judge."""

import secrets
from urllib.parse import parse_qsl

from aiohttp import web

PASSWORD = "mast-and-boom-7"
_PORTS = {"Kiel": "11", "Oslo": "12", "Riga": "13"}
_SIGN_IN = """<form method=post action=/in><label>Password <input type=password name=password></label>
<button>Sign in</button></form>"""


class Harbour:
    def __init__(self, serve):
        self.bookings = []
        # What the tests change about the form.
        self.extra, self.button, self.status = "", "<button>Book</button>", 303
        self.site = serve({"/": self._form, "/in": self._sign_in, "/book": self._book, "/done": self._done})
        self.site.routes["/export"] = self._export
        self.url = self.site.url
        self.needs_sign_in = False
        self._tokens = set()

    async def _form(self, request):
        if self.needs_sign_in and "sid" not in request.cookies:
            return _page(_SIGN_IN)
        self._tokens.add(token := secrets.token_hex(12))
        options = "".join(f"<option value={id}>{port}" for port, id in _PORTS.items())
        return _page(f"""<h1>Berths</h1><form method=post action=/book><input type=hidden name=csrf value={token}>
            <label>Ship <input name=ship></label><label>Port <select name=port>{options}</select></label>
            {self.extra}{self.button}</form><a href=/export download>Export</a>""")

    async def _sign_in(self, request):
        response = web.Response(status=303, headers={"Location": "/"})
        if self._fields()["password"] == PASSWORD:
            response.set_cookie("sid", secrets.token_hex(16), max_age=3600)
        return response

    async def _book(self, request):
        fields = self._fields()
        self._tokens.remove(fields.pop("csrf"))
        if self.status != 303:
            return _page("<p>That ship is unknown.</p>", self.status)
        self.bookings.append(fields)
        return web.Response(status=303, headers={"Location": "/done"})

    async def _done(self, request):
        return _page(f"<p>Booked for {self.bookings[-1]['ship']}.</p>")

    async def _export(self, request):
        headers = {"Content-Disposition": 'attachment; filename="bookings.csv"'}
        return web.Response(text="".join(f"{each['ship']}\n" for each in self.bookings), headers=headers)

    def _fields(self):
        return dict(parse_qsl(self.site.log[-1].body.decode(), keep_blank_values=True))


def _page(body, status=200):
    return web.Response(text=f"<!doctype html><title>Harbour</title>{body}", content_type="text/html", status=status)


async def record_booking(model, harbour, name, **arguments):
    """Books Kiel for the Gorch Fock, and saves that with both as parameters."""
    await model.open(harbour.url, **arguments)
    if "Sign in" in model.seen:
        await model.do("fill", "Password", text="{{secret:harbour}}")
        await model.do("click", "Sign in")
    await model.do("click", text="Not on the page")
    await model.do("fill", "Ship", text="Gorch Fock")
    await model.do("select", "Port", text="Kiel")
    await model.do("click", "Book")
    parameters = {"ship": "Gorch Fock", "port": "Kiel"}
    saved = await model.gate.call("save_recipe", name=name, id=model.sessions[-1], parameters=parameters)
    assert saved.code is None, saved
    await model.close()
    model.person.questions.clear()
    return saved
