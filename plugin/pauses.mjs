/** Keeping a turn alive while its call waits at the gate. Letting it go repeats the request. */

import { performance } from "node:perf_hooks";
import { describeCall, noteSpareCalls } from "./gate.mjs";
import { snapshotMessage } from "./messages.mjs";
import { shared } from "./shared.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Notes } from "./notes.mjs" */
/** @import { Reports } from "./reports.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Stops } from "./stops.mjs" */
/** @import { Surface } from "./surface.mjs" */
/** @import { Agent, Context, Failure, Order, Session } from "./types.mjs" */
/** @typedef {{kind: "retry"} | undefined} Action */

const ANSWER_MS = 3000;
/** The app says when it has news. Asking this often as well shows that it is still there. */
const ASK_EVERY_MS = 10_000;
const SILENT_ASK_EVERY_MS = 500;
/** An app that the plugin has just started answers sooner than this. */
const TELL_SILENCE_MS = 5000;
/** @type {Action} */
const RETRY = { kind: "retry" };

/**
 * @param {Context} ctx @param {Link} link @param {Sessions} sessions @param {Reports} reports
 * @param {Stops} stops @param {Surface} surface
 */
export function pauseCalls(ctx, link, sessions, reports, stops, surface) {
  /** @type {Set<Notes>} */
  const waiting = new Set();
  const nudgeAll = () => waiting.forEach(nudge);
  const isReplaced = () => sessions.isUnloaded && shared.gates > 0;
  link.onReady(nudgeAll);
  link.onClosed(nudgeAll);
  ctx.effect(() => nudgeAll);
  link.serve("ask_again", (/** @type {{sessions: string[]}} */ news) => {
    for (const agent of news.sessions.map((id) => sessions.agentNamed(id)))
      if (agent) nudge(sessions.notes(agent.session));
  });

  ctx.on("agent/request-error", afterFailure, { prepend: true });

  /**
   * @param {{agent: Agent, failure: Failure, retryPolicy?: {mode: string}, signal: AbortSignal}} failed
   * @param {() => Promise<Action>} next The Harness's own retries, and its compaction of a request that is too long.
   */
  async function afterFailure({ agent: { session }, failure, retryPolicy, signal }, next) {
    const notes = sessions.notes(session);
    const { turnedBack, sent } = notes;
    notes.turnedBack = undefined;
    if (turnedBack) return wait(session, turnedBack, signal, false);
    if (!sent?.failure || signal.aborted) return next();
    // The task has been given another model since this call went out.
    if (notes.route !== sent.route) return RETRY;
    // A try costs one request, so the Harness does not repeat it.
    const asksFirst = sent.isTry || retryPolicy?.mode === "always";
    const action = asksFirst ? undefined : await next();
    if (action || signal.aborted) return action;
    notes.hasNews = false;
    sessions.attempt(() => reports.post(sessions.root(session)));
    const call = { ...describeCall(sessions, session), failure: reports.describe(failure), billed: sent.billed };
    /** @type {Order | undefined} */
    const order = await link.request("gate", call, ANSWER_MS, signal);
    if (order && order.verdict !== "pass") return wait(session, order, signal, true);
    return asksFirst ? next() : undefined;
  }

  /**
   * @param {Session} session @param {Order} first @param {AbortSignal} signal
   * @param {boolean} hasFailed The provider has failed the call, and that is what the turn would end with.
   * @returns {Promise<Action>}
   */
  async function wait(session, first, signal, hasFailed) {
    const notes = sessions.notes(session);
    const root = sessions.root(session);
    const unwatch = stops.watch(root);
    waiting.add(notes);
    const order = await lastOrder(session, first, signal).finally(() => {
      waiting.delete(notes);
      unwatch();
      notes.waits = undefined;
    });
    if (signal.aborted) return undefined;
    if (order.verdict === "go") return letGo(session, noteSpareCalls(sessions, session, order));
    if (isReplaced()) {
      // The copy of the plugin that has replaced this one takes over from here.
      notes.order = order;
      notes.hasNews = true;
      return RETRY;
    }
    notes.isAbandoned = true;
    if (order.is_for_cap) sessions.notes(root).task.isUncounted = true;
    // The parent is about to hear that its subagent failed, and must not start to spend on that.
    if (session !== root && order.verdict !== "fail") sessions.notes(root).spareSteps = 0;
    if (hasFailed) return undefined;
    throw new Error(order.sentence ?? surface.contract?.gone);
  }

  /**
   * Ask until the call may go or must fail. If the app stays away, this gives its last answer.
   * @param {Session} session @param {Order} first @param {AbortSignal} signal
   */
  async function lastOrder(session, first, signal) {
    const notes = sessions.notes(session);
    let order = first;
    let silentMs = 0;
    let printed = "";
    while ((order.verdict === "pause" || order.verdict === "check") && !signal.aborted) {
      if (silentMs >= (surface.contract?.patience_ms ?? 0) || isReplaced()) break;
      if (order.verdict === "pause" && notes.waits !== "pause") await sessions.attempt(() => begin(session));
      notes.waits = notes.waits === "pause" ? "pause" : order.verdict;
      const notice = silentMs >= TELL_SILENCE_MS ? surface.contract?.awaited : order.notice;
      if (notice && notice !== printed) console.error(notice);
      printed = notice ?? printed;
      const isHeard = link.ready && silentMs === 0 && order.sentence !== undefined;
      const napMs = isHeard ? ASK_EVERY_MS : SILENT_ASK_EVERY_MS;
      const started = performance.now();
      await nap(notes, napMs, signal);
      notes.hasNews = false;
      const answer = await link.request("gate", { ...describeCall(sessions, session), again: true }, ANSWER_MS, signal);
      // Time in which the machine slept does not count as the app's silence.
      const elapsed = Math.min(performance.now() - started, napMs + ANSWER_MS);
      silentMs = answer ? 0 : silentMs + (isHeard ? 1 : elapsed);
      order = answer ?? order;
    }
    return order;
  }

  /** The pause and the queue are on disk before the wait begins. @param {Session} session */
  async function begin(session) {
    Object.assign(sessions.notes(session), { waits: "pause", isAfresh: true });
    reports.post(sessions.root(session), { durable: true });
    await sessions.flush(session).catch(() => {});
  }

  /**
   * A repeated request is not prepared anew, so news for the model goes straight into the log. The Harness adds its
   * own snapshots between two attempts in the same way.
   * @param {Session} session @param {Order} order
   */
  function letGo(session, order) {
    const notes = sessions.notes(session);
    const { snapshot } = order;
    if (snapshot)
      sessions.attempt(() => session.append("user/message", snapshotMessage(snapshot), { surfaceOp: "append" }));
    Object.assign(notes, { order, untold: undefined });
    return RETRY;
  }
}

/** @param {Notes} notes */
function nudge(notes) {
  notes.hasNews = true;
  notes.nudge?.();
}

/**
 * The timer keeps the process alive, or a script would exit in the middle of its pause.
 * @param {Notes} notes @param {number} ms @param {AbortSignal} signal @returns {Promise<void>}
 */
function nap(notes, ms, signal) {
  if (notes.hasNews || signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      notes.nudge = undefined;
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal.addEventListener("abort", end);
    notes.nudge = end;
  });
}
