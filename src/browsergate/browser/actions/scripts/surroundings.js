// Describes an element by what a person sees of it and around it, so that a recipe can find it on a later visit.

const MAX_TEXT = 300;
const MAX_RING_TEXTS = 24;
const MAX_RINGS = 4;
const MAX_SIBLINGS = 60;
const MAX_TWINS = 2000;
// With more twins than this, nothing outside an element's own part of the page is gathered.
const FEW_TWINS = 20;
const HEADINGS = "h1, h2, h3, h4, h5, h6, legend, caption, [role=heading]";
const RECORDS = "tr, li, article, [role=row], [role=listitem], [role=article], [role=treeitem]";
const CONTAINERS = words(`dialog alertdialog menu listbox tree tablist toolbar grid table navigation banner contentinfo
  complementary search`);
const TITLED = words("dialog alertdialog form region group radiogroup tabpanel table grid");
// Which of these a snapshot calls an element depends on listeners that come and go.
const PLAIN_ROLES = words("clickable draggable text");

const plainRole = (role) => (PLAIN_ROLES.has(role) ? "text" : role);

function isShown(el, style) {
  return !UNDRAWN.has(tagOf(el)) && style.display !== "none" && !concealed.has(el) && !isOutOfSight(el, style);
}

// Adds the visible texts under some sibling nodes. A text is a `key` if it is a heading or a link.
function gatherTexts(nodes, parent, texts, key = false) {
  let run = "";
  const end = () => {
    const text = squeeze(run).slice(0, MAX_TEXT);
    if (/[\p{L}\p{N}]/u.test(text) && isLegible(parent, getComputedStyle(parent))) texts.push({ text, key });
    run = "";
  };
  for (const node of nodes) {
    if (texts.length >= MAX_RING_TEXTS) break;
    if (node instanceof Text || (node instanceof Element && tagOf(node) === "mark")) run += textOf(node);
    else if (node instanceof Element) {
      end();
      if (!isShown(node, getComputedStyle(node))) continue;
      if (isField(node) || node instanceof HTMLSelectElement || isEditable(node)) {
        const name = labelsOf(node).length ? "" : givenNameOf(node);
        if (name) texts.push({ text: name.slice(0, MAX_TEXT), key: false });
      } else gatherTexts(childrenOf(node), node, texts, key || matches(node, `${HEADINGS}, a[href], th`));
    }
  }
  end();
  return texts;
}

function shapeOf(el) {
  const tags = [];
  for (let node = el; node instanceof Element && tags.length < 6; node = childrenOf(node).find(isElement))
    tags.push(tagOf(node));
  return tags;
}

// Whether two siblings are items of one list, as cards or rows are.
function areAlike(one, other) {
  if (!isElement(other) || tagOf(one) !== tagOf(other) || CELLS.has(roleOf(one))) return false;
  if (matches(one, RECORDS)) return true;
  const shape = shapeOf(one);
  return shape.length > 1 && shape.join() === shapeOf(other).join();
}

// The texts that each enclosing element adds, innermost first. Those of the other items of a list are left out.
function ringsOf(el, twinCounts, fewTwins) {
  const rings = [];
  for (let inner = el, outer; (outer = parentOf(inner)) && rings.length < MAX_RINGS; inner = outer) {
    const shared = twinCounts.get(outer) > 1;
    const near = childrenNear(outer, inner);
    const isOtherItem = (node) => rings.length > 0 && node !== inner && areAlike(inner, node);
    if (near.some(isOtherItem)) rings.at(-1).item = true;
    if (shared && !fewTwins) break;
    const own = near.filter((node) => !isOtherItem(node));
    const at = own.indexOf(inner);
    const before = gatherTexts(own.slice(0, Math.max(at, 0)), outer, []);
    const after = gatherTexts(own.slice(at + 1), outer, []);
    if (before.length || after.length) rings.push({ texts: [...before, ...after], shared, item: false });
    if (rings.length && matches(outer, RECORDS) && !shared) rings.at(-1).item = true;
  }
  return rings;
}

