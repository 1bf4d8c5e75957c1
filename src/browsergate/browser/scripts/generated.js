// Finds the `::before` and `::after` pseudo-elements that show text. Asking an element for their style costs about as
// much as reading one rule, so where the rules are fewer than the elements they say which elements to ask.
() => {
  const PSEUDO = /::?(?:before|after)\b/g;
  // An attribute, a variable, a counter, or a string that is more than punctuation or an icon font's private character.
  const MAY_BE_TEXT = /attr\(|var\(|counter|"[^"]*[\p{L}\p{N}\p{Sc}%✓✔✗✘+−-]/u;
  const matches = Function.call.bind(Element.prototype.matches);
  const rootOf = Function.call.bind(Node.prototype.getRootNode);
  const bySheet = new WeakMap();
  let selector = "";
  let rulesLeft = 0;

  const selectorsIn = (rules, outer, found) => {
    for (let at = 0, count = rules.length; at < count; at++) {
      const rule = rules[at];
      const own = rule.selectorText?.replaceAll("&", `:is(${outer})`).replaceAll(":scope", ":is(*)") ?? outer;
      const isPseudo = own.includes(":before") || own.includes(":after");
      if (isPseudo && MAY_BE_TEXT.test(rule.style?.content ?? "")) found.push(own.replace(PSEUDO, ":is(*)"));
      if (rule.styleSheet) found.push(...selectorsOf(rule.styleSheet));
      else if (rule.cssRules?.length) selectorsIn(rule.cssRules, own, found);
    }
    return found;
  };
  const selectorsOf = (sheet) => {
    try {
      const count = sheet.cssRules.length;
      if ((rulesLeft -= count) < 0) return ["*"];
      if (bySheet.get(sheet)?.count !== count) bySheet.set(sheet, { count, found: selectorsIn(sheet.cssRules, "*", []) });
      return bySheet.get(sheet).found;
    } catch {
      // The rules of another origin's sheet cannot be read. Those of a font service generate nothing.
      return /\/\/fonts\.|typekit|font-?awesome/.test(sheet.href) ? [] : ["*"];
    }
  };

  const styleOf = (element, pseudo) => {
    const style = getComputedStyle(element, pseudo);
    if (!MAY_BE_TEXT.test(style.content) || style.display === "none" || style.visibility !== "visible") return null;
    return Number(style.opacity) >= 0.05 && parseFloat(style.fontSize) >= 2 ? style : null;
  };
  const has = (element) =>
    ((selector && matches(element, selector)) || rootOf(element) !== document) &&
    Boolean(styleOf(element, "::before") ?? styleOf(element, "::after"));
  // Call it before each pass over the page, which may have added rules since the last.
  const reset = () => {
    rulesLeft = document.getElementsByTagName("*").length;
    const found = [...document.styleSheets, ...document.adoptedStyleSheets].flatMap(selectorsOf);
    selector = found.includes("*") ? "*" : found.length ? `:is(${[...new Set(found)]})` : "";
  };
  return { has, styleOf, reset };
};
