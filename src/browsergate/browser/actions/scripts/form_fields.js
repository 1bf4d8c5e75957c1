// The page's form fields, by which a question names what is sent and a take-over masks what a person typed.

const MAX_FORM_FIELDS = 300;
const MAX_FIELD_LENGTH = 500_000;
const IDENTITY = /\b(?:user ?(?:name|id)?|login|e-?mail|account name|benutzername|search)\b/i;
const SENSITIVE = /pass|pin\b|secret|token|code|card|cv[cv]|key/i;

const fieldValueOf = (el) => (isEditable(el) ? el.innerText : (el.value ?? "")).slice(0, MAX_FIELD_LENGTH);
const fieldKeyOf = (el) => `${performance.timeOrigin} ${idOf(el)}`;

function formFieldOf(el) {
  const toggles = el.type === "checkbox" || el.type === "radio";
  const chosen = el instanceof HTMLSelectElement ? [...el.selectedOptions].map((option) => squeeze(option.label)) : null;
  const value = toggles && !el.checked ? "" : fieldValueOf(el);
  return {
    key: fieldKeyOf(el),
    name: attr(el, "name") ?? "",
    label: el.type === "hidden" ? "" : givenNameOf(el).slice(0, 200),
    kind: toggles ? el.type : chosen ? "select" : el.type === "hidden" ? "hidden" : "text",
    value,
    text: toggles ? (el.checked ? "on" : "off") : (chosen?.join(", ") ?? null),
    secret: isConcealed(el),
  };
}

// As JSON text, which crosses to the driver several times faster than objects do.
api.formFields = () => {
  labelsByTree = new Map();
  const trees = new Set([document, treeOf(focused() ?? document)]);
  const found = [...trees].flatMap((tree) => [...tree.querySelectorAll("input, textarea, select, [contenteditable]")]);
  const sent = (el) => !["submit", "button", "reset", "image", "file"].includes(el.type);
  const fields = found.filter((el) => (isField(el) && sent(el)) || el instanceof HTMLSelectElement || isEditable(el));
  return JSON.stringify(fields.slice(0, MAX_FORM_FIELDS).map(formFieldOf));
};

// A user name is no secret, and masking it wherever it stands would damage addresses such as /admin/.
function isIdentityField(el) {
  if (!(el instanceof HTMLInputElement) || isConcealed(el)) return false;
  const names = [givenNameOf(el), attr(el, "name"), attr(el, "id"), attr(el, "autocomplete")].join(" ");
  if (SENSITIVE.test(names)) return false;
  if (["email", "search"].includes(el.type) || IDENTITY.test(names.replace(/[_[\].]/g, " "))) return true;
  const visible = [...(el.form ? Element.prototype.querySelectorAll.call(el.form, "input") : [])].filter(hasArea);
  return visible[0] === el && visible[1]?.type === "password" && !givenNameOf(el);
}

// Held strongly, since a page's Show button may replace the field, and its last value is still wanted.
const typedInto = new Map();

// Notes the field that is about to get a person's key. Gives whether there is one, and what all such fields hold.
api.typedFields = (typing) => {
  const el = focused();
  const inField = Boolean(typing && el && document.hasFocus() && fieldKindOf(el) === "text");
  if (inField && !typedInto.has(el)) typedInto.set(el, isIdentityField(el));
  const fields = [...typedInto].map(([field, identity]) => ({ key: fieldKeyOf(field), value: fieldValueOf(field), identity }));
  return { focus: inField ? fieldKeyOf(el) : null, fields };
};

// Values too short to mask wherever they stand, such as a CVC, are hidden by hiding the fields that hold them.
api.concealTyped = (values) => {
  for (const el of typedInto.keys()) concealed.add(el);
  for (const el of survey().fields) if (isField(el) && values.includes(el.value)) concealed.add(el);
  typedInto.clear();
};
