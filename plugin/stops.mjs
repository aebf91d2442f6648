/** The user's Stop ends a pause, also that of subagents, which the Harness's own Stop does not reach. */

import { disarmGoal } from "./goals.mjs";
import { shared } from "./shared.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Reports } from "./reports.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Agent, Context, Session } from "./types.mjs" */

export class Stops {
  /** Tasks that were paused when the user stopped them. @type {WeakSet<Session>} */
  #stoppedInPause = new WeakSet();
  /** How many paused calls each root agent's `cancel` is watched for. @type {WeakMap<Agent, number>} */
  #watchers = new WeakMap();
  #ctx;
  #sessions;
  #reports;

  /** @param {Context} ctx @param {Link} link @param {Sessions} sessions @param {Reports} reports */
  constructor(ctx, link, sessions, reports) {
    this.#ctx = ctx;
    this.#sessions = sessions;
    this.#reports = reports;
    link.serve("call_off", ({ session }) => this.#callOff(session));
  }

  /**
   * Stopping an idle session causes no event, so its `cancel` is watched for as long as a call of its task is paused.
   * @param {Session} root @returns {() => void} Ends the watch.
   */
  watch(root) {
    const agent = this.#sessions.agent(root);
    if (typeof agent?.cancel !== "function") return () => {};
    const count = this.#watchers.get(agent) ?? 0;
    this.#watchers.set(agent, count + 1);
    if (count === 0) {
      const { cancel } = Object.getPrototypeOf(agent);
      agent.cancel = (cause, options) => {
        if (cause.kind === "user") this.#sessions.attempt(() => this.#stop(agent));
        cancel.call(agent, cause, options);
      };
    }
    return () => {
      const left = (this.#watchers.get(agent) ?? 1) - 1;
      this.#watchers.set(agent, left);
      if (left === 0) Reflect.deleteProperty(agent, "cancel");
    };
  }

  /** The root session's turn has ended by the user's Stop. @param {Session} root */
  afterStop(root) {
    this.#unpark(root);
    if (this.#stoppedInPause.delete(root)) this.#sessions.notes(root).task.subagents.clear();
  }

  /** @param {Agent} agent */
  #stop(agent) {
    const root = agent.session;
    const { task, turn } = this.#sessions.notes(root);
    task.isStopped = true;
    this.#stoppedInPause.add(root);
    for (const subagent of task.subagents.keys()) this.#sessions.agent(subagent)?.cancel({ kind: "parent" });
    if (turn > 0) return;
    disarmGoal(this.#ctx, agent);
    this.afterStop(root);
    this.#reports.post(root, { ending: { kind: "aborted", cause: "user" }, busy: false });
  }

  /** The user has forgotten the task in the app. @param {string} id */
  #callOff(id) {
    const agent = this.#sessions.agentNamed(id);
    if (!agent) return;
    this.#unpark(agent.session);
    if (this.#sessions.isPaused(agent.session)) agent.cancel({ kind: "user" }, { keepInbox: true });
    else if (this.#sessions.notes(agent.session).task.isBusy) this.#reports.post(agent.session);
  }

  /** @param {Session} root */
  #unpark(root) {
    this.#sessions.notes(root).task.parksItself = false;
    shared.parked.delete(root.id);
  }
}
