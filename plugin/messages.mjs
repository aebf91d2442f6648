/** The messages that the plugin adds to a session, and how it tells others apart. */

import { randomUUID } from "node:crypto";

/** @import { Message } from "./types.mjs" */

/** The `source.kind` of every message that the plugin adds. */
export const SOURCE = "dsh-gauge";

/** A person sent it: a prompt, or the Continue button of a newer Harness. @param {Message} message */
export const isTyped = (message) => ["user", "retry"].includes(message.source.kind);

/**
 * Input that must not be lost. A goal's round is made anew by the goal, and our own message by the app.
 * @param {Message} message
 */
export const isKeepable = (message) => !["goal", SOURCE].includes(message.source.kind);

/** @param {string} text */
export const snapshotMessage = (text) => message(text, { form: "snapshot", sections: [{ name: SOURCE, text }] });

/** @param {string} text */
export const wakeMessage = (text) => message(text, { form: "notice", summary: text.slice(0, 120) });

/** The shapes are those of the Harness's own plugins. @param {string} text @param {object} form @returns {Message} */
function message(text, form) {
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source: { kind: SOURCE, ...form } };
}
