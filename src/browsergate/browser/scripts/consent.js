// The general rule for cookie notices: a visible choice, inside something small that speaks of cookies.
() => {
  const words = (list) => new RegExp(`(?<![\\p{L}])(?:${list.join("|")})`, "iu");
  const TOPIC =
    /cookie|ciasteczk|eväste|kakor|çerez|süti|slapuk|куки|クッキー|쿠키|tracking technolog|personali[sz]ed (?:ads|advert)|value your privacy|we and our partners|wir und unsere partner|nos partenaires/i;
  const DECLINE = words([
    "reject", "decline", "refuse", "deny", "disagree", "opt.out", "no,? thank", "no$", "do(?: not|n.t) (?:accept|agree|allow|consent)",
    "(?:continue|proceed|browse) without", "(?:necessary|essential|required|functional)(?: cookies)? only",
    "(?:only|just) (?:\\p{L}+ ){0,2}(?:necessary|essential|required)", "(?:accept|allow|use) (?:strictly )?(?:necessary|essential|required)",
    "ablehnen", "verweigern", "nicht (?:zustimmen|akzeptieren|einverstanden)", "nur (?:\\p{L}+ ){0,2}(?:notwendig|erforderlich|essen[zt]iell)", "weiter ohne", "nein",
    "(?:tout )?refuser", "je refuse", "rejeter", "continuer sans", "rechaz", "denegar", "s[oó]lo (?:\\p{L}+ ){0,2}(?:necesari|esencial|necessari|essenzial)",
    "rifiut", "continua senza", "non accett", "rejeitar", "recusar", "apenas (?:\\p{L}+ ){0,2}(?:necess|essenc)", "weiger", "afwijzen", "alleen (?:noodzakelijk|functione)",
    "avvisa", "neka", "avböj", "(?:endast|kun|bare) n[öø]dv", "afvis", "avvis", "avslå", "hylkää", "kieltäydy", "vain välttämät",
    "odrzu", "nie zgadzam", "tylko niezbędne", "odmítn", "odmietn", "elutasít", "respinge", "refuz", "reddet", "απόρριψη",
    "отклонить", "отказ", "відхилити", ".*(?:拒否|拒绝|拒絕|거부|同意しない|不同意|仅必要|必須のみ)",
  ]);
  const ACCEPT = words([
    "accept", "agree", "allow", "consent$", "got it", "ok(?:ay)?$", "yes", "i understand", "akzeptier", "zustimm", "einverstanden", "erlauben", "annehmen",
    "j.accepte", "autoriser", "d.accord", "acept", "permitir", "accett", "acconsent", "aceit", "akkoord", "toestaan", "godkänn", "godta", "tillad", "hyväksy",
    "akcept", "zaakcept", "zgadzam", "přijm", "souhlas", "elfogad", "kabul", "αποδοχή", "принять", "согласен", "прийняти", ".*(?:同意|接受|동의|許可)",
  ]);
  const SETTINGS = words(["settings", "preferences", "manage", "customi[sz]e", "options", "choose", "einstellungen", "paramétrer", "personnaliser", "configur"]);
  const CHOSEN = words(["select", "save", "choice", "auswahl", "ausgewählt", "speichern", "sélection", "selecci"]);
  // "Reject and subscribe" is a purchase.
  const COSTLY = /subscri|abonn|abbona|suscri|\bpay\b|[€$£]/i;
  const CONTROLS = "button, a, [role=button], input[type=submit], input[type=button], [onclick]";
  const NAMED = ["cookie", "gdpr", "consent-banner", "consent-notice"]
    .flatMap((name) => [`:not(html, body)[id*="${name}" i]`, `:not(html, body)[class*="${name}" i]`])
    .join();
  const LONGEST_LABEL = 60;
  const LONGEST_NOTICE = 3000;

  const roots = () => {
    const found = [document];
    for (const root of found) for (const each of root.querySelectorAll("*")) if (each.shadowRoot) found.push(each.shadowRoot);
    return found;
  };
  const labelOf = (control) =>
    ((control.localName === "input" ? control.value : control.textContent).trim() || control.ariaLabel || "").replace(/\s+/g, " ");
  const meaningOf = (control) => {
    const label = labelOf(control);
    if (label.length > LONGEST_LABEL || COSTLY.test(label)) return null;
    if (DECLINE.test(label)) return "decline";
    if (CHOSEN.test(label) || SETTINGS.test(label)) return "settings";
    return ACCEPT.test(label) ? "accept" : null;
  };
  const floats = (element) =>
    element.matches("dialog, [role=dialog], [role=alertdialog]") || /fixed|sticky/.test(getComputedStyle(element).position);
  const parentOf = (element) => element.parentElement ?? element.getRootNode().host;

  // A footer's link to the cookie policy does not make a notice of whatever else is on the page.
  const speaksOfCookies = (element, control) => {
    if (element.matches(NAMED)) return true;
    let prose = element.innerText ?? "";
    if (!floats(element)) for (const link of element.querySelectorAll("a, footer, nav")) prose = prose.replace(link.innerText, "");
    return TOPIC.test(prose) || (control.localName !== "a" && TOPIC.test(labelOf(control)));
  };
  const noticeAround = (control) => {
    for (let element = parentOf(control), height = 0; element && height < 8; element = parentOf(element), height++) {
      if ((element.innerText ?? "").length > LONGEST_NOTICE && !floats(element)) return null;
      if (speaksOfCookies(element, control)) return element;
      if (floats(element)) return null;
    }
    return null;
  };
  const choices = () => {
    const all = roots();
    if (!all.some((root) => root.querySelector(NAMED) || TOPIC.test((root.body ?? root).textContent ?? ""))) return [];
    const found = [];
    for (const control of all.flatMap((root) => [...root.querySelectorAll(CONTROLS)])) {
      const meaning = meaningOf(control);
      if (!meaning || control.disabled || !control.checkVisibility({ visibilityProperty: true })) continue;
      const notice = noticeAround(control);
      if (notice) found.push({ control, meaning, notice });
    }
    // A link in an article may say "Reject cookies" too, but has no counterpart and does not float.
    const isOffered = ({ control, meaning, notice }) =>
      floats(notice) ||
      (meaning !== "settings" && control.localName !== "a") ||
      (meaning !== "settings" && found.some((other) => other.notice === notice && other.meaning !== meaning));
    return found.filter(isOffered);
  };

  return {
    asks: () => choices().some(({ meaning }) => meaning !== "settings"),
    choose(wanted, inPlace = false) {
      const stays = (control) => control.localName === "button" && !control.form && !CHOSEN.test(labelOf(control));
      const fitting = choices().filter(({ control, meaning }) => meaning === wanted && (!inPlace || stays(control)));
      const choice = fitting.find(({ control }) => control.localName !== "a") ?? fitting[0];
      choice?.control.click();
      return Boolean(choice);
    },
    // Some of autoconsent's rules press "Accept" where a notice offers nothing else.
    forbidAccepting() {
      const guard = { tripped: false, lift: () => removeEventListener("click", stop, true) };
      const stop = (event) => {
        const control = event.composedPath().find((each) => each.matches?.(CONTROLS));
        if (!control || meaningOf(control) !== "accept") return;
        guard.tripped = true;
        event.preventDefault();
        event.stopImmediatePropagation();
      };
      addEventListener("click", stop, true);
      return guard;
    },
  };
};
