/** Facts read from a session's log. */

/** @import { Message, SessionEvent } from "./types.mjs" */

/** @param {readonly SessionEvent[]} log @param {number} [before] @returns {number} */
export function lastEndedTurn(log, before = log.length) {
  return log.findLast(({ type }, index) => index < before && type === "turn/end")?.data.turn ?? 0;
}

/** @param {SessionEvent} event @returns {Message[]} */
export const queuedBy = ({ type, data }) => (type === "agent/inbox/spliced" ? data.inserted : []);

/**
 * The prompts that the user submitted with this event. Editing a queued one submits nothing.
 * @param {readonly SessionEvent[]} log @param {number} index
 */
export function promptsAt(log, index) {
  const typed = log[index].data.removedCount ? [] : queuedBy(log[index]).filter(({ source }) => source.kind === "user");
  return typed.map(({ id }) => ({ type: "prompt", id, after_turn: lastEndedTurn(log, index) }));
}

/**
 * Those since the last ending that went to the outbox, given a log that closes with the next such ending.
 * @param {readonly SessionEvent[]} log
 */
export function promptsOfLastTurn(log) {
  const previous = log.findLastIndex(
    ({ type, data }, index) => index < log.length - 1 && type === "turn/end" && data.reason?.kind !== "interrupted",
  );
  return log.slice(previous + 1).flatMap((_, offset) => promptsAt(log, previous + 1 + offset));
}
