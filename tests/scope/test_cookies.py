import pytest

from browsergate.policy.urls import Url
from browsergate.scope.cookies import CookieJar


@pytest.mark.parametrize(
    ("origin", "set_cookie", "url", "sent"),
    [
        ("https://a.example", "k=v", "https://a.example/x", True),
        ("https://a.example", "k=v", "https://sub.a.example/", False),
        ("https://a.example", "k=v; Domain=a.example", "https://sub.a.example/", True),
        ("https://a.example", "k=v; Domain=b.example", "https://b.example/", False),
        ("https://a.example", "k=v; Secure", "http://a.example/", False),
        ("https://a.example", "k=v; Path=/in", "https://a.example/inside", False),
        ("https://a.example", "k=v; Max-Age=0", "https://a.example/", False),
        ("http://localhost:3000", "k=v; Secure", "http://localhost:3000/", True),
        ("http://127.0.0.1:3000", "k=v", "http://127.0.0.2:3000/", False),
        ("http://nas.local", "k=v", "http://nas/", False),
        ("http://nas", "k=v", "http://nas.local/", False),
        ("http://nas", "k=v; Domain=nas", "http://nas/", True),
        ("https://ann.github.io", "k=v; Domain=github.io", "https://bo.github.io/", False),
        ("https://shop.example.co.uk", "k=v; Domain=.CO.uk", "https://other.co.uk/", False),
        ("https://shop.example.co.uk", "k=v; Domain=example.co.uk", "https://example.co.uk/", True),
        ("https://a.example/in/page", "k=v", "https://a.example/out", False),
        ("https://a.example", "k=v; Expires=Wed, 21-Oct-2015 07:28:00 GMT", "https://a.example/", False),
        ("https://a.example", "k=v; Expires=Wed, 21 Oct 2015 07:28:00 GMT; Max-Age=60", "https://a.example/", True),
        ("http://a.example", "k=v; Secure", "https://a.example/", False),
    ],
)
def test_a_cookie_goes_where_a_browser_sends_it_also_after_a_trip_through_one(origin, set_cookie, url, sent):
    cookies, copy = CookieJar(), CookieJar()
    cookies.receive(Url.parse(origin), [set_cookie])
    copy.replace(cookies.export())
    assert cookies.header(Url.parse(url)) == copy.header(Url.parse(url)) == ("k=v" if sent else None)
    assert {cookie["domain"].lstrip(".") for cookie in cookies.export()} <= {
        Url.parse(origin).site.host,
        "example.co.uk",
    }


@pytest.mark.parametrize(("attribute", "same_site"), [("", "Lax"), ("; samesite=none", "None"), ("; SameSite", "Lax")])
def test_a_cookie_goes_to_other_sites_only_if_it_says_so(attribute, same_site):
    cookies = CookieJar()
    cookies.receive(Url.parse("https://a.example"), [f"k=v; Secure{attribute}"])
    assert cookies.export()[0]["sameSite"] == same_site
