// On every page: the count of what waits, and the state of each approval that is shown.
export const root = document.body.dataset.root;
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// A link from a model or a webhook lacks the secret path of this login. sign_in.js adds it from here.
localStorage.setItem("root", root);

const title = document.title;
const firstSeen = new WeakMap();

function showCard(card, waiting) {
  const tag = card.querySelector("[data-left]");
  if (!firstSeen.has(card)) firstSeen.set(card, Date.now());
  if (waiting.includes(card.dataset.approval)) {
    const left = Math.max(0, Math.round(tag.dataset.left - (Date.now() - firstSeen.get(card)) / 1000));
    tag.textContent = `expires in ${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    return;
  }
  // It keeps its place, or the next card's button would slide under the pointer.
  delete card.dataset.pending;
  tag.textContent = "no longer waiting";
  tag.className = "tag plain";
  for (const control of card.querySelectorAll("button, input")) control.disabled = true;
}

async function poll() {
  const cards = document.querySelectorAll("[data-pending]");
  const inView = document.getElementById("inbox") && document.hasFocus();
  const response = await fetch(`${root}/waiting${inView ? "?seen=1" : ""}`);
  if (!response.ok) throw new Error(response.statusText);
  const waiting = await response.json();
  const count = document.getElementById("waiting");
  count.textContent = waiting.length;
  count.hidden = !waiting.length;
  document.title = waiting.length ? `(${waiting.length}) ${title}` : title;
  for (const card of cards) showCard(card, waiting);
  document.dispatchEvent(new CustomEvent("waiting", { detail: waiting }));
}

async function keepPolling() {
  const offline = document.getElementById("offline");
  for (let failures = 0; ; await pause(1000)) {
    failures = await poll().then(() => 0, () => failures + 1);
    offline.hidden = failures < 3;
  }
}

// A part of the page with the attribute data-refresh is kept up to date.
async function keepFresh(part) {
  for (let shown = part.innerHTML; ; await pause(2000)) {
    const response = await fetch(location.href).catch(() => null);
    const fresh = response?.ok && new DOMParser().parseFromString(await response.text(), "text/html").getElementById(part.id);
    if (fresh && fresh.innerHTML !== shown && !part.contains(document.activeElement)) {
      shown = fresh.innerHTML;
      part.replaceChildren(...fresh.childNodes);
    }
  }
}

keepPolling();
document.querySelectorAll("[data-refresh]").forEach(keepFresh);
// The address's #quote scrolls either the page or the box that holds the stored text, and this needs both.
addEventListener("load", () => document.getElementById("quote")?.scrollIntoView({ block: "center" }));
if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 2000);
