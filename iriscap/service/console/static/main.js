// Signing in, the pages, and the reader's state. Each part may export `start`, `update` and `open`.

import { Failure, read, signIn, signOut, standing } from "./api.js";
import { isWatched, repeat } from "./attention.js";
import { $, html, onSubmit, write } from "./dom.js";
import * as enrol from "./enrol.js";
import * as live from "./live.js";
import * as log from "./log.js";
import * as people from "./people.js";
import * as selfTest from "./self-test.js";
import * as simulator from "./simulator.js";
import { sentence, wait } from "./words.js";

const PAGES = { live, people, log, "self-test": selfTest };
const PARTS = [...Object.values(PAGES), enrol, simulator];

let shownProblems = "";

function showPage() {
  const chosen = Object.keys(PAGES).find((name) => location.hash === `#${name}`) ?? "live";
  for (const name of Object.keys(PAGES)) {
    $(`[data-page=${name}]`).hidden = name !== chosen;
    $(`nav [href="#${name}"]`).ariaCurrent = name === chosen ? "page" : null;
  }
  document.title = `${sentence(chosen)} · iriscap`;
  PAGES[chosen].open?.();
}

function showState(tone, state, problems) {
  $("#state").dataset.tone = tone;
  write($("#state"), state);
  if (problems.join() === shownProblems) return;
  shownProblems = problems.join();
  $("#problems").replaceChildren(...problems.map((text) => html("p", { class: "notice", "data-tone": "bad" }, text)));
}

function stateOf({ state, wait_s }) {
  if (state === "fault") return ["bad", "Fault"];
  if (state !== "idle" && state !== "awaiting_release") return ["", sentence(state)];
  return wait_s ? ["warn", `Locked out for ${wait(wait_s)}`] : ["good", "Ready"];
}

async function refresh() {
  if (!isWatched()) return;
  try {
    const status = await read("status");
    const problems = Object.entries({ "Latest fault": status.fault, Site: status.site_problem, ...status.outputs });
    showState(...stateOf(status), problems.filter(([, problem]) => problem).map((pair) => pair.join(": ")));
    write($("#about"), `${status.simulator ? "Simulated " : ""}${status.rig.name} · ${status.people} enrolled`);
    await Promise.all(PARTS.map((part) => part.update?.(status)));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    showState("bad", "Unknown", [error.message]);
  }
}

async function enter() {
  const status = await read("status");
  for (const part of PARTS) part.start(status);
  $("#entrance").remove();
  $("#console").hidden = false;
  $("#sign-out").addEventListener("click", signOut);
  addEventListener("hashchange", showPage);
  showPage();
  repeat(1000, refresh);
}

const { locked, signed_in } = await standing();
if (signed_in) {
  await enter();
} else {
  const form = $("#sign-in");
  $("#entrance").hidden = $(locked ? "#locked" : "#sign-in").hidden = false;
  form.password.focus();
  onSubmit(form, async () => {
    form.password.select();
    await signIn(form.password.value);
    await enter();
  });
}
