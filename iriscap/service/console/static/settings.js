// The time zone, and how long the log is kept.

import { call } from "./api.js";
import { $, followInto, onSubmit, tell, write } from "./dom.js";
import { follow, state } from "./state.js";
import { moment } from "./words.js";

const form = $("#choices");

export function start() {
  $("#zones").append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));
  onSubmit(form, async (notice) => {
    const days = form.log_days.value;
    const shorter = days && !(Number(days) >= Number(form.log_days.defaultValue || Infinity));
    if (shorter && !confirm(`Erase every line of the log that is older than ${days} days? This cannot be undone.`))
      return;
    followInto(form, await call("configure", { time_zone: form.time_zone.value, log_days: days || null }));
    form.reset();
    tell(notice, "good", "Saved.");
  });
  show(state);
  follow(show);
}

function show({ status: { records } }) {
  if (!records) return;
  followInto(form, records.settings);
  write($("#clock"), `The reader’s clock says ${moment(records.clock.time)}.`);
}
