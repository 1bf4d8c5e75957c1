// One pass over what is drawn. The result is raw: quoting and redaction happen outside the page's process.

const UNDRAWN = words("script style noscript template head title desc defs metadata datalist");
const CELLS = words("cell gridcell columnheader rowheader");
const NAMED_ONLY = words("form region group");
const EMBEDDED = words("iframe embed canvas video audio");
const HAND_CURSORS = words("pointer move grab");
const MAX_NAME = 160;
const MAX_ELEMENTS = 100_000;

const listening = new WeakSet();
const probed = new WeakSet();
let unprobed = [];
let allowance = 0;
let lastLines = [];

const isOutOfSight = (el, style) => visibility.boxConcealment(el, style) !== null;
const isLegible = (el, style) => visibility.textConcealment(el, style) === null;

function scrolls(el, style) {
  if (el === document.documentElement || el instanceof HTMLTextAreaElement) return false;
  if (el === document.body && getComputedStyle(document.documentElement).overflow === "visible") return false;
  return /auto|scroll/.test(style.overflowY) && el.scrollHeight > el.clientHeight + 8;
}

// Collects the items of one container. Inline text runs together until a block or an element with a line ends it.
class Flow {
  items = [];
  run = "";
  refs = 0;

  end() {
    const text = squeeze(this.run);
    if (text) this.items.push({ role: "", name: text });
    this.run = "";
  }

  add(item) {
    this.end();
    this.items.push(item);
    if (item.id || item.refs) this.refs++;
  }

  absorb(other) {
    for (const item of other.items) this.add(item);
  }

  get text() {
    return this.items.every((item) => !item.children?.length && !item.id)
      ? this.items.map((item) => item.name).join(" ")
      : null;
  }
}

