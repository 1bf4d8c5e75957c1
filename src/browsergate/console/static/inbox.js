// Adds each new approval at the end of the inbox, leaving what is already there where it is.
import { root } from "./console.js";

const inbox = document.getElementById("inbox");
const known = new Set([...inbox.children].map((card) => card.dataset.approval));

async function add(id) {
  const response = await fetch(`${root}/approvals/${id}`);
  const card = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-approval]");
  document.getElementById("nothing")?.remove();
  inbox.append(card);
  document.getElementById("news").textContent = `Waiting: ${card.querySelector("h2").textContent}`;
}

document.addEventListener("waiting", async ({ detail: waiting }) => {
  for (const id of waiting.slice(0, inbox.dataset.most)) {
    if (known.has(id)) continue;
    known.add(id);
    await add(id).catch(() => known.delete(id));
  }
});
