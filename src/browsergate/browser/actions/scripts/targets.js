// Finds where an element can be hit, and says what is there.

const MAX_TEXT_MATCHES = 200;

function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  for (let inner; el && (inner = shadowOf(el)?.elementFromPoint(x, y)) && inner !== el;) el = inner;
  return el;
}

function focused() {
  let el = document.activeElement;
  while (el && shadowOf(el)?.activeElement) el = shadowOf(el).activeElement;
  return el;
}

// Whether `hit` is part of the same widget as a field: its chosen value or its placeholder, drawn over the input.
function decorates(hit, field) {
  if (!hit || !(isField(field) || roleOf(field) === "combobox")) return false;
  const widget = closest(hit, (up) => contains(up, field) || CONTROLS.has(roleOf(up)) || isPopup(up));
  if (!widget || !contains(widget, field) || widget === document.body) return false;
  const isAlone =
    Element.prototype.querySelectorAll.call(widget, "input:not([type=hidden]), select, textarea").length < 2;
  return isAlone && rectOf(widget).height <= 2 * rectOf(field).height + 16;
}

function reaches(hit, el) {
  const box = editorBoxOf(el) ?? el;
  if (closest(hit, (up) => up === box || (up instanceof HTMLLabelElement && up.control === el))) return true;
  if (decorates(hit, el)) return true;
  // Slotted text is hit as the host of the control that draws it.
  return Boolean(hit) && treeOf(el).host === hit && getComputedStyle(el).pointerEvents !== "none";
}

const controlAround = (el) =>
  closest(el, (up) => CONTROLS.has(roleOf(up)) || listening.has(up) || up instanceof HTMLLabelElement) ?? el;

function hrefOf(el) {
  const link = closest(el, (up) => roleOf(up) === "link");
  const resolve = (address) => URL.parse(address, document.baseURI)?.href ?? null;
  if (link) return resolve(attr(link, "href") ?? attr(link, "xlink:href") ?? "");
  if (
    !(el.form instanceof HTMLFormElement) ||
    !matches(el, ":is(button, input):not([type=button], [type=reset], [type=checkbox], [type=radio])")
  )
    return null;
  const method = attr(el, "formmethod") ?? attr(el.form, "method") ?? "get";
  return /^(?:post|dialog)$/i.test(method) ? null : resolve(attr(el, "formaction") ?? attr(el.form, "action") ?? "");
}

// A sandboxed document has an address but not the origin that goes with it; a blank one has the reverse.
function address() {
  if (origin === location.origin) return location.href;
  return origin === "null" ? "about:blank" : `${origin}/`;
}

function describe(el) {
  labelsByTree = new Map();
  const isPage = !el || el === document.documentElement || (el === document.body && !isEditable(el));
  if (isPage) return { id: 0, role: "page", name: "", url: address() };
  return {
    id: idOf(el),
    role: roleOf(el) || "element",
    name: nameOf(el) || hintOf(el),
    href: hrefOf(el),
    // A browser heeds the attribute only for the page's own origin.
    saves: el.closest("a[download]")?.origin === location.origin,
    box: sides(rectOf(el)),
    url: address(),
    checked: checkedOf(el),
    field: fieldKindOf(el),
    password: isConcealed(el),
  };
}

function coverOf(hit) {
  const layer = closest(hit, (up) => /dialog$/.test(roleOf(up)) || getComputedStyle(up).position === "fixed");
  return { problem: "covered", cover: describe(layer ?? controlAround(hit)) };
}

function* pointsOn(el) {
  for (const box of [...Element.prototype.getClientRects.call(el)].slice(0, 4)) {
    const left = Math.max(box.left, 0),
      width = Math.min(box.right, innerWidth) - left;
    const top = Math.max(box.top, 0),
      height = Math.min(box.bottom, innerHeight) - top;
    if (width < 1 || height < 1) continue;
    for (const [across, down] of [
      [0.5, 0.5],
      [0.2, 0.5],
      [0.8, 0.5],
      [0.5, 0.15],
      [0.5, 0.85],
      [0.04, 0.08],
      [0.96, 0.92],
    ]) {
      yield [left + width * across, top + height * down];
    }
  }
}

