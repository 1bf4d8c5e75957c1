// Fields: focus, the values that cannot be typed, and secrets.

function fieldKindOf(el) {
  if (el instanceof HTMLSelectElement) return "select";
  if (isCodeEditor(el)) return "editor";
  if (!isField(el)) return isEditable(el) ? "text" : "";
  if (el.type === "file") return "file";
  if (["button", "checkbox", "radio"].includes(INPUT_ROLES.get(el.type))) return "";
  return el.readOnly ? "readonly" : PICKED_TYPES.has(el.type) ? "picked" : "text";
}

function announceValue(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

// `caret` is "all" to select the content, "end" to go after it, or null to leave it be.
api.focus = (id, caret) => {
  const el = elementOf(id);
  if (!el) return false;
  const had = focused() === el && document.hasFocus();
  el.focus();
  if (!closest(focused(), (up) => up === el) && !(isEditable(el) && focused()?.contains(el))) return false;
  if (caret === "all") holdsSecret.delete(el);
  if (!editorBoxOf(el) && (caret === "all" || (caret === "end" && !had))) {
    if (isField(el)) el.select();
    else getSelection().selectAllChildren(el);
    if (caret === "end") getSelection().modify("move", "forward", "documentboundary");
  }
  return true;
};

api.pick = (id, value) => {
  const el = elementOf(id);
  const previous = el.value;
  el.value = value;
  if (
    el.type === "range"
      ? Number(el.value) !== Number(value)
      : value && (el.type === "color" ? el.value !== value.toLowerCase() : !el.value)
  ) {
    el.value = previous;
    return el.type;
  }
  announceValue(el);
  return null;
};

api.choose = (id, wanted) => {
  const el = elementOf(id);
  const options = [...el.options].filter((option) => !matches(option, ":disabled"));
  const find = (text) =>
    options.find((option) => squeeze(option.label) === squeeze(text)) ??
    options.find((option) => option.value === text) ??
    options.find((option) => squeeze(option.label).toLowerCase() === squeeze(text).toLowerCase());
  const missing = wanted.find((text) => !find(text));
  if (missing !== undefined) return { missing, options: options.map((option) => squeeze(option.label)) };
  if (wanted.length !== 1 && !el.multiple) return { single: true };
  el.focus();
  el.selectedIndex = -1;
  for (const text of wanted) find(text).selected = true;
  announceValue(el);
  return { values: wanted.map((text) => find(text).value) };
};

api.isPlainField = (id) => isField(elementOf(id));
api.fieldText = (id) => (isField(elementOf(id)) ? elementOf(id).value : elementOf(id).innerText);

api.selectInTextArea = (id, wanted) => {
  const el = elementOf(id);
  const start = el instanceof HTMLTextAreaElement ? el.value.replaceAll("\xa0", " ").indexOf(wanted.replaceAll("\xa0", " ")) : -1;
  if (start >= 0) el.setSelectionRange(start, start + wanted.length);
  return start >= 0;
};

// Selects words in formatted text, where replacing the whole would lose the formatting. False if they do not stand
// there in one piece.
api.selectWords = (id, wanted) => {
  const el = elementOf(id);
  const walker = document.createTreeWalker(el, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  const whole = nodes.map((node) => node.data.replaceAll("\xa0", " ")).join("");
  const start = whole.indexOf(wanted);
  if (start < 0 || whole.includes(wanted, start + 1)) return false;
  const place = (offset, atEnd) => {
    for (const node of nodes) {
      if (offset < node.length + atEnd) return [node, offset];
      offset -= node.length;
    }
  };
  getSelection().setBaseAndExtent(...place(start, 0), ...place(start + wanted.length, 1));
  return true;
};

// A native drop-down opens in a window of its own, which mouse events sent to the page never reach. This has the
// browser draw the list in the page, for as long as it has the focus.
const listsInPage = new CSSStyleSheet();
listsInPage.replaceSync(`
  select[data-list-in-page] { appearance: base-select !important; }
  select[data-list-in-page]::picker(select) { appearance: base-select !important; }`);

api.drawListInPage = (id) => {
  const el = elementOf(id);
  if (!el || el.multiple || el.size > 1 || el.hasAttribute("data-list-in-page")) return;
  const tree = treeOf(el);
  if (!tree.adoptedStyleSheets.includes(listsInPage)) tree.adoptedStyleSheets.push(listsInPage);
  // The other appearance has another size, and the page must not move under the pointer.
  const { width, height } = rectOf(el);
  const size = {
    width: `${width}px`,
    height: `${height}px`,
    minHeight: "0",
    paddingBlock: "0",
    boxSizing: "border-box",
  };
  const pinned = el.animate(size, { fill: "both" });
  el.setAttribute("data-list-in-page", "");
  const restore = (event) => {
    if (el.contains(event.relatedTarget) || matches(el, ":open")) return;
    el.removeEventListener("focusout", restore);
    el.removeAttribute("data-list-in-page");
    pinned.cancel();
  };
  el.addEventListener("focusout", restore);
};

// A list that the keyboard has opened is the native one. Returns whether there was one, which is now in the page.
api.moveOpenListIntoPage = () => {
  const el = focused();
  if (!(el instanceof HTMLSelectElement) || !matches(el, ":open:not([data-list-in-page])")) return false;
  if (getComputedStyle(el).appearance === "base-select") return false;
  el.blur();
  api.drawListInPage(idOf(el));
  el.focus();
  el.showPicker();
  return true;
};

api.openPicker = (id) => elementOf(id).click();

const holdsSecret = new WeakSet();

function keepInField(event) {
  if (concealed.has(focused())) event.preventDefault();
}

// With one character gone, a secret that the page echoes would no longer be recognised. So it can be
// replaced, added to or submitted, but not edited.
function keepWhole(event) {
  const el = focused();
  if (!holdsSecret.has(el)) return;
  const length = (el.value ?? textOf(el)).length;
  const submits = event.inputType === "insertLineBreak" && el instanceof HTMLInputElement;
  const appends = event.inputType === "insertText" && el.selectionStart === length;
  const replaces =
    !event.inputType.startsWith("history") && (!length || el.selectionEnd - el.selectionStart === length);
  if (!submits && !appends && !replaces) event.preventDefault();
}

// Key events go to whichever frame has the focus when they arrive, and another frame can take it at any
// moment. An editing command cannot leave this document. Returns what the field then holds.
api.insertSecret = (text) => {
  const el = focused();
  if (!el || !["text", "editor"].includes(fieldKindOf(el))) return null;
  if (holdsSecret.has(el)) getSelection().modify("move", "forward", "documentboundary");
  concealed.add(el);
  holdsSecret.add(el);
  for (const type of ["copy", "cut", "dragstart"]) addEventListener(type, keepInField, true);
  addEventListener("beforeinput", keepWhole, true);
  return document.execCommand("insertText", false, text) ? (el.value ?? textOf(el)) : null;
};

function survey() {
  const found = { texts: [], fields: [], frames: [] };
  const stack = document.documentElement ? [document.documentElement] : [];
  while (stack.length) {
    const node = stack.pop();
    if (node instanceof Text) found.texts.push(node);
    else if (!(node instanceof Element) || UNDRAWN.has(tagOf(node))) continue;
    else if (isFrame(node)) hasArea(node) && found.frames.push(node);
    else if (isField(node) || node instanceof HTMLSelectElement || concealed.has(node)) found.fields.push(node);
    else for (const child of childrenOf(node).reverse()) stack.push(child);
  }
  return found;
}

const shownIn = (field) => `${field.value ?? ""}\n${attr(field, "placeholder") ?? ""}\n${textOf(field)}`;

// The driver reads this first, so that it names to this frame only the secrets that the frame already has.
api.allText = () => {
  const { texts, fields } = survey();
  return [texts.map((node) => node.data).join(""), ...fields.map(shownIn)].join("\n");
};

api.masks = (secrets) => {
  const { texts, fields, frames } = survey();
  const exposed = (field) =>
    (isConcealed(field) && field.value !== "") || secrets.some((secret) => shownIn(field).includes(secret));
  const boxes = fields.filter(exposed).map((field) => rectOf(field));
  const whole = texts.map((node) => node.data).join("");
  for (const secret of secrets) {
    let index = 0,
      start = 0;
    const place = (offset) => {
      while (offset >= start + texts[index].length) start += texts[index++].length;
      return [texts[index], offset - start];
    };
    for (let at = whole.indexOf(secret); at >= 0; at = whole.indexOf(secret, at + secret.length)) {
      // Node by node, since a range cannot span shadow trees.
      for (let offset = at; offset < at + secret.length;) {
        const [node, from] = place(offset);
        const length = Math.min(node.length - from, at + secret.length - offset);
        const range = new Range();
        range.setStart(node, from);
        range.setEnd(node, from + length);
        boxes.push(...range.getClientRects());
        offset += length;
      }
    }
  }
  return {
    boxes: boxes.filter((box) => box.width).map(sides),
    frames: frames.map((el) => [idOf(el), sides(rectOf(el))]),
  };
};