function control(el, role, name, children) {
  const states = statesOf(el, role);
  name ||= children?.length ? "" : nameOf(el);
  const title = squeeze(attr(el, "title"));
  // A row of icons often shares one word, such as "Follow", that only their titles complete.
  if (name && title.length < 40 && title.startsWith(name)) name = title;
  const href = role === "link" && typeof el.href === "string" ? el.href : "";
  if (href && !name && !children?.length && !/^javascript:|#$/.test(href)) states.push(["url", attr(el, "href")]);
  else if (href && el.host && el.host !== location.host) states.push(["host", el.host]);
  else if (!name && !children?.length && hintOf(el)) states.push(["hint", hintOf(el)]);
  return { role, name, id: idOf(el), states, children };
}

// The lines that it has drawn follow as text.
function editor(el) {
  return { role: "textbox", name: givenNameOf(el), id: idOf(el), states: [["editor"]] };
}

function embedded(el, role, box) {
  const item = { role, name: givenNameOf(el) || squeeze(attr(el, "title")), id: idOf(el), states: [] };
  if (role === "embed") {
    if (el.type) item.states.push(["type", el.type]);
    item.states.push(["src", el.src ?? el.data]);
  } else if (role === "canvas") {
    item.states.push([`size=${Math.round(box.width)}x${Math.round(box.height)}`]);
    // A canvas's children stand for the controls that it draws.
    const inside = [...el.querySelectorAll("*")].filter((child) => CONTROLS.has(roleOf(child)));
    item.children = inside
      .filter((child) => !child.closest("[hidden]") && child.type !== "hidden")
      .map((child) => control(child, roleOf(child)));
  }
  return item;
}

// Styled checkboxes and file pickers hide the real input and let its label stand in.
function standsIn(label) {
  const input = label.control;
  return input instanceof HTMLInputElement && ["checkbox", "radio", "file"].includes(input.type) && !isDrawn(input);
}

function isDrawn(el) {
  return el.checkVisibility({ visibilityProperty: true }) && !isOutOfSight(el, getComputedStyle(el));
}

function walkChildren(el, style, flow, context) {
  let legible;
  const children =
    el instanceof HTMLDetailsElement && !el.open ? [el.querySelector(":scope > summary")] : childrenOf(el);
  for (const node of children) {
    if (node instanceof Element) walk(node, flow, context);
    else if (!(node instanceof Text)) continue;
    else if (!/\S/.test(node.data)) flow.run += " ";
    else if (context.mute || !(legible ??= isLegible(el, style))) continue;
    else if (!node.data.includes("\n") || style.whiteSpaceCollapse === "collapse") flow.run += node.data;
    else {
      node.data.split("\n").forEach((line, index) => {
        if (index) flow.end();
        flow.run += line;
      });
    }
  }
}

// One listener on a list usually serves each of its items.
function delegates(el) {
  const children = childrenOf(el).filter(isElement);
  const tagAndClass = (child) => `${tagOf(child)} ${attr(child, "class")?.split(" ")[0] ?? ""}`;
  const alike = children.filter((child) => tagAndClass(child) === tagAndClass(children[0]));
  return children.length > 1 && (alike.length === children.length || matches(el, "ul, ol, tbody"));
}

function walk(el, flow, outer) {
  const tag = tagOf(el);
  if (UNDRAWN.has(tag) || outer.depth > 500 || --allowance < 0) return;
  const style = getComputedStyle(el);
  const display = style.display;
  if (display === "none") return;
  if (tag === "br") return flow.end();
  const role = roleOf(el);
  const visible = style.visibility === "visible";
  if (role === "textbox" || el.editContext) {
    if (editorBoxOf(el)) return flow.add(editor(el));
    // Monaco keeps such a textarea for input methods.
    if (matches(el, "textarea[readonly][aria-hidden=true]")) return;
  }
  if (isField(el) || el instanceof HTMLSelectElement) {
    isConcealed(el);
    // A transparent input laid over a drawing of one is still the thing to click.
    const overlay = () =>
      Number(style.opacity) < 0.05 &&
      rectOf(el).width > 1 &&
      rectOf(el).right > 0 &&
      (role === "combobox" || !labelsOf(el).length);
    if (visible && (!isOutOfSight(el, style) || overlay())) flow.add(control(el, role));
    return;
  }
  if (isOutOfSight(el, style) || style.contentVisibility === "hidden") {
    const inner = firstChildOf(el);
    return isElement(inner) && editorBoxOf(inner) && flow.add(editor(inner));
  }
  if (EMBEDDED.has(role)) {
    const box = rectOf(el);
    return visible && box.width >= 4 && box.height >= 4 && flow.add(embedded(el, role, box));
  }
  if (role === "textbox" && (isEditable(el) || concealed.has(el))) return visible && flow.add(control(el, role));

  const root = shadowOf(el);
  if (root) watch(root);
  else if (!probed.has(el) && (tag.includes("-") || (tag === "div" && !firstChildOf(el) && rectOf(el).height > 8)))
    unprobed.push(el);

  const cursor = style.cursor;
  const isControl = visible && CONTROLS.has(role);
  const isPage = el === document.body || el === document.documentElement;
  const labelled = el instanceof HTMLLabelElement && el.control;
  const hand = HAND_CURSORS.has(cursor) && cursor !== outer.cursor;
  const listens = !isPage && listening.has(el);
  const draggable = attr(el, "draggable") === "true";
  const focusable = attr(el, "tabindex") === "0" && !role && tag !== "pre";
  const wanted = hand || listens || draggable || focusable || outer.delegated || attr(el, "onclick") !== null;
  const clickable = wanted && visible && !isControl && !isPage && !labelled && (!outer.inControl || (listens && hand));
  const delegated = listens && !hand && !isControl && !outer.inControl && delegates(el);
  const context = {
    depth: outer.depth + 1,
    cursor,
    delegated,
    inControl: outer.inControl || Boolean(labelled) || (isControl && (role === "button" || role === "link")),
    mute: outer.mute,
  };
  if (labelled) {
    if (visible && standsIn(el)) flow.add(control(labelled, roleOf(labelled)));
    // The label's words are the control's name: saying them twice helps nobody.
    const named =
      matches(labelled, "input, select, textarea") &&
      !matches(labelled, "[aria-label], [aria-labelledby], [type=submit], [type=button]");
    context.mute ||= named && (standsIn(el) || isDrawn(labelled));
  }
  if (isControl) context.mute = false;

  const scrollable = scrolls(el, style);
  if (!role && !clickable && !scrollable) {
    const inline = display.startsWith("inline") || display === "contents";
    const gap = display === "inline" || display === "contents" ? "" : " ";
    if (inline && tag !== "text") flow.run += gap;
    else flow.end();
    walkChildren(el, style, flow, context);
    if (inline && tag !== "text") flow.run += gap;
    else flow.end();
    return;
  }

  const inner = new Flow();
  walkChildren(el, style, inner, context);
  inner.end();
  const text = inner.text;
  const brief = text !== null && text.length <= MAX_NAME;
  const only = inner.items.length === 1 && inner.items[0].id && !inner.items[0].children ? inner.items[0] : null;
  if (isControl) {
    const given = givenNameOf(el);
    // A tab or menu item around a link is one thing to click.
    if (only?.role === "link" && (!given || given === only.name)) return flow.add(control(el, role, only.name));
    // A name that differs from the visible words must not hide them.
    const covered = brief && (!given || given.toLowerCase().includes(text.toLowerCase()) || text.length < 3);
    return flow.add(control(el, role, given || (brief ? text : ""), covered ? undefined : inner.items));
  }
  // A box full of controls that merely listens is delegating, and is no target itself.
  if (clickable && (draggable || (hand && !only) || !inner.refs) && (inner.items.length || hasArea(el))) {
    const kind = draggable || (hand && cursor !== "pointer") ? "draggable" : "clickable";
    const whole = brief && (role === "row" || inner.items.length < 3);
    const name = whole ? (role === "row" ? cellsOf(inner) : text) : "";
    const item = control(el, role && !CELLS.has(role) ? role : kind, name, whole ? undefined : inner.items);
    if (scrollable) item.states.push(["scrollable"]);
    else if (item.role !== kind && kind === "draggable") item.states.push([kind]);
    return flow.add(item);
  }
  if (scrollable) {
    return flow.add({
      role: role || "group",
      name: givenNameOf(el),
      id: idOf(el),
      states: [["scrollable"]],
      children: inner.items,
    });
  }
  group(el, visible && role, flow, inner, text);
}

function hasArea(el) {
  const box = rectOf(el);
  return box.width > 1 && box.height > 1;
}

const cellsOf = (flow) => flow.items.map((item) => item.name).join(" | ");

function group(el, role, flow, inner, text) {
  const name = role ? givenNameOf(el) : "";
  if (CELLS.has(role) && text !== null && text.length <= 4 * MAX_NAME) flow.add({ role: "", name: text });
  else if (role === "row" && text !== null) text.trim() && flow.add({ role, name: cellsOf(inner) });
  else if (role === "img") name && flow.add({ role, name });
  else if (role === "progressbar") flow.add({ role, name, states: statesOf(el, role) });
  else if (!inner.items.length) flow.end();
  else if (["heading", "alert", "status", "tooltip"].includes(role) && text !== null) flow.add({ role, name: text });
  else if (!role || CELLS.has(role) || (NAMED_ONLY.has(role) && !name)) flow.absorb(inner);
  else if (role === "listitem" && (inner.items.length === 1 || !inner.refs)) flow.absorb(inner);
  else flow.add({ role, name, children: inner.items, refs: inner.refs });
}

function flatten(items, depth, lines) {
  for (const { role, name, id, states, children } of items) {
    // Lone separators between links carry nothing.
    if (role || !/^[|·•»›,.;:()[\] ]*$/.test(name)) lines.push([depth, role, name, id ?? 0, states ?? []]);
    if (children) flatten(children, depth + 1, lines);
  }
  return lines;
}

function walkPage() {
  labelsByTree = new Map();
  unprobed = [];
  allowance = MAX_ELEMENTS;
  const flow = new Flow();
  const root = document.documentElement;
  visibility.reset();
  if (root) walk(root, flow, { depth: 0 });
  flow.end();
  if (allowance < 0) flow.add({ role: "(the page is too large to show further: use read)", name: "" });
  lastLines = flatten(flow.items, 0, []);
}

// Listeners and closed shadow roots are invisible from here. The driver looks them up when `grown` or
// `unprobed` says that there may be new ones, and hands them to `adopt`.
api.snapshot = (listenersKnown) => {
  if (hasGrown() && !listenersKnown) return JSON.stringify({ grown: true });
  grown = false;
  walkPage();
  for (const el of unprobed) probed.add(el);
  const hosts = unprobed
    .sort((a, b) => !!firstChildOf(a) - !!firstChildOf(b))
    .slice(0, 40)
    .map(idOf);
  // Each line is a text of its own, so that the driver can tell at a glance which it has seen before.
  const frames = lastLines.flatMap(([depth, role, , id], at) => (role === "iframe" ? [[at, depth, id]] : []));
  return JSON.stringify({ title: document.title, lines: lastLines.map((line) => JSON.stringify(line)), frames, hosts });
};

api.adopt = (...nodes) => {
  for (const node of nodes) {
    if (node instanceof ShadowRoot) closedRoots.set(node.host, node);
    else listening.add(node);
  }
};

api.element = elementOf;
api.document = () => document;