function childrenNear(parent, child) {
  if (parentNodeOf(child) !== parent) return childrenOf(parent).slice(0, 2 * MAX_SIBLINGS);
  const nodes = [child];
  for (let node = child; nodes.length < MAX_SIBLINGS && (node = previousOf(node));) nodes.unshift(node);
  for (let node = child; nodes.length < 2 * MAX_SIBLINGS && (node = nextOf(node));) nodes.push(node);
  return nodes;
}

// The text that a reader meets last before the element, as the label of a field that has none in its markup.
function textBefore(el) {
  for (let inner = el, depth = 0; parentOf(inner) && depth < 6; inner = parentOf(inner), depth++) {
    for (let node = inner, count = 0; count < 8 && (node = previousOf(node)); count++) {
      const last = gatherTexts([node], parentOf(inner), []).at(-1);
      if (last) return last.text;
    }
  }
  return "";
}

// The headings that title an element's content: its children, or what its first child wraps.
function headingsOf(box) {
  const children = childrenOf(box).filter(isElement);
  const own = children.filter((child) => matches(child, HEADINGS));
  const wrapped = !own.length && children.length > 1 && Element.prototype.querySelector.call(children[0], HEADINGS);
  const isHeader = wrapped && gatherTexts([children[0]], box, []).length <= 3 && !areAlike(children[0], children[1]);
  return (isHeader ? [wrapped] : own).filter(isDrawn);
}

// The title of the part of the page that holds the element. That of the whole page does not count.
function sectionOf(el, headings) {
  for (let box = parentOf(el); box; box = parentOf(box)) {
    const given = (TITLED.has(roleOf(box)) || tagOf(box) === "section") && givenNameOf(box);
    if (given) return given.slice(0, MAX_TEXT);
    if (!headings.has(box)) headings.set(box, headingsOf(box));
    const others = headings.get(box).filter((heading) => !heading.contains(el));
    const precedes = (heading) => heading.compareDocumentPosition(el) & Node.DOCUMENT_POSITION_FOLLOWING;
    const heading = others.findLast(precedes) ?? others[0];
    if (!heading) continue;
    const titlesPage = tagOf(heading) === "h1" && !closest(box, (up) => /dialog$/.test(roleOf(up)));
    return titlesPage ? "" : (gatherTexts([heading], box, [])[0]?.text ?? "");
  }
  return "";
}

function containerOf(el) {
  if (closest(el, (up) => /dialog$/.test(roleOf(up)))) return "dialog";
  const box = closest(parentOf(el), (up) => CONTAINERS.has(roleOf(up)) || isPopup(up));
  return !box ? "" : CONTAINERS.has(roleOf(box)) ? roleOf(box) : "popup";
}

