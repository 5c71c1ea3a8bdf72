// Guided enrolment: the hints as they come, and each sample with its quality.

import { call, follow } from "./api.js";
import { $, html, reporting, tell, write } from "./dom.js";
import { closeUp } from "./drawing.js";
import { count, measurement } from "./words.js";

const SLOTS = 3;

const form = $("#enrol");
const notice = $(".notice", form);
let running = null;

export function start(status) {
  $("#groups").hidden = !status.in_site;
  showSamples([]);
  // The second half of a double click must not cancel.
  form.go.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    // An impatient second Enter must not cancel.
    if (!running) reporting(notice, enrol);
    else if (document.activeElement !== form.person) running.abort();
  });
}

async function enrol() {
  const groups = form.groups.value.split(",").filter((group) => group.trim());
  const bursts = [];
  function onProgress({ taken, needed, samples, hint }) {
    if (hint) return tell(notice, "warn", `${hint.hint}.`, measurement(hint));
    showSamples([...bursts, samples], needed);
    bursts.push(samples);
    tell(notice, "", `Sample ${taken} of ${needed}.`, taken < needed ? "Keep looking." : "One more look, to confirm.");
  }

  setRunning(new AbortController());
  showSamples([]);
  tell(notice, "", "Look into the reader,", "with both eyes open.");
  try {
    const { name, eyes, samples, warning } = await follow("enrol", { name: form.person.value, groups }, onProgress, running.signal);
    const stored = `${eyes === 2 ? "both eyes" : "one eye"}, ${count(samples, "sample")}.`;
    tell(notice, warning ? "warn" : "good", `Enrolled ${name}:`, warning ? `${stored} ${warning}` : stored);
    form.person.value = "";
  } catch (error) {
    if (!running.signal.aborted) throw error;
    await cancel(form.person.value);
  } finally {
    setRunning(null);
  }
}

// Only the reader knows whether the person had been stored by then.
async function cancel(name) {
  tell(notice, "", "Cancelling…");
  const { enrolled } = await call("cancel", { name });
  if (enrolled) tell(notice, "warn", `It was too late to cancel: ${name} is enrolled.`, "To undo that, remove them on the People page.");
  else tell(notice, "", "Cancelled.", "Nobody was enrolled.");
}

function setRunning(controller) {
  running = controller;
  form.person.readOnly = Boolean(running);
  form.go.classList.toggle("primary", !running);
  write(form.go, running ? "Cancel" : "Enrol");
}

function showSamples(bursts, needed = SLOTS) {
  const slots = Array.from({ length: Math.max(bursts.length, needed) }, (_, index) => {
    const samples = bursts[index] ?? [];
    const qualities = samples.map((sample) => sample.quality.toFixed(0)).join(" · ");
    const tiles = [0, 1].map((side) => closeUp(samples[side], { withGlints: false }));
    return html("li", {}, ...tiles, html("span", {}, qualities ? `Quality ${qualities}` : `Sample ${index + 1}`));
  });
  $("#samples").replaceChildren(...slots);
}
