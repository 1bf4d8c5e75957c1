"""The viewports and user agents that the gateway presents to sites."""

from dataclasses import dataclass

_ENGINE = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0"
# Also the name that robots.txt is read for.
PRODUCT = "browsergate"


@dataclass(frozen=True, slots=True)
class Device:
    width: int
    height: int
    mobile: bool
    user_agent: str


DEVICES = {
    "desktop": Device(1280, 800, False, f"Mozilla/5.0 (X11; Linux x86_64) {_ENGINE} Safari/537.36 {PRODUCT}"),
    "mobile": Device(390, 844, True, f"Mozilla/5.0 (Linux; Android 10; K) {_ENGINE} Mobile Safari/537.36 {PRODUCT}"),
}
