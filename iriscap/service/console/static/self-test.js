// What `iriscap doctor` measures, with the fix for each failure. The latest result is shown, whoever asked for it.

import { call } from "./api.js";
import { $, badge, details, draw, html, onSubmit, table, tell, withCommands } from "./dom.js";
import { follow, state } from "./state.js";
import { capitalised, moment, sentence } from "./words.js";

const VERDICTS = { fail: ["bad", "Failed"], warn: ["warn", "Warning"], skip: ["", "Not tested"], ok: ["good", "OK"] };

export function start() {
  const form = $("#tester");
  onSubmit(form, async (notice) => {
    const unattended = form.unattended.checked;
    tell(notice, "", "Testing.", unattended ? "" : "Look into the reader.");
    const result = await call("self_test", { unattended });
    tell(notice, "");
    show(result);
  });
  show(state.status.self_test);
  follow(({ status }) => show(status.self_test));
}

let shownAt = "";

function show(result) {
  if (!result || result.time < shownAt) return;
  shownAt = result.time;
  const partial = result.checks.some((check) => check.verdict === "skip");
  tell(
    $("#last-test"),
    result.ok ? (partial ? "warn" : "good") : "bad",
    result.summary,
    `Tested on ${moment(result.time)}.`,
  );
  const urgency = (check) => Object.keys(VERDICTS).indexOf(check.verdict);
  draw($("#checks"), result.checks, (checks) => [
    table(["Result", "Check", "What to do"], checks.toSorted((one, other) => urgency(one) - urgency(other)).map(row)),
  ]);
}

function row({ name, verdict, measured, fix }) {
  const advice = fix || (verdict === "skip" && "test again while someone looks into the reader");
  return html(
    "tr",
    {},
    html("td", {}, badge(...VERDICTS[verdict])),
    html("th", { scope: "row" }, sentence(name)),
    html("td", {}, advice && html("p", {}, ...withCommands(`${capitalised(advice)}.`)), details(capitalised(measured))),
  );
}
