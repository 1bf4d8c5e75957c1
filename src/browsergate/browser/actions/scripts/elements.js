// What an element is: its role, name and states. The files of this folder share one scope, in an isolated world.

// A form's fields shadow its properties even here (<input name="firstChild">), so these go by the prototype.
const visibility = makeVisibility((el) => shadowOf(el));
const { getter, rectOf, parentOf, childrenOf, closest } = visibility;
const tagOf = getter(Element, "localName");
const firstChildOf = getter(Node, "firstChild");
const nextOf = getter(Node, "nextSibling");
const previousOf = getter(Node, "previousSibling");
const parentNodeOf = getter(Node, "parentNode");
const textOf = getter(Node, "textContent");
const openRootOf = getter(Element, "shadowRoot");
const isEditable = (
  (get) => (el) =>
    el instanceof HTMLElement && get(el)
)(getter(HTMLElement, "isContentEditable"));
const attr = Function.call.bind(Element.prototype.getAttribute);
const matches = Function.call.bind(Element.prototype.matches);
const contains = Function.call.bind(Node.prototype.contains);
const treeOf = Function.call.bind(Node.prototype.getRootNode);

const sides = (box) => [box.x, box.y, box.width, box.height];
const words = (text) => new Set(text.trim().split(/\s+/));
const squeeze = (text) => (text ?? "").replace(/\s+/g, " ").trim();

const CONTROLS = words(`button link checkbox radio switch textbox searchbox combobox listbox option slider spinbutton
  tab menuitem menuitemcheckbox menuitemradio treeitem`);
const GROUPS =
  words(`navigation main banner contentinfo complementary search form region dialog alertdialog alert status
  menu menubar tablist tabpanel tree toolbar radiogroup group table grid row cell gridcell columnheader rowheader
  listitem article heading img progressbar tooltip`);
const TAG_ROLES = new Map(
  Object.entries({
    button: "button",
    summary: "button",
    textarea: "textbox",
    nav: "navigation",
    main: "main",
    aside: "complementary",
    search: "search",
    form: "form",
    dialog: "dialog",
    fieldset: "group",
    table: "table",
    tr: "row",
    td: "cell",
    th: "cell",
    li: "listitem",
    article: "article",
    img: "img",
    progress: "progressbar",
    meter: "progressbar",
    iframe: "iframe",
    frame: "iframe",
    canvas: "canvas",
    embed: "embed",
    object: "embed",
    video: "video",
    audio: "audio",
    h1: "heading",
    h2: "heading",
    h3: "heading",
    h4: "heading",
    h5: "heading",
    h6: "heading",
  }),
);
const INPUT_ROLES = new Map(
  Object.entries({
    button: "button",
    submit: "button",
    reset: "button",
    image: "button",
    file: "button",
    checkbox: "checkbox",
    radio: "radio",
    range: "slider",
    number: "spinbutton",
    search: "searchbox",
  }),
);
const PICKED_TYPES = words("date time datetime-local month week color range");

const ids = new WeakMap();
const elements = new Map();
const closedRoots = new WeakMap();
const concealed = new WeakSet();
const forget = new FinalizationRegistry((id) => elements.delete(id));
let lastId = 0;

function idOf(el) {
  if (!ids.has(el)) {
    ids.set(el, ++lastId);
    elements.set(lastId, new WeakRef(el));
    forget.register(el, lastId);
  }
  return ids.get(el);
}

function elementOf(id) {
  const el = elements.get(id)?.deref();
  return el?.isConnected && el.ownerDocument === document ? el : null;
}

const shadowOf = (el) => openRootOf(el) ?? closedRoots.get(el);
const isElement = (node) => node instanceof Element;
const isFrame = (el) => el instanceof HTMLIFrameElement || el instanceof HTMLFrameElement;
const isField = (el) => el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement;

// The text that stands in an element itself, not in its children.
function ownTextOf(el) {
  const pieces = childrenOf(el).map((node) => (node instanceof Text ? node.data : isElement(node) ? " " : ""));
  return squeeze(pieces.join(""));
}

function roleOf(el) {
  const given = attr(el, "role")?.trim().split(/\s+/)[0];
  const tag = tagOf(el);
  if (isFrame(el)) return "iframe";
  if (CONTROLS.has(given)) return given;
  if (el instanceof HTMLInputElement) return INPUT_ROLES.get(el.type) ?? "textbox";
  if (el instanceof HTMLSelectElement) return el.multiple || el.size > 1 ? "listbox" : "combobox";
  if (tag === "a" && (attr(el, "href") ?? attr(el, "xlink:href")) !== null) return "link";
  if (CONTROLS.has(TAG_ROLES.get(tag))) return TAG_ROLES.get(tag);
  if (attr(el, "contenteditable") !== null && isEditable(el)) return "textbox";
  if (tag === "body" && document.designMode === "on") return "textbox";
  if (GROUPS.has(given)) return given;
  return given === "presentation" || given === "none" ? "" : (TAG_ROLES.get(tag) ?? "");
}

// `el.labels` searches the whole document each time, which is quadratic on a long form.
let labelsByTree = new Map();

function labelsOf(el) {
  const tree = treeOf(el);
  if (!labelsByTree.has(tree))
    labelsByTree.set(
      tree,
      Map.groupBy(tree.querySelectorAll("label"), (l) => l.control),
    );
  return labelsByTree.get(tree).get(el) ?? [];
}

