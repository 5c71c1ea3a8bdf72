// Who stands before the simulator, its button, and its faults. The controls follow the reader, as in another tab.

import { call } from "./api.js";
import { $, onSubmit, reporting, tell, write } from "./dom.js";
import { follow, state } from "./state.js";
import { sentence, verdict } from "./words.js";

const PEOPLE = 8;
const ORDINARY = ["glasses", "sunlight"];

const form = $("#simulator");
const breakage = $("#breakage select");
// Changes reach the reader in the order they were made, and before any press.
let sent = Promise.resolve();
let unsent = 0;
let shown = "";
let visit = 0;

export function start({ simulator, rig }) {
  if (!simulator) return;
  form.hidden = $("#breakage").hidden = false;
  form.person.append(new Option("Nobody", ""), ...[...Array(PEOPLE).keys()].map(personOption));
  const faults = simulator.possible_faults.map(
    (fault) => new Option(sentence(fault.replace(/leds?|^ir/, capitals)), fault),
  );
  breakage.append(new Option("None", ""), ...faults);
  const [near, far] = rig.working_range_mm;
  Object.assign(form.distance, { min: 10 * Math.round(0.06 * near), max: 10 * Math.round(0.15 * far) });
  show(state);
  follow(show);

  form.addEventListener("input", label);
  form.addEventListener("change", () => queue(form, present));
  breakage.addEventListener("change", () => queue(breakage.form, inject));
  onSubmit(form, async (notice) => {
    await sent;
    tell(notice, "", "Pressed.", "The reader is looking.");
    tell(notice, ...verdict(await call("press")));
  });
}

const capitals = (word) => word.toUpperCase().replace("S", "s");
const personOption = (person) => new Option(`Person ${person}`, person);

// Only a scene that is new, and no older than this tab's last, or it would pull a slider from under the finger.
function show({ status: { simulator: scene, rig } }) {
  if (unsent || scene.visit < visit || JSON.stringify(scene) === shown) return;
  shown = JSON.stringify(scene);
  if (![...form.person.options].some(({ value }) => value === String(scene.person ?? "")))
    form.person.append(personOption(scene.person));
  form.person.value = scene.person ?? "";
  form.artefact.value = scene.artefact ?? "";
  form.trouble.value = scene.trouble ?? ORDINARY.find((each) => scene[each]) ?? "";
  form.distance.value = scene.distance_mm ?? rig.focus_mm ?? (rig.working_range_mm[0] + rig.working_range_mm[1]) / 2;
  [form.across.value, form.up.value] = [scene.offset_mm[0], -scene.offset_mm[1]];
  breakage.value = scene.faults[0] ?? "";
  label();
}

function label() {
  for (const slider of [form.distance, form.across, form.up]) write(slider.nextElementSibling, `${slider.value} mm`);
}

function queue(changed, work) {
  const notice = $(".notice", changed);
  tell(notice, "");
  unsent += 1;
  sent = sent.then(() => reporting(notice, work)).finally(() => (unsent -= 1));
}

async function present() {
  const trouble = form.trouble.value;
  const scene = await call("present", {
    person: form.person.value ? Number(form.person.value) : null,
    artefact: form.artefact.value || null,
    glasses: trouble === "glasses",
    sunlight: Number(trouble === "sunlight"),
    trouble: trouble && !ORDINARY.includes(trouble) ? trouble : null,
    distance_mm: form.distance.valueAsNumber,
    offset_mm: [form.across.valueAsNumber, -form.up.valueAsNumber],
  });
  visit = scene.visit;
}

async function inject() {
  const fault = breakage.value;
  await call("repair");
  if (fault) await call("inject", { fault });
}
