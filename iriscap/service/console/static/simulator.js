// Who stands before the simulator, its button, and its faults.

import { call } from "./api.js";
import { $, onSubmit, reporting, tell, write } from "./dom.js";
import { sentence, verdict } from "./words.js";

const PEOPLE = 8;

const form = $("#simulator");
const breakage = $("#breakage select");
// Changes reach the reader in the order they were made, and before any press.
let sent = Promise.resolve();

export function start({ simulator, rig }) {
  if (!simulator) return;
  form.hidden = $("#breakage").hidden = false;
  const people = new Set([...Array(PEOPLE).keys(), simulator.person ?? 0]);
  form.person.append(...[...people].map((person) => new Option(`Person ${person}`, person)), new Option("Nobody", ""));
  const faults = simulator.possible_faults.map((fault) => new Option(sentence(fault.replace(/leds?|^ir/, capitals)), fault));
  breakage.append(new Option("None", ""), ...faults);

  const [near, far] = rig.working_range_mm;
  Object.assign(form.distance, { min: 10 * Math.round(0.06 * near), max: 10 * Math.round(0.15 * far) });
  form.distance.value = simulator.distance_mm ?? rig.focus_mm ?? (near + far) / 2;
  form.person.value = simulator.person ?? "";
  form.artefact.value = simulator.artefact ?? "";
  form.glasses.checked = simulator.glasses;
  form.sunlight.checked = simulator.sunlight > 0;
  breakage.value = simulator.faults[0] ?? "";
  showDistance();

  form.distance.addEventListener("input", showDistance);
  form.addEventListener("change", () => queue(form, present));
  breakage.addEventListener("change", () => queue(breakage.form, inject));
  onSubmit(form, async (notice) => {
    await sent;
    tell(notice, "", "Pressed.", "The reader is looking.");
    tell(notice, ...verdict(await call("press")));
  });
}

const capitals = (word) => word.toUpperCase().replace("S", "s");

function showDistance() {
  write($("#stands-at"), `${form.distance.value} mm`);
}

function queue(changed, work) {
  const notice = $(".notice", changed);
  tell(notice, "");
  sent = sent.then(() => reporting(notice, work));
}

function present() {
  return call("present", {
    person: form.person.value ? Number(form.person.value) : null,
    artefact: form.artefact.value || null,
    glasses: form.glasses.checked,
    sunlight: Number(form.sunlight.checked),
    distance_mm: form.distance.valueAsNumber,
  });
}

async function inject() {
  await call("repair");
  if (breakage.value) await call("inject", { fault: breakage.value });
}
