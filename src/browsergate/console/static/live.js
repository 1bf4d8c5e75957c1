// Shows a session's frames as they are drawn.
import { pause } from "./console.js";
import { drive } from "./drive.js";

const live = document.getElementById("live");
const picture = live.querySelector("img");
const mine = "mine" in live.dataset;
const { address } = live.dataset;
let drawn = 0;

function say(text, tone) {
  const status = document.getElementById("status");
  if (status.textContent !== text) status.textContent = text;
  status.className = `tag ${tone}`;
}

function cover(text) {
  const words = picture.nextElementSibling;
  picture.hidden = Boolean(text);
  words.hidden = !text;
  words.textContent = text;
}

function warn(text) {
  const notice = document.getElementById("notice");
  notice.textContent = text;
  notice.hidden = !text;
}

async function show(state) {
  document.getElementById("page").textContent = state.page;
  if (!("failed" in live.dataset)) warn(state.notice);
  if (state.hidden) {
    drawn = 0;
    cover(state.hidden);
  } else if (state.drawn && state.drawn !== drawn) {
    picture.src = `${address}/frame?at=${state.drawn}`;
    await picture.decode();
    drawn = state.drawn;
    cover("");
  }
  if (state.driving && mine && drawn) say("You are driving", "warn");
  else say(mine ? "Taking over" : "Live", mine ? "plain" : "good");
}

async function watch() {
  for (; ; await pause(mine ? 100 : 400)) {
    // A hidden tab asks for no frames, unless it must keep its hold on the session.
    if (document.hidden && !mine) continue;
    try {
      const response = await fetch(`${address}/state`);
      if (response.status === 404) break;
      const state = await response.json();
      if (mine && !state.claimed && !("leaving" in live.dataset)) return location.reload();
      await show(state);
    } catch {
      await pause(400);
    }
  }
  say("Ended", "plain");
  cover("This session has ended.");
  for (const button of document.querySelectorAll("main button")) button.disabled = true;
}

if (mine) drive(live, warn);
watch();
