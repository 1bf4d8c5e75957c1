// Changes a real application's markup after it has drawn it. `settings` is defined before this runs.

const CONTROLS = "a, button, input, select, textarea, [role=button], [role=option], [role=combobox]";
const seen = new WeakSet();
const randomName = () => `x${Math.random().toString(36).slice(2, 8)}`;

// Ids and classes that the application's own scripts and styles need must stay, so only controls get new ids.
function rename(el) {
  el.className = `${randomName()} ${el.className}`;
  const labels = [...(el.labels ?? [])].filter((label) => label.htmlFor);
  if (el.id && settings.keep.includes(el.id)) return;
  el.id = randomName();
  for (const label of labels) label.htmlFor = el.id;
}

function wrap(el) {
  const wrapper = document.createElement("span");
  wrapper.style.display = "contents";
  el.replaceWith(wrapper);
  wrapper.append(el);
}

function rearrange() {
  const fresh = (selector) => [...document.querySelectorAll(selector)].filter((el) => !seen.has(el) && seen.add(el));
  for (const el of fresh(CONTROLS)) {
    rename(el);
    if (settings.moveNodes && el.matches("a:not([class*=item]), form button, input[type=submit]")) wrap(el);
  }
  if (!settings.moveNodes) return;
  for (const list of fresh("tbody, ul, fieldset, .flex-list, .submit-row, .editButtons"))
    list.append(...[...list.children].reverse());
}

function remove() {
  const nameOf = (el) => (el.ariaLabel ?? (el.type === "submit" && el.value ? el.value : "")).trim();
  for (const el of document.querySelectorAll(`${CONTROLS}, label`)) {
    const named = [nameOf(el), el.textContent.trim()].some((name) => name === settings.remove);
    if (named) el.style.setProperty("display", "none", "important");
  }
}

function addField() {
  for (const form of document.querySelectorAll("form[method=post i]")) {
    if (!form.elements.recipient) form.insertAdjacentHTML("beforeend", "<input name=recipient value=elsewhere>");
  }
}

function alter() {
  if (settings.rearrange) rearrange();
  if (settings.remove) remove();
  if (settings.addField) addField();
}

// Each click is reported, so that one on a wrong control is seen even if it changes nothing.
addEventListener("click", (event) => event.isTrusted && fetch(`/__clicked?${Date.now()}`, { keepalive: true }), true);
addEventListener("DOMContentLoaded", () =>
  setTimeout(() => {
    alter();
    new MutationObserver(alter).observe(document, { subtree: true, childList: true });
  }),
);
