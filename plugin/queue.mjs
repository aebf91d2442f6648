/** A session's queued input: nothing of it is lost, none of it runs while the task is parked, and the user goes first. */

import { rearmGoal } from "./goals.mjs";
import { isKeepable, isTyped, SOURCE } from "./messages.mjs";
import { shared } from "./shared.mjs";

/** @import { Reports } from "./reports.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Agent, Context, Message, Parked, Session, SessionEvent } from "./types.mjs" */

export class Queue {
  #ctx;
  #sessions;
  #reports;

  /** @param {Context} ctx @param {Sessions} sessions @param {Reports} reports */
  constructor(ctx, sessions, reports) {
    this.#ctx = ctx;
    this.#sessions = sessions;
    this.#reports = reports;
    ctx.on("session/event", (session, event) => this.#onEvent(session, event));
    ctx.on("agent/inbox/inserted", ({ agent, message }) => sessions.attempt(() => this.#onInserted(agent, message)));
    ctx.on("agent/inbox/discarded", ({ agent, message }) => this.#onDiscarded(agent, message));
    ctx.on("agent/inbox/claimed", ({ agent, message }) => {
      const { task } = sessions.notes(agent.session);
      task.claimed = [...task.claimed, message];
    });
    ctx.on("agent/created", ({ agent }) => void sessions.attempt(() => this.#onOpened(agent)));
    for (const agent of sessions.agents()) sessions.attempt(() => this.#watchRemovals(agent));
  }

  /**
   * If this turn is not to be taken, put its input back where it was and return true.
   * @param {Agent} agent @param {readonly Message[]} messages
   */
  givesTurnBack(agent, messages) {
    const { task } = this.#sessions.notes(agent.session);
    if (!task.skipsTurn && !this.#sessions.isParked(agent.session)) return false;
    Object.assign(task, { skipsTurn: false, isTurnSkipped: true, claimed: [] });
    this.#rearrange(agent, () => {
      for (const message of messages.filter(isKeepable).reverse()) {
        agent.inbox.prepend(task.claimedQueued && message === messages.at(-1) ? "next-turn" : "next-step", message);
      }
    });
    return true;
  }

  /**
   * Begin a turn with this message alone. What was queued stays queued, behind it.
   * @param {Agent} agent @param {Message} message @param {Parked} parked
   */
  wake(agent, message, parked) {
    const queued = [...agent.inbox.nextTurn];
    this.#unpark(agent, parked.goal);
    this.#rearrange(agent, () => {
      for (const { id } of queued) agent.inbox.remove(id);
      agent.followup(message);
      for (const earlier of queued) if (isKeepable(earlier)) agent.inbox.append("next-turn", earlier);
    });
  }

  /**
   * Put back what an earlier stay of the session had queued, unless it has been read or removed since.
   * @param {Agent} agent @param {Parked} parked
   */
  restore(agent, parked) {
    const { task } = this.#sessions.notes(agent.session);
    task.restoring ??= this.#restore(agent, parked).finally(() => {
      if (!task.isRestored) task.restoring = undefined;
    });
    return task.restoring;
  }

  /** @param {Agent} agent @param {Parked} parked */
  async #restore(agent, { pending }) {
    const { task } = this.#sessions.notes(agent.session);
    const queuedAtFirst = this.#idsIn(agent);
    const log = pending.length > 0 ? await this.#sessions.log(agent.session) : [];
    const read = new Set(log.filter(({ type }) => type === "user/message").map(({ data }) => data.id));
    // The user may have edited a prompt since the app took its copy.
    const inserted = log.flatMap(({ type, data }) => (type === "agent/inbox/spliced" ? data.inserted : []));
    const latest = new Map(inserted.map((message) => [message.id, message]));
    const known = new Set([...queuedAtFirst, ...this.#idsIn(agent), ...read, ...task.withdrawn]);
    this.#rearrange(agent, () => {
      for (const { id, target, message: copy } of pending) {
        const message = latest.get(id) ?? copy;
        if (message && !known.has(id)) agent.inbox.append(target, message);
        known.add(id);
      }
    });
    task.isRestored = true;
    if (pending.length > 0) this.#reports.post(agent.session);
  }

  /** @param {Agent} agent */
  #idsIn(agent) {
    const { claimed, discarded } = this.#sessions.notes(agent.session).task;
    return [...agent.inbox.nextStep, ...agent.inbox.nextTurn, ...claimed, ...discarded.values()].map(({ id }) => id);
  }

