// What every page shows at its top: whether the door works, and if not, why.

import { call } from "./api.js";
import { $, busy, details, draw, html, write } from "./dom.js";
import { follow } from "./state.js";
import { capitalised, count, moment, second, wait } from "./words.js";

const DOING = {
  starting: "Starting",
  capturing: "Looking",
  deciding: "Looking",
  enrolling: "Enrolling",
  testing: "Testing",
  closed: "Stopping",
};

export function start() {
  follow((state) => {
    const [tone, text] = standing(state);
    $("#state").dataset.tone = tone;
    write($("#state"), text);
    document.body.dataset.link = state.link;
    draw($("#silence"), state.link === "live" ? null : [state.link, state.heardAt], () => silence(state));
    if (state.status) show(state.status);
  });
}

function standing({ link, status }) {
  if (link !== "live") return link === "silent" ? ["bad", "No answer"] : ["", "Paused"];
  const stops = status.problems.filter((problem) => problem.stops_door);
  if (stops.some((problem) => !problem.wait_s)) return ["bad", "Door not working"];
  if (stops.length) return ["bad", `Locked out for ${wait(stops[0].wait_s)}`];
  return status.state in DOING ? ["", DOING[status.state]] : ["good", "Ready"];
}

function silence({ link, status, heardAt }) {
  if (link === "live") return [];
  const [tone, headline, advice] =
    link === "silent"
      ? ["bad", "The reader does not answer.", "Check its power and the network. This page keeps trying."]
      : ["warn", "This page is paused.", "Touch it to go on."];
  const age = status ? ` What you see is from ${second(heardAt)}.` : "";
  return [html("p", { class: "notice", "data-tone": tone }, html("strong", {}, headline), `${age} ${advice}`)];
}

function show({ problems, simulator, rig, people, records }) {
  write(
    $("#about"),
    `${simulator ? "Simulated " : ""}${rig.name}${records ? ` · ${count(people, "person", "people")}` : ""}`,
  );
  document.body.classList.toggle("read-only", !records?.may_change);
  document.body.classList.toggle("grouped", Boolean(records?.has_groups));
  const clock = records && !records.clock.known && moment(records.clock.time);
  draw($("#problems"), [problems.map(({ wait_s, ...lasting }) => lasting), clock], ([all]) =>
    all.map((each) => banner(each, clock)),
  );
}

function banner({ headline, advice, detail, stops_door, remedy }, clock) {
  const failure = html("span", { role: "status" });
  const words = html(
    "div",
    { class: "grow" },
    html("strong", {}, headline),
    ` ${advice} `,
    failure,
    details(capitalised(detail)),
  );
  const button = (label) => html("button", { click: () => busy(words.parentNode, failure, () => call(remedy)) }, label);
  const remedies = {
    unlock: () => button("Unlock"),
    confirm_time: () => button(`${clock} is right`),
    self_test: () => html("a", { href: "#self-test" }, "Run the self-test"),
  };
  return html("div", { class: "notice row", "data-tone": stops_door ? "bad" : "warn" }, words, remedies[remedy]?.());
}
