/** What the plugin remembers about each live session. It goes when the session does. */

/** @import { Agent, Context, Message, Session } from "./types.mjs" */

export class Notes {
  /** The route of the coming step. */
  route = "";
  /**
   * The app's record of what the model was told. The plugin keeps it, and reads only these two fields.
   * @type {{turn?: number, parks?: boolean} | undefined}
   */
  memo;
  /** The parent's memo when this subagent was created. @type {object | undefined} */
  parentMemo;
  /** The app may refuse the next step, so it is asked before anything is paid for. */
  gate = true;
  /** Input that a step has taken from the inbox and not yet written to the log. @type {readonly Message[]} */
  claimed = [];
  /** Queued input that the user removed. @type {Set<string>} */
  withdrawn = new Set();
  replied = false;
  compactionError = "";
  /** A person's Resume now began this turn, and the app has not yet answered a step of it. */
  byPerson = false;
  /** The id of a goal that this turn's end disarms. @type {string | undefined} */
  goal;
  /** The names of subagents that failed since this session's model last heard from them. @type {string[]} */
  dead = [];
  /** The outbox file of the last turn that ended well. @type {string | undefined} */
  quietEnding;
}

export class Sessions {
  /** @type {WeakMap<Session, Notes>} */
  #notes = new WeakMap();
  #ctx;

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx;
  }

  /** @param {Session} session */
  notes(session) {
    const notes = this.#notes.get(session) ?? new Notes();
    this.#notes.set(session, notes);
    return notes;
  }

  /** @param {Session} session @returns {Agent | undefined} */
  agent(session) {
    const agent = this.#ctx.get("agents")?.get(session.id);
    return agent?.session === session ? agent : undefined;
  }

  /** @param {Session} session */
  isSubagent(session) {
    return session.header.origin === "subagent";
  }

  /** @param {Session} session @returns {Session | undefined} */
  parent(session) {
    return this.isSubagent(session) ? this.#ctx.get("sessions")?.get(session.header.parentSession) : undefined;
  }

  /** @param {Session} session @returns {Session} */
  root(session) {
    const parent = this.parent(session);
    return parent ? this.root(parent) : session;
  }

  /** @param {Session} session @returns {string} */
  title(session) {
    return (this.#ctx.get("sessionTitle")?.get(session)?.title ?? "").slice(0, 400);
  }

  /** The goal, if it is neither paused nor finished. @param {Agent} agent */
  activeGoal(agent) {
    const goal = this.#ctx.get("goals")?.get(agent);
    return goal?.phase === "active" ? goal : undefined;
  }
}
