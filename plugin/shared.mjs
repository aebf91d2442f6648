/** What outlives one copy of the plugin, so that an upgrade in a running Harness loses nothing. */

import { randomUUID } from "node:crypto";

/** @import { Notes } from "./notes.mjs" */
/** @import { Parked, Session } from "./types.mjs" */

/** The number changes whenever the shape of `Notes` does. */
const KEY = Symbol.for("dsh-gauge.shared.2");

const create = () => ({
  /** Names this Harness process. A process id can come again. */
  boot: randomUUID(),
  /** @type {WeakMap<Session, Notes>} */
  notes: new WeakMap(),
  /** The app's list of parked sessions. @type {Map<string, Parked>} */
  parked: new Map(),
  /** How many calls have been reported, and how many files of them written. */
  calls: 0,
  callFiles: 0,
  /** How many copies of the plugin are serving the gate. */
  gates: 0,
});

const globals = /** @type {Record<symbol, ReturnType<typeof create>>} */ (/** @type {unknown} */ (globalThis));
globals[KEY] ??= create();

export const shared = globals[KEY];
