// Guided enrolment: the hints as they come, and each sample with its quality.

import { Failure, Silence, call, enrol } from "./api.js";
import { $, html, reporting, tell, write } from "./dom.js";
import { closeUp } from "./drawing.js";
import { list, plainly } from "./words.js";

const SLOTS = 3;
const CONSENT = "Given in person, at enrolment";
const ONE_EYE = "The other eye would be turned away, so add it now if you can.";
const AGAIN = { undone: "Nothing was changed.", late: "has the new samples." };
const MODES = {
  new: {
    title: "Enrol someone",
    about: "",
    undone: "Nobody was enrolled.",
    late: "is enrolled. To undo that, remove them under People.",
  },
  replace: { title: "Enrol again", about: "Their old samples stay until the new ones are good.", ...AGAIN },
  add: { title: "Add the other eye", about: "Have them show the eye that is not yet enrolled.", ...AGAIN },
};

const form = $("#enrol");
const notice = $(".notice", form);
let mode = "new";
let running = null;

export function start() {
  prepare("new");
  // Neither the second half of a double click nor an impatient second Enter may cancel.
  form.go.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!running) reporting(notice, run);
    else if (document.activeElement !== form.person) cancel();
  });
  form.back.addEventListener("click", () => prepare("new"));
}

// Takes the keeper to the form, ready for a newcomer or for more samples of someone who is enrolled.
export function offer(chosen, name) {
  if (!running) prepare(chosen, name);
  const arrive = () => {
    form.scrollIntoView({ block: "center" });
    (mode === "new" ? form.person : form.go).focus({ preventScroll: true });
  };
  addEventListener("hashchange", arrive, { once: true });
  location.hash = "live";
}

function prepare(chosen, name = "") {
  mode = chosen;
  form.reset();
  form.person.value = name;
  form.dataset.mode = mode;
  write($("h2", form), MODES[mode].title);
  write($("#enrol-about"), MODES[mode].about);
  showSamples([]);
  tell(notice, "");
  setRunning(null);
}

async function run() {
  const bursts = [];
  function onProgress({ taken, needed, samples, hint }) {
    if (running.cancelled) return cancel(); // The first request may have overtaken the enrolment's own.
    if (hint) return tell(notice, "warn", `${hint.hint}.`, "", plainly(hint.message).figures);
    bursts.push(samples);
    showSamples(bursts, needed);
    tell(notice, "", `Sample ${taken} of ${needed}.`, taken < needed ? "Keep looking." : "One more look, to confirm.");
  }

  const name = form.person.value;
  const newcomer = { groups: list(form.groups.value), details: form.consent.checked ? { consent: CONSENT } : {} };
  setRunning({ name, cancelled: false });
  showSamples([]);
  tell(notice, "", "Look into the reader.", "Keep both eyes open.");
  try {
    const stored = await enrol({ name, ...(mode === "new" ? newcomer : { [mode]: true }) }, onProgress);
    const late = running.cancelled && MODES[mode].late;
    prepare(stored.eyes === 1 ? "add" : "new", stored.eyes === 1 ? stored.name : "");
    showSamples(bursts);
    report(stored, late);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const { undone } = MODES[mode];
    if (error instanceof Silence)
      tell(notice, "bad", "The reader stopped answering.", `When it is back, look for ${name} under People.`);
    // Such as a site's server that is away, when the person has been stored here. Its message says so.
    else if (error.cause?.kind === "device_fault" && !error.cause.part) tell(notice, "bad", "", error.message);
    else if (running.cancelled) tell(notice, "", "Cancelled.", undone);
    else tell(notice, "bad", undone, error.message.replace(error.cause?.advice, ""));
    showSamples([]);
  } finally {
    setRunning(null);
  }
}

function report({ name, eyes, warning = "" }, late) {
  if (late) tell(notice, "warn", "It was too late to cancel.", `${name} ${late}`);
  else if (eyes === 1) tell(notice, "warn", `Enrolled ${name}, with one eye only.`, `${ONE_EYE} ${warning}`);
  else tell(notice, warning ? "warn" : "good", `Enrolled ${name}.`, `Both eyes are stored. ${warning}`);
}

// The enrolment's own answer then tells how it ended, since only the reader knows whether this came in time.
function cancel() {
  running.cancelled = true;
  tell(notice, "", "Cancelling…");
  call("cancel", { name: running.name }).catch(() => {});
}

function setRunning(enrolment) {
  running = enrolment;
  form.person.readOnly = Boolean(running) || mode !== "new";
  form.consent.disabled = form.groups.disabled = Boolean(running);
  form.back.hidden = Boolean(running) || mode === "new";
  form.go.classList.toggle("primary", !running);
  write(form.go, running ? "Cancel" : mode === "new" ? "Enrol" : "Start");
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
