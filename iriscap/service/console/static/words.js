// The API's facts as words.

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const sentence = (word) => capitalised(word).replaceAll("_", " ");
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const wait = (seconds) => (seconds > 90 ? `${Math.ceil(seconds / 60)} min` : `${Math.ceil(seconds)} s`);
export const figure = (number) => (number === null ? "none" : Number(number.toPrecision(3)));
export const measurement = (hint) => `${sentence(hint.metric)}: ${figure(hint.value)}, limit ${figure(hint.limit)}`;

// A tone, a headline and the detail.
export function verdict(decision) {
  if (decision.matched) return ["good", `Accepted: ${decision.name}`, `(distance ${decision.distance.toFixed(3)})`];
  if (decision.outcome === "locked_out") return ["warn", "Locked out.", decision.reason];
  const next = decision.wait_s ? ` The next attempt must wait ${wait(decision.wait_s)}.` : "";
  return ["bad", "Denied.", decision.reason + next];
}