// Prefers a point that is the element's own to one that belongs to a control inside it.
function probe(el, surface, offset) {
  const box = rectOf(surface);
  let cover, nested;
  for (const point of offset ? [[box.x + offset[0], box.y + offset[1]]] : pointsOn(surface)) {
    const hit = elementAt(...point);
    if (!reaches(hit, el)) cover ??= hit;
    else if (closest(hit, (up) => up === el || up === surface || CONTROLS.has(roleOf(up)) || isFrame(up)) === surface)
      return { point, hit: el };
    else if (decorates(hit, el)) return { point, hit: el };
    else nested ??= { point, hit: isFrame(hit) ? hit : (closest(hit, (up) => CONTROLS.has(roleOf(up))) ?? el) };
  }
  return nested ?? { cover };
}

function surfaceOf(el) {
  const editorBox = editorBoxOf(el);
  if (editorBox) return editorBox;
  const isOverlay = roleOf(el) === "combobox" && hasArea(el);
  if (el instanceof HTMLInputElement && !isOverlay && !isDrawn(el)) return labelsOf(el).find(isDrawn) ?? el;
  if (hasArea(el)) return el;
  // A link around floated or positioned content has no box of its own.
  return childrenOf(el).find((child) => child instanceof Element && hasArea(child)) ?? el;
}

// Controls that exist for screen readers and have no place for a pointer: the children of a canvas, and the one-pixel
// button with which an app drawn on a canvas builds its accessible tree.
function isIntangible(el) {
  if (!CONTROLS.has(roleOf(el))) return false;
  if (closest(parentOf(el), (up) => up instanceof HTMLCanvasElement)) return true;
  const { width, height } = rectOf(el);
  return width === 1 && height === 1 && !isField(el) && isDrawn(el) && !hasArea(surfaceOf(el));
}

api.activate = (id) => {
  const el = elementOf(id);
  el.focus();
  el.click();
};

function aim(id, { pointer, enabled, offset, stay }) {
  const el = elementOf(id);
  if (!el) return { problem: "stale" };
  labelsByTree = new Map();
  if (enabled && isDisabled(el)) return { problem: "disabled", target: describe(el) };
  if (!pointer) return (arm(), { target: describe(el) });
  if (pointer === "press" && isIntangible(el)) return (arm(), { target: describe(el), intangible: true });
  const surface = surfaceOf(el);
  if (getComputedStyle(surface).visibility !== "visible" || !hasArea(surface))
    return { problem: "hidden", target: describe(el) };
  let found = probe(el, surface, offset);
  const scrolled = !found.point && !stay;
  for (const block of stay ? [] : ["center", "end", "start"]) {
    if (found.point) break;
    Element.prototype.scrollIntoView.call(surface, { block, inline: "center", behavior: "instant" });
    found = probe(el, surface, offset);
  }
  if (!found.point) return { ...(found.cover ? coverOf(found.cover) : { problem: "outside" }), target: describe(el) };
  arm();
  if (pointer === "press") guard(el);
  const nudge = underRestingPointer instanceof Element && !scrolled && !reaches(underRestingPointer, el);
  return { target: { ...describe(found.hit), box: sides(rectOf(surface)) }, point: found.point, scrolled, nudge };
}

// It can also give the element's description and the page's form fields, which saves a call for each.
api.aim = (id, options) => {
  const described = options.describe ? api.describeWithTwins(id, null) : null;
  const found = aim(id, options);
  const hasFields = found.target && found.target.role !== "link" && !found.problem && window === top;
  return { ...found, described, ...(options.fields && hasFields && { fields: api.formFields() }) };
};

api.at = (x, y) => {
  arm();
  const hit = elementAt(x, y);
  const el = hit && !isFrame(hit) ? controlAround(hit) : hit;
  return describe(el instanceof HTMLLabelElement ? (el.control ?? el) : el);
};

