// The API's facts as words. Times are those of the reader's zone, wherever the browser is.

import { state } from "./state.js";

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (word) => capitalised(word).replaceAll("_", " ");
export const figure = (number) => number.toLocaleString("en-GB");
export const count = (number, one, many = `${one}s`) => `${figure(number)} ${number === 1 ? one : many}`;
export const wait = (seconds) => (seconds > 90 ? `${Math.ceil(seconds / 60)} min` : `${Math.ceil(seconds)} s`);
export const list = (text) =>
  text
    .split(",")
    .map((each) => each.trim())
    .filter(Boolean);

const formats = new Map();

function timeAs(style) {
  return (time) => {
    const options = { ...style, timeZone: state.status.records?.clock.zone };
    const key = JSON.stringify(options);
    if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat("en-GB", options));
    return formats.get(key).format(new Date(time));
  };
}

export const day = timeAs({ dateStyle: "medium" });
export const longDay = timeAs({ dateStyle: "full" });
export const minute = timeAs({ timeStyle: "short" });
export const second = timeAs({ timeStyle: "medium" });
export const moment = (time) => `${day(time)} at ${minute(time)}`;
// For the name of a file.
export const today = () => state.status.records?.clock.time.slice(0, 10) ?? "";

const SERVERS_WORDS = /The site's server: .*/s;
const MEASUREMENT = / \(([^()]*, limit [^()]*)\)/g;

// Parts a message of the reader's into plain words and the rest: figures in brackets, and a server's words.
export function plainly(message) {
  const words = message
    .replace(MEASUREMENT, "")
    .replace(SERVERS_WORDS, "The site’s server is out of reach, or has a problem.")
    .replace(/^No match\./, "These eyes were not recognised.");
  // Between two irises, a "distance" is no length.
  const figures = [...message.matchAll(MEASUREMENT)].map(([, each]) =>
    each.replace(/^distance:/, "difference between the irises:"),
  );
  const rest = [...figures.map((each) => `${capitalised(each)}.`), ...(message.match(SERVERS_WORDS) ?? [])];
  return { words: capitalised(words), figures: rest.join(" ") };
}

export const difference = (distance) =>
  `Difference between the irises: ${distance.toFixed(3)}. A stranger’s is near 0.5.`;

// A tone, a headline, the reason and the figures.
export function verdict(decision, granted = "Let in") {
  if (decision.matched) return ["good", `${granted}: ${decision.name}.`, "", difference(decision.distance)];
  if (decision.outcome === "locked_out") return ["warn", "Locked out.", decision.reason];
  const next = decision.wait_s ? ` The next attempt must wait ${wait(decision.wait_s)}.` : "";
  return ["bad", decision.name ? `Turned away: ${decision.name}.` : "Turned away.", decision.reason + next];
}

export const testVerdict = (decision) => verdict(decision, "Recognised");
