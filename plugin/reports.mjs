/** Reports on a task. Each goes to the outbox first, so none is lost while the app is away. */

import { armedGoal } from "./goals.mjs";
import { encode } from "./link.mjs";
import { isKeepable } from "./messages.mjs";
import { shared } from "./shared.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Outbox } from "./outbox.mjs" */
/** @import { Routes } from "./routes.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Agent, Context, Ending, Failure, Message, Pending, Session } from "./types.mjs" */

const VERSION = 2;
const MAX_FAILURE_TEXT = 8000;
/** Queued input beyond this is reported by its id alone. The session's log has the rest. */
const MAX_COPIED = 128 << 10;
/** A longer report would not fit in one message, so the app is told to read it from the outbox. */
const MAX_SENT = 256 << 10;

/** @type {WeakMap<Message, number>} */
const sizes = new WeakMap();

export class Reports {
  #ctx;
  #link;
  #sessions;
  #routes;
  #outbox;

  /** @param {Context} ctx @param {Link} link @param {Sessions} sessions @param {Routes} routes @param {Outbox} outbox */
  constructor(ctx, link, sessions, routes, outbox) {
    this.#ctx = ctx;
    this.#link = link;
    this.#sessions = sessions;
    this.#routes = routes;
    this.#outbox = outbox;
    // The app takes work for lost when it has heard nothing of it for a while.
    link.onReady(() => {
      link.notify("posted", {});
      for (const { session } of sessions.agents()) if (sessions.notes(session).task.isBusy) this.post(session);
    });
  }

  /**
   * Synchronous, so that it is on disk before the Harness can exit.
   * @param {Session} root
   * @param {{ending?: Ending, turn?: number, at?: number, busy?: boolean, durable?: boolean}} [news]
   */
  post(root, { ending, turn, at = Date.now(), busy, durable = false } = {}) {
    const sessions = this.#sessions;
    const notes = sessions.notes(root);
    const { task } = notes;
    const agent = sessions.agent(root);
    const inTurn = !ending && agent?.status === "running" && !sessions.isParked(root);
    task.goal = armedGoal(this.#ctx, agent) ?? task.goal;
    task.isBusy = busy ?? (inTurn || task.subagents.size > 0);
    task.reportedTurn = turn ?? (notes.turn || task.reportedTurn);
    const report = {
      version: VERSION,
      session: root.id,
      at: new Date(at).toISOString(),
      opening: task.opening,
      order: ++task.reports,
      turn: task.reportedTurn,
      ending,
      in_turn: inTurn,
      busy: task.isBusy,
      typed: task.typed,
      woken: task.woken,
      picks: task.picks,
      memo: notes.memo?.turn === task.reportedTurn ? notes.memo : undefined,
      goal: task.goal,
      goal_block: task.goalBlock && this.withoutKeys(task.goalBlock),
      pending: this.#pending(root, agent, ending ? [] : [...task.unflushed]),
      restored: task.isRestored,
      subagents: [...task.subagents.values()],
      dead: task.dead,
      contexts: sessions.members(root).flatMap((member) => sessions.notes(member).context ?? []),
      question: [...task.questions][0],
      fork_of: root.header.parentSession,
      place: this.place(root),
    };
    if (!task.isBusy) task.goalBlock = undefined;
    const isStop = ending !== undefined && (ending.kind !== "completed" || report.memo?.hands_off === true);
    const text = encode(report);
    const path = this.#outbox.post(`${task.opening}-${task.reports}`, text, durable || isStop);
    // While the app is away, a session keeps its first report, its stops and its latest report.
    if (task.replaceable) this.#outbox.withdraw(task.replaceable);
    task.replaceable = isStop || task.reports === 1 ? undefined : path;
    if (text.length < MAX_SENT) this.#link.notify("report", report);
    else this.#link.notify("posted", {});
  }

  /** @param {Session} root */
  place(root) {
    const { route, model } = this.#sessions.notes(root);
    return {
      profile: this.#ctx.get("profileContext")?.name ?? "",
      pid: process.pid,
      boot: shared.boot,
      one_shot: !this.#routes.resumable,
      route,
      model,
      title: this.#sessions.title(root),
      cwd: root.header.cwd ?? "",
    };
  }

  /** Report that the work is over, unless more of it begins within a moment. @param {Session} root */
  postOnceIdle(root) {
    const sessions = this.#sessions;
    sessions.onceSettled(() => {
      const { task } = sessions.notes(root);
      if (task.isBusy && task.subagents.size === 0 && sessions.agent(root)?.status === "idle") this.post(root);
    });
  }

  /** A failure as the app may see it. @param {Failure} failure @returns {Failure} */
  describe({ message, code, status, providerRetryAfterMs }) {
    return { message: this.withoutKeys(String(message ?? "")), code, status, providerRetryAfterMs };
  }

  /** @param {string} text */
  withoutKeys(text) {
    return this.#routes.withoutKeys(text).slice(0, MAX_FAILURE_TEXT);
  }

  /** @param {Session} root @param {Agent | undefined} agent @param {Message[]} unflushed @returns {Pending[]} */
  #pending(root, agent, unflushed) {
    const { claimed, claimedQueued, discarded } = this.#sessions.notes(root).task;
    // A prompt that a parked task has claimed is about to be put back in its queue.
    const goesBack = claimedQueued && this.#sessions.isParked(root);
    /** @param {string} target @param {readonly Message[]} [messages] */
    const entries = (target, messages = []) => messages.map((message) => ({ id: message.id, target, message }));
    const all = [
      ...entries("next-step", unflushed),
      ...entries("next-step", goesBack ? claimed.slice(0, -1) : claimed),
      ...entries("next-turn", goesBack ? claimed.slice(-1) : []),
      ...discarded.values(),
      ...entries("next-step", agent?.inbox.nextStep),
      ...entries("next-turn", agent?.inbox.nextTurn),
    ];
    let room = MAX_COPIED;
    return all.flatMap(({ id, target, message }) => {
      if (!message || !isKeepable(message)) return [];
      const size = sizes.get(message) ?? JSON.stringify(message).length;
      sizes.set(message, size);
      if (size > room) return { id, target };
      room -= size;
      return { id, target, message };
    });
  }
}