api.focused = () => (arm(), describe(focused()));

// Where a frame's viewport lies in this one, and whether a point of it can be hit from here.
api.placement = (id, point) => {
  const el = elementOf(id);
  if (!el) return { problem: "stale" };
  const box = rectOf(el),
    style = getComputedStyle(el);
  const scale = box.width / el.offsetWidth || 1;
  const x = box.x + (el.clientLeft + parseFloat(style.paddingLeft)) * scale;
  const y = box.y + (el.clientTop + parseFloat(style.paddingTop)) * scale;
  const hit = point ? elementAt(x + point[0] * scale, y + point[1] * scale) : el;
  // Not for a mere measurement, which a screenshot may make in the middle of an action.
  if (point) arm();
  return { x, y, scale, ...(hit === el ? {} : hit ? coverOf(hit) : { problem: "outside" }) };
};

api.reveal = (id) => {
  arm();
  Element.prototype.scrollIntoView.call(elementOf(id), { block: "center", inline: "center", behavior: "instant" });
};

function isPopup(el) {
  const style = getComputedStyle(el);
  return matches(el, ":popover-open, :modal") || (/absolute|fixed/.test(style.position) && style.zIndex > 9);
}

// Lower is better: what is open over the page, then what is in view, what needs scrolling, and what is covered.
function visibilityRank(el) {
  const { point, cover } = probe(el, surfaceOf(el));
  if (!point) return cover || !hasArea(surfaceOf(el)) ? 3 : 2;
  return closest(el, (up) => /^(?:option|menu|listbox|dialog|alertdialog)$/.test(roleOf(up)) || isPopup(up)) ? 0 : 1;
}

// The smallest drawn element with these words. One that has no others wins, and among those the most visible.
api.withText = (text) => {
  const [exact, partial, split] = [[], [], []];
  const search = (el) => {
    const style = getComputedStyle(el);
    if (UNDRAWN.has(tagOf(el)) || style.display === "none" || isOutOfSight(el, style)) return;
    const visible = style.visibility === "visible";
    const own = ownTextOf(el);
    const found = exact.length + split.length;
    if (visible && own.includes(text)) (own === text ? exact : partial).push(el);
    for (const child of childrenOf(el)) if (isElement(child)) search(child);
    // Words can be split among inline elements, as by a menu's underlined letter. The innermost is taken.
    const mayHold = visible && found === exact.length + split.length && textOf(el).length < 4 * text.length + 200;
    if (mayHold && squeeze(el.innerText ?? "") === text) split.push(el);
  };
  search(document.documentElement);
  const candidates = (exact.length || split.length ? [...exact, ...split] : partial).slice(0, MAX_TEXT_MATCHES);
  const ranks = candidates.map(visibilityRank);
  return candidates.length ? idOf(candidates[ranks.indexOf(Math.min(...ranks))]) : 0;
};

api.viewport = () => {
  const root = document.scrollingElement ?? document.documentElement;
  const { width, height, scale, offsetLeft, offsetTop } = visualViewport;
  return {
    width: scale === 1 ? innerWidth : width,
    height,
    scale,
    offsetLeft,
    offsetTop,
    x: scrollX,
    y: scrollY,
    pageHeight: root?.scrollHeight ?? height,
  };
};

const scrollerAround = (el) =>
  closest(
    el,
    (up) =>
      scrolls(up, getComputedStyle(up)) || (up instanceof HTMLTextAreaElement && up.scrollHeight > up.clientHeight),
  );
const pageScroller = () => document.scrollingElement ?? document.documentElement;

// Where the wheel moves the page itself; on a page that does not scroll, the middle, where its main pane is.
api.wheelPoint = () => {
  const points = [
    [innerWidth / 2, innerHeight / 2],
    [2, innerHeight / 2],
    [innerWidth - 20, innerHeight / 2],
    [2, 2],
  ];
  const free = (point) => !scrollerAround(elementAt(...point)) && !isFrame(elementAt(...point));
  return (pageScroller().scrollHeight > innerHeight && points.find(free)) || points[0];
};

