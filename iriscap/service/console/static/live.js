// The live view. Each burst is asked for, so the LEDs stop with the asking.

import { Failure, call, preview } from "./api.js";
import { $, onSubmit, tell, write } from "./dom.js";
import { closeUp, decoded, drawFrame } from "./drawing.js";
import { follow, isLive, sleep, state } from "./state.js";
import { capitalised, plainly, testVerdict } from "./words.js";

const STALE_MS = 2000;
const TURN_MS = 100;
const BUSY = {
  capturing: "The reader is looking at someone.",
  deciding: "The reader is looking at someone.",
  enrolling: "Enrolling: look into the reader.",
  testing: "The self-test has the camera.",
  fault: "The reader has a fault.",
};

const page = $("[data-page=live]");
let paused = false;
let drawnAt = 0;

export function start() {
  draw(null);
  $("#pause").addEventListener("click", () => {
    paused = !paused;
    write($("#pause"), paused ? "Resume" : "Pause");
  });
  onSubmit($("#try"), async (notice) => {
    tell(notice, "", "Look into the reader.");
    tell(notice, ...testVerdict(await call("identify")));
  });
  // The veil waits for no request: one that is stuck behind an enrolment must not leave an old picture bare.
  follow(veil);
  setInterval(veil, TURN_MS);
  keepLooking();
}

// Why no picture can be live now, if that is so.
function hindrance() {
  if (state.link === "silent") return "The reader does not answer.";
  return paused || !isLive() || page.hidden ? "Paused." : BUSY[state.status.state];
}

async function keepLooking() {
  for (; ; await sleep(TURN_MS)) {
    if (!hindrance()) await look().catch((error) => error instanceof Failure || reportError(error));
  }
}

async function look() {
  const view = await preview();
  if (!view.ready) return;
  await decoded([view, ...view.eyes].map((each) => each.picture));
  if (hindrance()) return;
  draw(view);
  drawnAt = Date.now();
  veil();
}

function veil() {
  const why = hindrance();
  if (why) drawnAt = 0;
  const reason = why ?? (Date.now() - drawnAt > STALE_MS ? "Waiting for a picture." : "");
  if (reason && !$("#veil").textContent) showReadings(null);
  write($("#veil"), reason);
}

function draw(view) {
  drawFrame($("#frame"), state.status.rig, view);
  $("#close-ups").replaceChildren(closeUp(view?.eyes[0]), closeUp(view?.eyes[1]));
  showReadings(view);
}

function showReadings(view) {
  const [tone, headline, figures] = advice(view);
  $("#hint").dataset.tone = tone;
  write($("#hint strong"), headline);
  const exposure = view && `Exposure ${(view.exposure_us / 1000).toFixed(1)} ms, gain ${view.gain.toFixed(1)}.`;
  write($("#hint p"), view ? `${figures} ${exposure}` : "Nothing is being measured.");

  const [near, far] = state.status.rig.working_range_mm;
  const margin = Math.max((far - near) / 2, 0.3 * near);
  const distance = { value: view?.distance_mm, good: [near, far], scale: [near - margin, far + margin] };
  showMeter($("#distance"), distance, 0, `${near} to ${far} mm`);
  const widest = view?.widest_edge_mm;
  const focus = { value: view?.edge_mm, good: [0, widest ?? 0], scale: [0, 2 * (widest ?? 1)] };
  showMeter($("#focus"), focus, 2, widest ? `edges up to ${widest} mm` : "");
}

function advice(view) {
  if (!view) return ["", "No live picture", ""];
  if (view.suspected_fault) return ["bad", "Check the camera and the LEDs", `${capitalised(view.suspected_fault)}.`];
  if (view.hint)
    return [view.hint.reason === "not_live" ? "bad" : "warn", view.hint.hint, plainly(view.hint.message).figures];
  if (view.flaw)
    return ["warn", view.flaw.hint, `This may do at the door, but not to enrol. ${plainly(view.flaw.message).figures}`];
  const both = view.eyes.filter((eye) => eye.usable).length === 2;
  return ["good", both ? "Well placed" : "Well placed, but only one eye can be used", ""];
}

function showMeter(meter, { value = null, good: [from, to], scale: [least, most] }, decimals, caption) {
  const within = (number) => Math.min(Math.max(number, least), most);
  const reading = value === null ? "–" : `${value.toFixed(decimals)} mm`;
  const track = $("[role=meter]", meter);
  for (const [name, number] of Object.entries({ from, to, at: value ?? least })) {
    track.style.setProperty(`--${name}`, `${(100 * (within(number) - least)) / (most - least)}%`);
  }
  Object.assign(track, {
    ariaValueMin: least,
    ariaValueMax: most,
    ariaValueNow: within(value),
    ariaValueText: reading,
  });
  meter.dataset.tone = value === null ? "" : from <= value && value <= to ? "good" : "warn";
  $(".needle", meter).hidden = value === null;
  write($("b", meter), reading);
  write($("small + small", meter), caption);
}
