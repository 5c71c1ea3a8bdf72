// The live view. Each burst is asked for, so the LEDs stop with the asking.

import { Failure, call } from "./api.js";
import { isWatched, repeat } from "./attention.js";
import { $, onSubmit, tell, write } from "./dom.js";
import { closeUp, decoded, drawFrame } from "./drawing.js";
import { capitalised, measurement, verdict } from "./words.js";

const STALE_MS = 1500;
const BUSY = {
  capturing: "The reader is busy with a capture.",
  deciding: "The reader is busy with a capture.",
  enrolling: "Enrolling: look into the reader.",
  testing: "The self-test has the camera.",
  fault: "The reader has a fault.",
};

let status;
let paused = false;
let drawnAt = 0;

export function start(first) {
  status = first;
  draw(null);
  $("#pause").addEventListener("click", () => {
    paused = !paused;
    write($("#pause"), paused ? "Resume" : "Pause");
  });
  onSubmit($("#try"), async (notice) => {
    tell(notice, "", "Look into the reader.");
    tell(notice, ...verdict(await call("identify")));
  });
  queueMicrotask(() => repeat(100, look)); // once the page is shown, or its first turn would say "Paused"
}

export function update(latest) {
  status = latest;
}

async function look() {
  if (paused || !isWatched() || $("[data-page=live]").hidden) {
    return veil(paused ? "Paused." : "Paused, as nobody seems to be watching. Touch the page to go on.");
  }
  try {
    const view = await call("preview");
    if (view.ready) {
      await decoded([view, ...view.eyes].map((each) => each.picture));
      draw(view);
      drawnAt = Date.now();
      write($("#veil"), "");
    } else if (Date.now() - drawnAt > STALE_MS) {
      veil(BUSY[status.state] ?? "The LEDs are resting.");
    }
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    veil(error.message);
  }
}

// An old reading must not pass for a live one.
function veil(reason) {
  if (!$("#veil").textContent) showReadings(null);
  write($("#veil"), reason);
}

function draw(view) {
  drawFrame($("#frame"), status.rig, view);
  $("#close-ups").replaceChildren(closeUp(view?.eyes[0]), closeUp(view?.eyes[1]));
  showReadings(view);
}

function showReadings(view) {
  const [tone, headline, detail] = advice(view);
  $("#hint").dataset.tone = tone;
  write($("#hint strong"), headline);
  write($("#hint span"), detail);
  write($("#exposure"), view ? `${(view.exposure_us / 1000).toFixed(1)} ms, gain ${view.gain.toFixed(1)}` : "");

  const [near, far] = status.rig.working_range_mm;
  const margin = Math.max(far - near, 0.3 * near);
  const distance = { value: view?.distance_mm, good: [near, far], scale: [near - margin, far + margin] };
  showMeter($("#distance"), distance, 0, `${near} to ${far} mm`);
  const widest = view?.widest_edge_mm;
  const focus = { value: view?.edge_mm, good: [0, widest ?? 0], scale: [0, 2 * (widest ?? 1)] };
  showMeter($("#focus"), focus, 2, widest ? `edges up to ${widest} mm` : "");
}

function advice(view) {
  if (!view) return ["", "No live picture", ""];
  if (view.suspected_fault) return ["bad", "Check the LEDs", capitalised(view.suspected_fault)];
  if (view.hint) return [view.hint.reason === "not_live" ? "bad" : "warn", view.hint.hint, measurement(view.hint)];
  const both = view.eyes.filter((eye) => eye.usable).length === 2;
  return ["good", "Well placed", `${both ? "Both eyes are" : "One eye is"} sharp and live`];
}

function showMeter(meter, { value = null, good: [from, to], scale: [least, most] }, decimals, caption) {
  const within = (number) => Math.min(Math.max(number, least), most);
  const reading = value === null ? "–" : `${value.toFixed(decimals)} mm`;
  const track = $("[role=meter]", meter);
  for (const [name, number] of Object.entries({ from, to, at: value ?? least })) {
    track.style.setProperty(`--${name}`, `${(100 * (within(number) - least)) / (most - least)}%`);
  }
  Object.assign(track, { ariaValueMin: least, ariaValueMax: most, ariaValueNow: within(value), ariaValueText: reading });
  meter.dataset.tone = value === null ? "" : from <= value && value <= to ? "good" : "warn";
  $(".needle", meter).hidden = value === null;
  write($("b", meter), reading);
  write($("small + small", meter), caption);
}
