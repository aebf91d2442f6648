/** Looking up sessions, their agents and their relatives in the Harness. */

import { Notes } from "./notes.mjs";
import { shared } from "./shared.mjs";

/** @import { Agent, Context, Session, SessionEvent } from "./types.mjs" */

/** A shutdown takes sessions apart bit by bit. What still holds after this long was no part of one. */
const SETTLE_MS = 1000;

export class Sessions {
  isUnloaded = false;
  #ctx;

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx;
    ctx.effect(() => () => {
      this.isUnloaded = true;
    });
  }

  /** @param {Session} session */
  notes(session) {
    const notes = shared.notes.get(session) ?? new Notes();
    shared.notes.set(session, notes);
    return notes;
  }

  /** @returns {Agent[]} */
  agents() {
    return this.#ctx.get("agents")?.list?.() ?? [];
  }

  /** @param {string} id @returns {Agent | undefined} */
  agentNamed(id) {
    return this.#ctx.get("agents")?.get?.(id);
  }

  /** @param {Session} session @returns {Agent | undefined} */
  agent(session) {
    const agent = this.agentNamed(session.id);
    return agent?.session === session ? agent : undefined;
  }

  /** @param {Session} session */
  isSubagent(session) {
    return session.header.origin === "subagent";
  }

  /** @param {Session} session @returns {Session} */
  root(session) {
    const parent = this.isSubagent(session) && this.agentNamed(session.header.parentSession ?? "");
    return parent ? this.root(parent.session) : session;
  }

  /** The root session and its subagents that are in a turn. @param {Session} root */
  members(root) {
    return [root, ...this.notes(root).task.subagents.keys()];
  }

  /** Whether any call of the task waits for a blocker. @param {Session} root */
  isPaused(root) {
    return this.members(root).some((member) => this.notes(member).waits === "pause");
  }

  /** Whether the session is to take no turn until it is woken or typed in. @param {Session} root */
  isParked(root) {
    return this.notes(root).task.parksItself || shared.parked.get(root.id)?.is_parked === true;
  }

  /** @param {Session} session */
  whereabouts(session) {
    return { session: session.id, root: this.root(session).id, route: this.notes(session).route };
  }

  /** @param {Session} session @returns {string} */
  title(session) {
    return (this.#ctx.get("sessionTitle")?.get?.(session)?.title ?? "").slice(0, 400);
  }

  /** Count a subagent among its task's members, by the name that it was given. @param {Session} session */
  addSubagent(session) {
    const projected = this.#ctx.get("sessionProjections")?.snapshot?.(session, ["subagent"]);
    const name = (projected?.values.subagent?.label || session.id).slice(0, 400);
    this.notes(this.root(session)).task.subagents.set(session, { id: session.id, name });
  }

  /** @param {Session} session @returns {Promise<readonly SessionEvent[]>} */
  async log(session) {
    const observation = await this.#ctx.get("sessionQuery").observeSession(session.id);
    try {
      return [...observation.events];
    } finally {
      observation[Symbol.dispose]();
    }
  }

  /** @param {Session} session */
  async flush(session) {
    await this.#ctx.get("sessions")?.flush?.(session);
  }

  /** Do something once it is clear that the Harness is not shutting down. @param {() => void} work */
  onceSettled(work) {
    setTimeout(() => this.isUnloaded || this.attempt(work), SETTLE_MS).unref();
  }

  /** Nothing that goes wrong in the plugin may reach the Harness. @template T @param {() => T} work */
  attempt(work) {
    const warn = (/** @type {unknown} */ error) =>
      console.warn(`dsh-gauge: ${error instanceof Error ? error.stack : error}`);
    try {
      const result = work();
      if (result instanceof Promise) result.catch(warn);
      return result;
    } catch (error) {
      warn(error);
      return undefined;
    }
  }
}