// The words inside an element, screen-reader text included, since that is what names an icon.
function wordsIn(el, depth = 0) {
  if (depth > 40 || concealed.has(el) || matches(el, "script, style, select, textarea, input")) return "";
  if (depth) {
    const style = getComputedStyle(el);
    if (style.display === "none" && tagOf(el) !== "title") return "";
    if (style.visibility !== "visible") return "";
    const given = attr(el, "aria-label") ?? attr(el, "alt");
    if (given) return ` ${given} `;
  }
  let text = "";
  for (const node of childrenOf(el)) {
    if (text.length > 2000) break;
    if (node instanceof Text) text += node.data;
    else if (node instanceof Element) text += wordsIn(node, depth + 1);
  }
  return depth && getComputedStyle(el).display === "inline" ? text : ` ${text} `;
}

// The name that markup gives, as opposed to the one that content gives.
function givenNameOf(el) {
  const sources = attr(el, "aria-labelledby")
    ?.split(/\s+/, 8)
    .map((id) => treeOf(el).getElementById(id));
  const name =
    squeeze(sources?.map((source) => (source ? wordsIn(source) : "")).join(" ")) || squeeze(attr(el, "aria-label"));
  if (name) return name;
  if (el instanceof HTMLInputElement && ["button", "submit", "reset", "image"].includes(el.type)) {
    return squeeze(attr(el, "alt") ?? el.value) || { submit: "Submit", image: "Submit", reset: "Reset" }[el.type] || "";
  }
  if (isField(el) || el instanceof HTMLSelectElement) {
    return (
      squeeze(
        labelsOf(el)
          .map((label) => wordsIn(label))
          .join(" "),
      ) || squeeze(attr(el, "placeholder"))
    );
  }
  return squeeze(attr(el, "alt"));
}

function nameOf(el) {
  const holdsValue = isField(el) || isEditable(el) || el instanceof HTMLSelectElement;
  return givenNameOf(el) || (holdsValue ? "" : squeeze(wordsIn(el))) || squeeze(attr(el, "title"));
}

// For a control with no name, what its author called it is often the only clue to what it does.
function hintOf(el) {
  const icon = Element.prototype.querySelector.call(el, "img, i, svg, span[class]") ?? el;
  const file = attr(icon, "src")?.match(/^(?!data:).*?([^/?#]+)(?:[?#].*)?$/)?.[1];
  const classes = (of) =>
    squeeze(attr(of, "class"))
      .split(" ")
      .filter((name) => !/[:[]|state|corner|hover|focus|active/.test(name))
      .slice(-2)
      .join(" ");
  return squeeze(attr(el, "name") || attr(el, "id") || attr(el, "data-testid") || file || classes(icon) || classes(el));
}

const isDisabled = (el) => matches(el, ":disabled, [aria-disabled=true], [aria-disabled=true] *");

function checkedOf(el) {
  if (el instanceof HTMLInputElement && (el.type === "checkbox" || el.type === "radio")) {
    return el.indeterminate ? "mixed" : el.checked;
  }
  return { true: true, false: false, mixed: "mixed" }[attr(el, "aria-checked") ?? attr(el, "aria-pressed")] ?? null;
}

// Remembered, so that a "show password" button reveals nothing.
function isConcealed(el) {
  if (el instanceof HTMLInputElement && (el.type === "password" || /-password\b/.test(el.autocomplete)))
    concealed.add(el);
  return concealed.has(el);
}

// Each state is a flag, or a key and the page's values for it.
function statesOf(el, role) {
  const states = [];
  const checked = checkedOf(el);
  if (checked) states.push([checked === "mixed" ? "mixed" : role === "button" ? "pressed" : "checked"]);
  if (attr(el, "aria-selected") === "true") states.push(["selected"]);
  if ((attr(el, "aria-current") ?? "false") !== "false") states.push(["current"]);
  const expanded = tagOf(el) === "summary" ? String(el.parentElement?.open) : attr(el, "aria-expanded");
  if (expanded === "true" || expanded === "false") states.push([expanded === "true" ? "expanded" : "collapsed"]);
  if (isDisabled(el)) states.push(["disabled"]);
  if (matches(el, ":required, [aria-required=true]")) states.push(["required"]);
  if (matches(el, ":user-invalid, [aria-invalid=true]")) {
    states.push(el.validationMessage && !isConcealed(el) ? ["invalid", el.validationMessage] : ["invalid"]);
  }
  if (el instanceof HTMLSelectElement) {
    const chosen = [...el.selectedOptions].map((option) => squeeze(option.label));
    if (chosen.length) states.push(["value", ...chosen]);
    if (el.multiple) states.push(["multiple"]);
    states.push(["options", ...[...el.options].filter((o) => !o.hidden && !o.disabled).map((o) => squeeze(o.label))]);
  } else if (el.type === "file" && isField(el)) {
    states.push(["type=file"]);
    if (el.files.length) states.push(["value", ...[...el.files].map((file) => file.name)]);
  } else if (isField(el) ? !["button", "checkbox", "radio"].includes(INPUT_ROLES.get(el.type)) : role === "textbox") {
    if (isField(el) && (el.type === "password" || PICKED_TYPES.has(el.type)) && role !== "slider")
      states.push([`type=${el.type}`]);
    if (el.readOnly) states.push(["readonly"]);
    const value = isField(el) ? el.value : (el.innerText ?? "").trim();
    if (value) states.push(isConcealed(el) ? ["filled"] : ["value", value]);
    else if (attr(el, "placeholder") && squeeze(attr(el, "placeholder")) !== givenNameOf(el)) {
      states.push(["placeholder", attr(el, "placeholder")]);
    }
  } else {
    const value =
      attr(el, "aria-valuetext") ?? attr(el, "aria-valuenow") ?? (role === "progressbar" ? attr(el, "value") : null);
    if (value) states.push(["value", value]);
  }
  if (role === "slider") {
    for (const end of ["min", "max"]) {
      const value = attr(el, end) ?? attr(el, `aria-value${end}`);
      if (value) states.push([end, value]);
    }
  }
  return states;
}
