// Passes a person's pointer and keys on to the session that they have taken over, in order.
const MODIFIERS = ["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock", "Dead", "Process", "Unidentified"];
const DRAG_PIXELS = 6;

export function drive(live, warn) {
  const screen = document.getElementById("screen");
  const picture = screen.querySelector("img");
  const queue = [];
  let sending = Promise.resolve();
  let pressed = null;

  async function flush() {
    if (!queue.length) return;
    const body = new URLSearchParams({ csrf: live.dataset.csrf, actions: JSON.stringify(queue.splice(0)) });
    const response = await fetch(`${live.dataset.address}/input`, { method: "POST", body }).catch(() => null);
    live.toggleAttribute("data-failed", !response?.ok);
    if (!response?.ok) warn("That did not reach the session. Check the page, and try again.");
  }

  function send(action) {
    const last = queue.at(-1);
    if (action.action === "type" && last?.action === "type") last.text += action.text;
    else queue.push(action);
    sending = sending.then(flush);
  }

  function point(event) {
    const box = picture.getBoundingClientRect();
    const scale = picture.naturalWidth / box.width;
    return { x: Math.round((event.clientX - box.left) * scale), y: Math.round((event.clientY - box.top) * scale) };
  }

  picture.addEventListener("pointerdown", (event) => (pressed = event.button ? null : point(event)));
  picture.addEventListener("pointerup", (event) => {
    if (!pressed) return;
    const { x, y } = point(event);
    const dragged = Math.hypot(x - pressed.x, y - pressed.y) > DRAG_PIXELS;
    send(dragged ? { action: "drag", ...pressed, toX: x, toY: y } : { action: "click", ...pressed });
    pressed = null;
  });

  // A wheel gives dozens of events a second, and each scroll waits for the page to settle.
  let wheel = null;
  picture.addEventListener("wheel", (event) => {
    event.preventDefault();
    if (!wheel) {
      wheel = { action: "scroll", ...point(event), dx: 0, dy: 0 };
      setTimeout(() => {
        send(wheel);
        wheel = null;
      }, 150);
    }
    wheel.dx += event.deltaX;
    wheel.dy += event.deltaY;
  }, { passive: false });

  screen.addEventListener("keydown", (event) => {
    const { key } = event;
    const command = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (MODIFIERS.includes(key) || (command && key === "v")) return;
    event.preventDefault();
    if (key === "Escape") document.querySelector("#hand-back button").focus();
    else if ([...key].length === 1 && !command) send({ action: "type", text: key });
    else send({ action: "press", key: `${command ? "ControlOrMeta+" : ""}${event.shiftKey ? "Shift+" : ""}${key}` });
  });

  document.addEventListener("paste", (event) => {
    if (document.activeElement === screen) send({ action: "type", text: event.clipboardData.getData("text") });
  });

  const typing = document.getElementById("typing");
  typing.addEventListener("submit", (event) => {
    event.preventDefault();
    if (typing.elements.text.value) send({ action: "type", text: typing.elements.text.value });
    typing.reset();
  });
  typing.addEventListener("click", ({ target }) => {
    const { key, scroll, action } = target.dataset;
    if (key) send({ action: "press", key });
    else if (scroll) send({ action: "scroll", dy: Number(scroll) });
    else if (action) send({ action });
  });

  document.getElementById("hand-back").addEventListener("submit", async (event) => {
    event.preventDefault();
    live.toggleAttribute("data-leaving", true);
    await sending;
    event.target.submit();
  });

  screen.focus({ preventScroll: true });
}