// What tells apart controls that read the same, the most lasting first.
function cluesOf(el) {
  const icon = Element.prototype.querySelector.call(el, "img, use, path");
  const href = roleOf(el) === "link" && !/^(?:#?$|javascript:)/.test(attr(el, "href") ?? "") && URL.parse(el.href);
  return {
    href: href ? (href.origin === location.origin ? href.href.slice(href.origin.length) : href.href) : "",
    field: attr(el, "name") ?? "",
    title: squeeze(attr(el, "title") ?? attr(el, "data-tooltip-content")),
    icon: ((icon && (attr(icon, "src") ?? attr(icon, "href") ?? attr(icon, "d"))) ?? "").slice(0, 60),
    hint: hintOf(el).slice(0, 60),
  };
}

// Plain links to one address can stand in for each other. One with data for a script may do more than lead there.
const effectOf = (el, href) =>
  Element.prototype.getAttributeNames.call(el).some((name) => /^(?:on|data-|hx-)/.test(name)) ? "" : href;

// What a form may send for this control in place of its words.
const valueOf = (el) =>
  (isField(el) && fieldKindOf(el) ? null : (attr(el, "value") ?? attr(el, "data-value") ?? attr(el, "data-id"))) ?? "";

// The elements of a role, with their names, as of the last snapshot. Plain text counts as a role.
function namedElements(role) {
  const found = new Map();
  for (const [, shownRole, name, id] of lastLines) {
    if (id && plainRole(shownRole) === role && elementOf(id)) found.set(elementOf(id), name);
  }
  if (role !== "text" || !document.body) return found;
  const controls = new Set(lastLines.filter((line) => line[2] && line[3]).map((line) => elementOf(line[3])));
  const search = (el) => {
    const style = getComputedStyle(el);
    if (controls.has(el) || !isShown(el, style)) return;
    const text = ownTextOf(el);
    if (text && isLegible(el, style) && !isField(el)) found.set(el, text);
    for (const child of childrenOf(el)) if (isElement(child)) search(child);
  };
  search(document.body);
  return found;
}

// Whether a link is what its row or card is called, as opposed to something that can be done to it.
function isTitle(el, name) {
  if (!name || roleOf(el) !== "link") return false;
  if (closest(el, (up) => matches(up, `${HEADINGS}, th, [role=rowheader]`))) return true;
  const row = closest(el, (up) => matches(up, "tr, [role=row]"));
  return Boolean(row) && squeeze(textOf(row)).startsWith(name);
}

// The nameless icons of one row are not each other's twins, or the row's texts would count for none of them.
function kindOf(el, name) {
  if (name) return name.toLowerCase();
  const icon = Element.prototype.querySelector.call(el, "img, i, svg, span[class]") ?? el;
  return [cluesOf(el).icon, attr(icon, "class"), attr(el, "name")?.replace(/\d+/g, "")].join(" ");
}

function describeAll(role, named) {
  labelsByTree = new Map();
  const countsByKind = new Map();
  for (const [el, name] of named) {
    const kind = kindOf(el, name);
    if (!countsByKind.has(kind)) countsByKind.set(kind, new Map());
    const counts = countsByKind.get(kind);
    for (let up = el; up; up = parentOf(up)) counts.set(up, (counts.get(up) ?? 0) + 1);
  }
  const headings = new Map();
  return named.map(([el, name]) => {
    const drawn = editorBoxOf(el) ?? el;
    const clues = cluesOf(el);
    // A card that is clicked as a whole has no name, and its content says which it is.
    const content = name || fieldKindOf(el) ? [] : gatherTexts(childrenOf(el), el, []);
    const own = content.length ? [{ texts: content, shared: false, item: !/^(?:group|grid|table)$/.test(role) }] : [];
    return {
      id: idOf(el),
      role,
      name,
      frame: window === top ? "" : location.host + location.pathname,
      container: containerOf(el),
      section: sectionOf(drawn, headings),
      rings: [...own, ...ringsOf(drawn, countsByKind.get(kindOf(el, name)), named.length <= FEW_TWINS)],
      before: textBefore(drawn),
      clues,
      effect: effectOf(el, clues.href),
      isTitle: isTitle(el, name),
      checked: checkedOf(el) === true,
      value: valueOf(el).slice(0, MAX_TEXT),
    };
  });
}

// Describes all elements with this one's role and name, its twins, and says which it is. Null if it has neither.
api.describeWithTwins = (id, point) => {
  const lineOf = (el) => ids.has(el) && lastLines.find((line) => line[3] === ids.get(el));
  const pointed = point ? elementAt(...point) : elementOf(id);
  const hit = closest(pointed, (up) => up instanceof HTMLLabelElement && point)?.control ?? pointed;
  if (!hit) return null;
  if (!lineOf(hit)) walkPage();
  const owner = closest(hit, lineOf);
  const el = owner && (owner === hit || lineOf(owner)[2] || !ownTextOf(hit)) ? owner : hit;
  const role = plainRole(lineOf(el)?.[1] ?? "text");
  const named = namedElements(role);
  if (!named.has(el)) return null;
  const name = named.get(el).toLowerCase();
  const twins = [...named].filter(([, other]) => other.toLowerCase() === name);
  if (twins.length > MAX_TWINS) return null;
  const withoutDigits = (text) => text.toLowerCase().replace(/\d+/g, "0");
  const pattern = withoutDigits(name);
  return {
    index: twins.findIndex(([twin]) => twin === el),
    elements: describeAll(role, twins),
    offset: point && [Math.round(point[0] - rectOf(el).x), Math.round(point[1] - rectOf(el).y)],
    numbered: [...named.values()].some((other) => other.toLowerCase() !== name && withoutDigits(other) === pattern),
  };
};

api.names = (role) => [...namedElements(role)].map(([el, name]) => [idOf(el), name]);

api.describeAll = (role, named) =>
  describeAll(
    role,
    named.map(([id, name]) => [elementOf(id), name]).filter(([el]) => el),
  );
