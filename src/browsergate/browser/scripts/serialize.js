// The live DOM as HTML that says what was displayed. With `framed`, only the body's content, its links absolute.
// A frame leaves a marker for the caller to fill. `rows` maps a virtual list to the HTML of every row that it showed,
// and `replaced` maps an element to the HTML that stands for it. `only` gives one element, and `inside` a grid cell's content.
({ framed = false, marker = "", rows = new Map(), replaced = new Map(), only = null, inside = null, styled = true } = {}) => {
  const VOID = new Set("area base br col embed hr img input link meta source track wbr".split(" "));
  const OMITTED = new Set(["style", "noscript", "template", "noframes", "noembed"]);
  const UNSTYLED = new Set("head title meta link base script source track option optgroup area".split(" "));
  const LINKS = new Set(["href", "src", "action", "poster", "data-src"]);
  const TABLE_PARTS = new Set("table thead tbody tfoot tr ul ol dl select s del strike".split(" "));
  const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
  const MAX_CHARACTERS = 30_000_000;
  const MAX_DEPTH = 400;
  const SPOKEN_LABEL = 40;
  const WHITE = "rgb(255, 255, 255)";

  const frames = [];
  let html = "";
  const escaped = (text, pattern) => text.replace(pattern, (character) => ESCAPES[character]);

  const children = (element) => {
    if (element.shadowRoot) return element.shadowRoot.childNodes;
    const assigned = element.localName === "slot" && element.assignedNodes?.();
    // A form's fields shadow its properties, and one may be named "childNodes".
    return assigned?.length ? assigned : Reflect.get(Node.prototype, "childNodes", element);
  };

  // The colour behind an element, or null where a picture or another layer may be there.
  const backdrops = new Map();
  const backdrop = (element) => {
    if (!element) return framed || getComputedStyle(document.documentElement).colorScheme !== "normal" ? null : WHITE;
    if (!backdrops.has(element)) {
      const { position, backgroundImage, backgroundColor, display } = getComputedStyle(element);
      const layered = position !== "static" || backgroundImage !== "none" || display === "grid" || element.shadowRoot;
      const behind = () => (element.parentElement || element === document.documentElement ? backdrop(element.parentElement) : null);
      backdrops.set(element, layered ? null : backgroundColor === "rgba(0, 0, 0, 0)" ? behind() : backgroundColor);
    }
    return backdrops.get(element);
  };
  const isBlankInk = (element, style) =>
    element instanceof HTMLElement &&
    element.textContent.length > SPOKEN_LABEL / 2 &&
    style.color === backdrop(element) &&
    style.textShadow === "none";
  // What has a transition or a transform is waiting to be brought in.
  const isForeverClear = (style) =>
    style.opacity === "0" && style.transitionDuration === "0s" && style.animationName === "none" && style.transform === "none";

  const unseen = (element, style) => {
    if (style.display === "none") return true;
    if (style.visibility !== "visible") {
      return ![...element.querySelectorAll("*")].some((each) => getComputedStyle(each).visibility === "visible");
    }
    if (isForeverClear(style) || (!element.firstElementChild && isBlankInk(element, style))) return true;
    if (!element.firstElementChild && parseFloat(style.fontSize) < 2) return element.textContent.trim() !== "";
    if (style.position !== "absolute" || element.textContent.length <= SPOKEN_LABEL) return false;
    const box = element.getBoundingClientRect();
    return box.right + scrollX < -900 && parseFloat(style.left) < -900;
  };

  const attributes = (element, styled) => {
    let text = "";
    for (let { name, value } of Reflect.get(Element.prototype, "attributes", element)) {
      if (/["'<>=/\s]/.test(name) || name === "srcdoc" || (styled && name === "hidden" && value !== "until-found")) continue;
      if (name === "value" && element.type === "password") continue;
      if (framed && LINKS.has(name)) value = URL.parse(value, document.baseURI)?.href ?? value;
      text += ` ${name}="${escaped(value, /[&"]/g)}"`;
    }
    return text;
  };

  const write = (node, shown, struck, depth) => {
    if (html.length > MAX_CHARACTERS) return;
    if (node.nodeType === Node.TEXT_NODE) {
      const text = escaped(node.data, /[&<>]/g);
      html += struck && text.trim() ? `<s>${text}</s>` : text;
    } else if (node instanceof Element) {
      if (depth > MAX_DEPTH) html += escaped(shown ? (node.innerText ?? "") : "", /[&<>]/g);
      else writeElement(node, shown, struck, depth);
    }
  };

  const writeElement = (element, shown, struck, depth) => {
    const tag = element.localName;
    if (OMITTED.has(tag)) return;
    if (tag === "script") {
      if (/json/i.test(element.type)) {
        html += `<script${attributes(element)}>${element.textContent.replace(/<(?=\/script|!--)/gi, "\\u003c")}</script>`;
      }
      return;
    }
    const style = shown && !UNSTYLED.has(tag) ? getComputedStyle(element) : null;
    const hidden = style !== null && unseen(element, style);
    if (replaced.has(element) && !hidden) return void (html += replaced.get(element));
    if (tag === "iframe" || tag === "frame") {
      const box = element.getBoundingClientRect();
      if (style && !hidden && box.width > 10 && box.height > 10) html += `<div>${marker}${frames.push(element) - 1};</div>`;
      return;
    }
    const name = tag === "frameset" ? "body" : tag;
    const bare = tag === "slot" && !hidden;
    const lined = style?.textDecorationLine.includes("line-through") ?? false;
    // An <s> around rows or items would be moved out by the parser, so there each text gets its own.
    const wrapped = lined && !struck && !TABLE_PARTS.has(tag);
    if (!bare) html += `<${name}${attributes(element, style !== null)}${hidden ? " hidden" : ""}>`;
    if (VOID.has(tag)) return;
    if (tag === "pre" && element.firstChild?.data?.startsWith("\n")) html += "\n";
    if (wrapped) html += "<s>";
    const striking = struck || (lined && !wrapped && !element.matches("s, del, strike"));
    if (rows.has(element)) html += rows.get(element);
    else for (const child of children(element)) write(child, shown && !hidden && tag !== "head", striking, depth + 1);
    if (wrapped) html += "</s>";
    if (!bare) html += `</${name}>`;
  };

  const writeCell = (cell) => {
    const styles = styled ? [cell, cell.closest("[aria-rowindex]")].map((each) => [each, getComputedStyle(each)]) : [];
    if (styles.some(([each, style]) => unseen(each, style))) return;
    const struck = styles.some(([, style]) => style.textDecorationLine.includes("line-through"));
    for (const child of children(cell)) write(child, styled, struck, 0);
  };

  if (only) write(only, true, false, 0);
  else if (inside) writeCell(inside);
  else if (framed) for (const child of document.body ? children(document.body) : []) write(child, true, false, 0);
  else if (document.documentElement) {
    html = "<!doctype html>";
    write(document.documentElement, true, false, 0);
  }
  if (!only && !inside) window[Symbol.for("browsergate.frames")] = frames;
  return { html: html.toWellFormed(), frames: frames.length, cut: html.length > MAX_CHARACTERS };
};