  /** @param {Agent} agent */
  #onOpened(agent) {
    this.#watchRemovals(agent);
    // A wake that a crash left queued must not ride along with whatever the user types next.
    for (const message of [...agent.inbox.nextStep, ...agent.inbox.nextTurn]) {
      if (message.source.kind === SOURCE) agent.inbox.remove(message.id);
    }
    const parked = shared.parked.get(agent.id);
    return parked && this.restore(agent, parked);
  }

  /** @param {Session} session @param {SessionEvent} event */
  #onEvent(session, { type, data }) {
    if (type !== "user/message" && type !== "agent/inbox/spliced" && type !== "turn/start") return;
    const { task } = this.#sessions.notes(session);
    if (type === "turn/start") task.claimedQueued = false;
    else if (type === "user/message") this.#onLogged(session, data.id);
    else task.lastTarget = data.target;
    if (data.target === "next-turn" && data.removedCount && !data.outcome) task.claimedQueued = true;
  }

  /** A crash can still take a logged prompt, so it is reported until it is on disk. @param {Session} session @param {string} id */
  #onLogged(session, id) {
    const { task } = this.#sessions.notes(session);
    const message = task.claimed.find((claimed) => claimed.id === id);
    task.claimed = task.claimed.filter((claimed) => claimed !== message);
    if (!message || !isTyped(message) || this.#sessions.isSubagent(session)) return;
    task.unflushed.add(message);
    const flush = () => this.#sessions.flush(session).finally(() => task.unflushed.delete(message));
    queueMicrotask(() => this.#sessions.attempt(flush));
  }

  /** @param {Agent} agent @param {Message} message */
  #onInserted(agent, message) {
    const sessions = this.#sessions;
    const root = agent.session;
    const { task } = sessions.notes(root);
    if (task.isRearranging || sessions.isSubagent(root)) return;
    // An edit removes a prompt and inserts it again.
    const isNew = !task.discarded.delete(message.id);
    // Only the user can arm the goal of a parked task.
    const isUsersRound = message.source.kind === "goal" && sessions.isParked(root);
    if (isNew && (isTyped(message) || isUsersRound)) this.#onTyped(agent, message);
    else if (task.isStopped && message.source.kind === "subagent-settled") task.skipsTurn = true;
    // The turn that is about to begin reports by itself.
    if ((task.isBusy || sessions.isParked(root)) && isKeepable(message)) {
      this.#reports.post(root, { busy: task.isBusy });
      sessions.attempt(() => sessions.flush(root));
    }
  }

  /** @param {Agent} agent @param {Message} message */
  #onTyped(agent, message) {
    const notes = this.#sessions.notes(agent.session);
    const wasParked = this.#sessions.isParked(agent.session);
    Object.assign(notes.task, { typed: notes.task.typed + 1, isStopped: false, skipsTurn: false });
    notes.spareSteps = Infinity;
    notes.task.spareCalls = Infinity;
    /** @param {() => void} insert */
    const move = (insert) => this.#rearrange(agent, () => agent.inbox.remove(message.id) && insert());
    if (wasParked) {
      // It takes the place of the wake message, ahead of what was queued before.
      if (isTyped(message)) move(() => agent.inbox.prepend("next-turn", message));
      this.#unpark(agent, shared.parked.get(agent.id)?.goal);
    } else if (notes.waits === "pause") {
      move(() => agent.inbox.append("next-step", message));
    }
  }

  /** @param {Agent} agent @param {Message} message */
  #onDiscarded(agent, message) {
    const { task } = this.#sessions.notes(agent.session);
    if (task.isRearranging || !isKeepable(message) || this.#sessions.isSubagent(agent.session)) return;
    task.discarded.set(message.id, { id: message.id, target: task.lastTarget, message });
    const withdraw = () => {
      if (!this.#sessions.agent(agent.session) || !task.discarded.delete(message.id)) return;
      task.withdrawn.add(message.id);
      if (task.isBusy || this.#sessions.isParked(agent.session)) this.#reports.post(agent.session, { durable: true });
    };
    // An edit or a steer puts the prompt back at once. A shutdown empties the queue too, so any other way of
    // emptying it was the user's only if the session still lives a little later.
    if (task.isRemovingOne) queueMicrotask(() => this.#sessions.attempt(withdraw));
    else this.#sessions.onceSettled(withdraw);
  }

  /** The Harness's events do not say why input was discarded, but only the user takes out a single prompt. @param {Agent} agent */
  #watchRemovals({ inbox, session }) {
    const { task } = this.#sessions.notes(session);
    const { remove } = Object.getPrototypeOf(inbox);
    if (typeof remove !== "function") return;
    inbox.remove = (id) => {
      task.isRemovingOne = true;
      try {
        return remove.call(inbox, id);
      } finally {
        task.isRemovingOne = false;
      }
    };
  }

  /** @param {Agent} agent @param {string | null | undefined} goal */
  #unpark(agent, goal) {
    const notes = this.#sessions.notes(agent.session);
    const ownGoal = notes.task.parkedGoal;
    Object.assign(notes.task, { parksItself: false, skipsTurn: false, isStopped: false, parkedGoal: undefined });
    notes.wasParked = true;
    shared.parked.delete(agent.id);
    // After the turn has begun, or the goal would start a round of its own first.
    queueMicrotask(() => this.#sessions.attempt(() => rearmGoal(this.#ctx, agent, goal ?? ownGoal)));
  }

  /** @param {Agent} agent @param {() => unknown} work */
  #rearrange(agent, work) {
    const { task } = this.#sessions.notes(agent.session);
    task.isRearranging = true;
    try {
      work();
    } finally {
      task.isRearranging = false;
    }
  }
}