// The boxes that have scrolled since the wheel was aimed. A grid moves several, of which the largest holds its rows.
const scrolledBoxes = new Set();
const noteScroll = ({ target }) => scrolledBoxes.add(target === document ? pageScroller() : target);
let wheelTarget = null;

api.beforeWheel = (id) => {
  scrolledBoxes.clear();
  addEventListener("scroll", noteScroll, true);
  const el = id && elementOf(id);
  const point = el ? probe(el, surfaceOf(el)).point : api.wheelPoint();
  wheelTarget = point ? elementAt(...point) : el;
};

// How far the box under the wheel is scrolled, and how far it can be, down or across.
api.scrollPosition = (across) => {
  const range = (box) => (across ? box.scrollWidth - box.clientWidth : box.scrollHeight - box.clientHeight);
  const area = (box) => box.clientWidth * box.clientHeight;
  const [moved] = [...scrolledBoxes].filter((box) => range(box) > 0).sort((a, b) => area(b) - area(a));
  const holds = (up) => range(up) > 8 && /auto|scroll/.test(getComputedStyle(up)[across ? "overflowX" : "overflowY"]);
  removeEventListener("scroll", noteScroll, true);
  const box = moved ?? closest(wheelTarget, holds) ?? pageScroller();
  return [Math.round(Math.abs(across ? box.scrollLeft : box.scrollTop)), Math.max(0, range(box))];
};

// Between aiming and pressing, the page can put something else under the pointer. That press is swallowed.
const PRESS_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
];
let guarded = null;

function checkPress(event) {
  if (!guarded || !event.isTrusted) return;
  const [seen] = event.composedPath();
  guarded.missed ??= !(
    seen instanceof Element &&
    reaches(closedRoots.has(seen) ? elementAt(event.clientX, event.clientY) : seen, guarded.el)
  );
  if (!guarded.missed) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

// What appeared under a pointer at rest. Menus put off that hover until the next move, wherever it goes.
let underRestingPointer = null;
addEventListener("mouseover", (event) => (underRestingPointer = event.composedPath()[0]), true);
addEventListener("mousemove", () => (underRestingPointer = null), true);

function guard(el) {
  guarded = { el };
  for (const type of PRESS_EVENTS) addEventListener(type, checkPress, true);
}

function releaseGuard() {
  const missed = guarded?.missed === true;
  guarded = null;
  return missed;
}

api.download = (url) => {
  if (URL.parse(url)?.origin !== origin) return false;
  Object.assign(document.createElement("a"), { href: url, download: "" }).click();
  return true;
};

// The addresses of the PDFs that are embedded here, and so have no text in the DOM. The driver knows those in frames.
api.embeddedPdfs = () =>
  [...document.querySelectorAll("embed, object")]
    .filter((el) => isDrawn(el) && hasArea(el) && /pdf$|\.pdf(?:$|[?#])/i.test(el.type || (el.src ?? el.data)))
    .map((el) => el.src ?? el.data);

// The bytes of a PDF in base64, or why there are none.
api.fetchPdf = async (url, maxBytes) => {
  try {
    const response = await fetch(url, { cache: "force-cache" });
    if (!response.ok) return { problem: `the site answered ${response.status}` };
    const blob = await response.blob();
    if (blob.size > maxBytes) return { problem: "it is too large" };
    if (!(await blob.slice(0, 1024).text()).includes("%PDF")) return { problem: "it is not a PDF" };
    const reader = new FileReader();
    await new Promise((resolve) => ((reader.onloadend = resolve), reader.readAsDataURL(blob)));
    return { base64: reader.result.slice(reader.result.indexOf(",") + 1) };
  } catch {
    return { problem: "the page may not fetch it" };
  }
};

api.isMac = () => navigator.platform.startsWith("Mac");
api.status = () => performance.getEntriesByType("navigation")[0]?.responseStatus ?? 0;
api.matchPatterns = (pairs) => pairs.map(([pattern, text]) => new RegExp(pattern, "u").test(text));
