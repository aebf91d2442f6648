/** Telling the app what each call used. What it does not confirm goes to the outbox, so every call is counted. */

import { encode } from "./link.mjs";
import { shared } from "./shared.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Outbox } from "./outbox.mjs" */
/** @import { Reports } from "./reports.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Chunk, Session } from "./types.mjs" */
/** @typedef {{provider: string, model: string, purpose?: string}} Target */

const VERSION = 2;
const CONFIRM_MS = 5000;
const CALLS_A_FILE = 50;

export class Spending {
  /** The calls that the app has been told of, and has not yet confirmed. @type {Set<object>} */
  #unconfirmed = new Set();
  /** The calls in the latest file, which is written anew for each one more. @type {object[]} */
  #filed = [];
  /** @type {string | undefined} */
  #file;
  #link;
  #sessions;
  #reports;
  #outbox;

  /** @param {Link} link @param {Sessions} sessions @param {Reports} reports @param {Outbox} outbox */
  constructor(link, sessions, reports, outbox) {
    this.#link = link;
    this.#sessions = sessions;
    this.#reports = reports;
    this.#outbox = outbox;
  }

  /**
   * Pass a reply on, and report its tokens however it ends.
   * @param {Session} session @param {Target} target @param {AsyncIterable<Chunk>} reply
   */
  async *metered(session, target, reply) {
    /** @type {unknown} */
    let usage;
    let isWhole = false;
    try {
      for await (const chunk of reply) {
        if (chunk.type === "usage") usage = chunk.usage;
        else if (chunk.type === "finish") isWhole = !chunk.reason?.failure;
        yield chunk;
      }
    } finally {
      this.#sessions.attempt(() => this.#report(session, target, usage ?? {}, isWhole));
    }
  }

  /** A script may exit before the app has answered. */
  close() {
    for (const spent of this.#unconfirmed) this.#keep(spent);
    this.#unconfirmed.clear();
  }

  /** @param {Session} session @param {Target} target @param {any} used @param {boolean} isWhole */
  async #report(session, { provider, model, purpose }, used, isWhole) {
    const root = this.#sessions.root(session);
    const usage = {
      hit: used.cacheReadTokens ?? 0,
      miss: (used.inputTokens ?? 0) + (used.cacheWriteTokens ?? 0),
      output: used.outputTokens ?? 0,
    };
    const tokens = usage.hit + usage.miss + usage.output;
    if (tokens > 0 && !purpose) this.#sessions.notes(session).context = { route: provider, model, tokens };
    const spent = {
      order: ++shared.calls,
      at: new Date().toISOString(),
      place: { ...this.#reports.place(root), route: provider, model },
      session: session.id,
      root: root.id,
      purpose,
      usage,
      is_whole: isWhole,
    };
    if (tokens > 0) this.#unconfirmed.add(spent);
    const isConfirmed = await this.#link.request("spent", spent, CONFIRM_MS, undefined, { keepsAlive: false });
    if (this.#unconfirmed.delete(spent) && !isConfirmed) this.#keep(spent);
  }

  /** @param {object} spent */
  #keep(spent) {
    const previous = this.#filed.length < CALLS_A_FILE ? this.#file : undefined;
    this.#filed = previous ? [...this.#filed, spent] : [spent];
    const text = encode({ version: VERSION, calls: this.#filed });
    this.#file = this.#outbox.post(`calls-${shared.boot}-${++shared.callFiles}`, text, false);
    if (previous) this.#outbox.withdraw(previous);
  }
}
