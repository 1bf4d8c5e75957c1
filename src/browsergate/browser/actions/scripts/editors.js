// Code editors such as Monaco, CodeMirror and Ace. They take keys through a hidden element and draw only the lines in
// view, so their text is read and written as the clipboard would, which also bypasses their automatic indentation.

const MAX_EDITOR_DEPTH = 3;
const MAX_EDITOR_ELEMENTS = 400;

const hasCodeFont = (style) => /mono|courier|consolas|menlo/i.test(style.fontFamily);

function isHiddenKeyInput(el) {
  if (el.editContext && !isElement(el.editContext)) return true;
  // One with a name belongs to a form, and is hidden as a trap for robots.
  if (!(el instanceof HTMLTextAreaElement) || el.name || matches(el, "[readonly][aria-hidden=true]")) return false;
  const style = getComputedStyle(el);
  if (style.position !== "absolute" || !el.checkVisibility({ visibilityProperty: true })) return false;
  const parent = parentOf(el);
  return rectOf(el).width < 16 || style.zIndex < 0 || !isDrawn(el) || (parent !== null && !isDrawn(parent));
}

function drawsCode(box, input) {
  const inside = Element.prototype.querySelectorAll.call(box, "div, pre");
  return Array.prototype.slice.call(inside, 0, MAX_EDITOR_ELEMENTS).some((el) => {
    const style = getComputedStyle(el);
    return el !== input && (style.cursor === "text" || hasCodeFont(style));
  });
}

// The box in which an editor draws, given the hidden element that takes its keys. Null for any other element.
function editorBoxOf(el) {
  if (!isHiddenKeyInput(el)) return null;
  let box = parentOf(el);
  for (let depth = 0; box && box !== document.body && depth < MAX_EDITOR_DEPTH; depth++, box = parentOf(box)) {
    if (rectOf(box).width > 40 && rectOf(box).height > 12) return drawsCode(box, el) ? box : null;
  }
  return null;
}

const isCodeEditor = (el) => Boolean(editorBoxOf(el)) || (isEditable(el) && hasCodeFont(getComputedStyle(el)));

// The system's clipboard takes no part. Returns whether the page handled the event.
function sendClipboardEvent(el, type, clipboardData) {
  return !el.dispatchEvent(
    new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }),
  );
}

api.paste = (id, text) => {
  const data = new DataTransfer();
  data.setData("text/plain", text);
  return sendClipboardEvent(elementOf(id), "paste", data);
};

api.copy = (id) => {
  const el = elementOf(id);
  const data = new DataTransfer();
  sendClipboardEvent(el, "copy", data);
  // CodeMirror 5 leaves copying to the browser, and mirrors its selection in the textarea for that.
  const text = (data.getData("text/plain") || (isField(el) ? el.value : el.innerText)).replaceAll("\r\n", "\n");
  // With nothing to select, editors copy the empty line that the caret is on.
  return text === "\n" ? "" : text;
};
