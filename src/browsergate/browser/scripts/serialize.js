// The live DOM as HTML that says what was displayed. With `framed`, only the body's content, its links absolute.
// A frame leaves a marker for the caller to fill. `rows` maps a virtual list to the HTML of every row that it showed,
// and `replaced` maps an element to the HTML that stands for it. `only` gives one element, and `inside` a grid cell's content.
(visibility, generated) => ({ framed = false, marker = "", rows = new Map(), replaced = new Map(), only = null, inside = null, styled = true } = {}) => {
  const VOID = new Set("area base br col embed hr img input link meta source track wbr".split(" "));
  const OMITTED = new Set(["style", "noscript", "template", "noframes", "noembed"]);
  const UNSTYLED = new Set("head title meta link base script source track option optgroup area".split(" "));
  const LINKS = new Set(["href", "src", "action", "poster", "data-src"]);
  const TABLE_PARTS = new Set("table thead tbody tfoot tr ul ol dl select s del strike".split(" "));
  const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
  const MAX_CHARACTERS = 30_000_000;
  const MAX_DEPTH = 400;
  const SPOKEN_LABEL = 40;
  // How much text is kept although it is hidden in one of these ways.
  const ALLOWED_LENGTHS = { invisible: 0, tiny: 0, blank: SPOKEN_LABEL / 2, indented: SPOKEN_LABEL };

  const frames = [];
  let html = "";
  const escaped = (text, pattern) => text.replace(pattern, (character) => ESCAPES[character]);

  const { childrenOf, boxConcealment, textConcealment, isOutOfReach } = visibility;
  visibility.reset();
  generated.reset();

  // What has a transition or a transform is waiting to be brought in.
  const mayAppear = (style) => style.transitionDuration !== "0s" || style.animationName !== "none" || style.transform !== "none";
  const holdsPlacedBox = (element) =>
    [...element.querySelectorAll("*")].some((each) => each.shadowRoot || /fixed|absolute/.test(getComputedStyle(each).position));
  // A read keeps what a person could unfold or slide in, and the short labels that a screen reader would speak.
  const unseen = (element, style) => {
    if (style.display === "none") return true;
    if (style.visibility !== "visible") {
      if (generated.has(element)) return false;
      return ![...element.querySelectorAll("*")].some((each) => getComputedStyle(each).visibility === "visible");
    }
    const isLonger = (length) => element.textContent.trim().length > length;
    const box = boxConcealment(element, style);
    if (box === "transparent" && !mayAppear(style)) return true;
    const isShut = (box === "clipped" || (box === "collapsed" && !holdsPlacedBox(element))) && !mayAppear(style);
    if ((box === "far" || isShut) && isLonger(SPOKEN_LABEL)) return true;
    return !element.firstElementChild && hidesOwnText(element, style) && !generated.has(element);
  };
  const hidesOwnText = (element, style) => {
    let length = 0;
    for (const node of childrenOf(element)) if (node.nodeType === Node.TEXT_NODE) length += node.data.trim().length;
    if (!length) return false;
    const allowed = ALLOWED_LENGTHS[textConcealment(element, style)];
    return length > allowed || (length > SPOKEN_LABEL && isOutOfReach(element, style));
  };

  const touchesWord = (node, pattern) => pattern.test(node?.textContent ?? "");
  // The styles that change what text means are written out, since the reader of this HTML has no style sheets.
  const meaningfulStyle = (element, tag, style) => {
    if (tag === "ol") return `list-style:${style.listStyleType}`;
    const keepsLines = /\S\s*\n\s*\S/.test(element.firstChild?.data ?? "") && style.whiteSpaceCollapse !== "collapse";
    if (keepsLines) return "white-space:pre-line";
    const isJoined = tag === "span" && (touchesWord(element.previousSibling, /[\p{L}\d]$/u) || touchesWord(element.nextSibling, /^[\p{L}\d]/u));
    if (!isJoined) return "";
    if (style.verticalAlign === "super") return "vertical-align:super";
    return style.display === "block" ? "display:block" : "";
  };

  const attributes = (element, styled, addedStyle = "") => {
    let text = addedStyle && ` style="${escaped(`${element.getAttribute("style") ?? ""};${addedStyle}`, /[&"]/g)}"`;
    // A script sets a field's state without changing its attributes. What can be typed in may be a secret, and is not read.
    const isOutput = element instanceof HTMLInputElement && (element.readOnly || element.disabled) && element.type !== "password";
    if (isOutput) text += ` value="${escaped(element.value, /[&"]/g)}"${element.checked ? " checked" : ""}`;
    for (let { name, value } of Reflect.get(Element.prototype, "attributes", element)) {
      if (/["'<>=/\s]/.test(name) || name === "srcdoc" || (styled && name === "hidden" && value !== "until-found")) continue;
      if (name === "data-generated" || (name === "style" && addedStyle)) continue;
      if (isOutput && (name === "value" || name === "checked")) continue;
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
    // A crawl wants the links that a page offers to readers without scripts.
    if (tag === "noscript" && /<a\s/i.test(element.textContent)) html += `<noscript>${element.textContent.replace(/<\/noscript/gi, "<wbr")}</noscript>`;
    if (OMITTED.has(tag)) return;
    if (tag === "script") {
      if (/json/i.test(element.type)) {
        html += `<script${attributes(element)}>${element.textContent.replace(/<(?=\/script|!--)/gi, "\\u003c")}</script>`;
      }
      return;
    }
    const style = shown && !UNSTYLED.has(tag) ? getComputedStyle(element) : null;
    const hidden = style !== null && unseen(element, style);
    const isShown = style !== null && !hidden;
    if (replaced.has(element) && !hidden) return void (html += replaced.get(element));
    if (tag === "iframe" || tag === "frame" || (tag === "object" && element.contentDocument?.contentType === "text/html")) {
      const box = element.getBoundingClientRect();
      if (style && !hidden && box.width > 10 && box.height > 10) html += `<div>${marker}${frames.push(element) - 1};</div>`;
      return;
    }
    const name = tag === "frameset" ? "body" : tag;
    const bare = tag === "slot" && !hidden;
    const lined = style?.textDecorationLine.includes("line-through") ?? false;
    // An <s> around rows or items would be moved out by the parser, so there each text gets its own.
    const wrapped = lined && !struck && !TABLE_PARTS.has(tag);
    if (!bare) html += `<${name}${attributes(element, style !== null, isShown ? meaningfulStyle(element, tag, style) : "")}${hidden ? " hidden" : ""}>`;
    if (VOID.has(tag)) return;
    if (tag === "pre" && element.firstChild?.data?.startsWith("\n")) html += "\n";
    if (wrapped) html += "<s>";
    const striking = struck || (lined && !wrapped && !element.matches("s, del, strike"));
    if (rows.has(element)) html += rows.get(element);
    else if (tag === "textarea" && (element.readOnly || element.disabled)) html += escaped(element.value, /[&<>]/g);
    else {
      const generates = isShown && generated.has(element);
      const isMute = isShown && (element.firstElementChild || generates) && hidesOwnText(element, style);
      if (generates) writeGenerated(element, "::before");
      for (const child of childrenOf(element)) {
        if (isMute && child.nodeType === Node.TEXT_NODE) html += " ";
        else write(child, shown && !hidden && tag !== "head", striking, depth + 1);
      }
      if (generates) writeGenerated(element, "::after");
    }
    if (wrapped) html += "</s>";
    if (!bare) html += `</${name}>`;
  };

  const writeGenerated = (element, pseudo) => {
    const style = generated.styleOf(element, pseudo);
    if (style) html += `<span data-generated style="${escaped(`font-family:${style.fontFamily};content:${style.content}`, /[&"]/g)}"></span>`;
  };

  const writeCell = (cell) => {
    const styles = styled ? [cell, cell.closest("[aria-rowindex]")].map((each) => [each, getComputedStyle(each)]) : [];
    if (styles.some(([each, style]) => unseen(each, style))) return;
    const struck = styles.some(([, style]) => style.textDecorationLine.includes("line-through"));
    for (const child of childrenOf(cell)) write(child, styled, struck, 0);
  };

  if (only) write(only, true, false, 0);
  else if (inside) writeCell(inside);
  else if (framed) for (const child of document.body ? childrenOf(document.body) : []) write(child, true, false, 0);
  else if (document.documentElement) {
    html = "<!doctype html>";
    write(document.documentElement, true, false, 0);
  }
  if (!only && !inside) window[Symbol.for("browsergate.frames")] = frames;
  return { html: html.toWellFormed(), frames: frames.length, cut: html.length > MAX_CHARACTERS };
};
