/** Before every model call: ask the app, then send the call or turn it back. */

import { performance } from "node:perf_hooks";
import { isTyped, snapshotMessage } from "./messages.mjs";
import { shared } from "./shared.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Models } from "./models.mjs" */
/** @import { Spending } from "./spending.mjs" */
/** @import { Queue } from "./queue.mjs" */
/** @import { Reports } from "./reports.mjs" */
/** @import { Routes } from "./routes.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Surface } from "./surface.mjs" */
/** @import { Agent, Chunk, Context, Message, Order, Session } from "./types.mjs" */

/** The Harness is promised 50 ms at most; timers run late. */
const WAIT_MS = 40;
/** The code of the failure with which a call is turned back. The Harness retries no such code. */
const TURNED_BACK = "DSH_GAUGE_WAIT";

/** What the app is asked about a session's coming call. @param {Sessions} sessions @param {Session} session */
export function describeCall(sessions, session) {
  const { model, turn, step, isStepPrompted, isAfresh, memo } = sessions.notes(session);
  return { ...sessions.whereabouts(session), model, turn, step, prompted: isStepPrompted, afresh: isAfresh, memo };
}

/** @param {Sessions} sessions @param {Session} session @param {Order} order */
export function noteSpareCalls(sessions, session, order) {
  const { task } = sessions.notes(sessions.root(session));
  if (order.verdict === "go") task.spareCalls = order.spare_calls ?? Infinity;
  return order;
}

/**
 * @param {Context} ctx
 * @param {{link: Link, sessions: Sessions, routes: Routes, reports: Reports, queue: Queue, models: Models, spending: Spending, surface: Surface}} parts
 */
export function guardCalls(ctx, { link, sessions, routes, reports, queue, models, spending, surface }) {
  ctx.on("agent/pre-step", beforeStep, { prepend: true });

  ctx.on("llm/stream", (options, next) => {
    const agent = sessions.agentNamed(options.sessionId ?? "");
    if (!agent) return next();
    const notes = sessions.notes(agent.session);
    const isStep = !options.purpose && notes.expectsCall;
    const target = {
      provider: options.provider,
      model: options.model,
      purpose: options.purpose ?? (isStep ? undefined : "other"),
    };
    const send = () => spending.metered(agent.session, target, next());
    if (!isStep) return sideCall(agent.session, target, send);
    Object.assign(notes, { expectsCall: false, route: options.provider, model: options.model });
    return stepCall(agent.session, send);
  });

  ctx.on("session/event", (session, { type, data }) => {
    const notes = type === "user/message" ? sessions.notes(session) : undefined;
    if (notes?.untold && notes.untold.id === data.id) notes.untold = undefined;
  });

  // An app that has just started must count the calls that are still out.
  link.onReady(() => {
    const flying = sessions.agents().filter(({ session }) => sessions.notes(session).sent?.isOut);
    for (const { session } of flying) link.notify("flying", describeCall(sessions, session));
  });

  link.serve("held", (/** @type {{sessions: string[]}} */ held) => {
    for (const id of held.sessions) {
      const agent = sessions.agentNamed(id);
      if (agent) sessions.notes(agent.session).task.spareCalls = 0;
    }
  });

  ctx.effect(() => {
    shared.gates += 1;
    return () => {
      shared.gates -= 1;
    };
  });

  /**
   * The app is asked while the Harness does its own work. A call that must wait is turned back later, once its
   * input is in the log: waiting here would lose that input to a Stop.
   * @param {{agent: Agent, messages: Message[], turn: number, step: number, signal: AbortSignal}} position
   * @param {() => Promise<{kind: string, messages: Message[]}>} next
   */
  async function beforeStep({ agent, messages, turn, step, signal }, next) {
    const { session } = agent;
    if (step === 1 && messages.length === 0) return next();
    if (step === 1 && sessions.attempt(() => queue.givesTurnBack(agent, messages))) return { kind: "reject" };
    const notes = sessions.notes(session);
    sessions.attempt(() => beginStep(session, messages, turn, step));
    const asked = askAboutStep(session);
    const decision = await next();
    const order = notes.hasCompacted ? await askAboutStep(session) : await asked;
    // A step whose input has all been dropped ends the turn, and adding a snapshot would make it a paid request.
    // A step that only follows a tool result has no input either, but goes on.
    const isLast = decision.messages?.length === 0 && (step === 1 || messages.length > 0);
    if (decision.kind !== "enter" || isLast || signal.aborted) return decision;
    if (order.go_back_to) models.goBack(session, order.go_back_to);
    notes.order = order;
    notes.untold = order.snapshot ? snapshotMessage(order.snapshot) : undefined;
    return notes.untold ? { ...decision, messages: [...decision.messages, notes.untold] } : decision;
  }

  /** @param {Session} session @param {Message[]} messages @param {number} turn @param {number} step */
  function beginStep(session, messages, turn, step) {
    const notes = sessions.notes(session);
    const root = sessions.root(session);
    const { task } = sessions.notes(root);
    const isNewTurn = notes.turn !== turn;
    const isStepPrompted = session === root && messages.some(isTyped);
    Object.assign(notes, { turn, step, isStepPrompted, sent: undefined, hasCompacted: false });
    notes.isTurnPrompted ||= isStepPrompted;
    if (session === root) task.isStopped = false;
    else if (isNewTurn) sessions.addSubagent(session);
    // An older plugin saw this turn begin, and the model has replied, so someone has started the session.
    if (isNewTurn && step > 1 && session === root) task.woken += 1;
    if (isNewTurn) reports.post(root);
  }

  /** @param {Session} session @returns {Promise<Order>} */
  async function askAboutStep(session) {
    const notes = sessions.notes(session);
    // The app knows more about a task that was parked than the plugin does, so it is given time to answer.
    const isWary = notes.spareSteps <= 0 || (notes.wasParked && link.ready && !link.stalled);
    Object.assign(notes, { hasNews: false, wasParked: false });
    const order = await ask(describeCall(sessions, session));
    if (order) return noteSpareCalls(sessions, session, order);
    // With no word from the app a call goes, unless a handoff, a pause or a cap rules that out.
    if (isWary || isStopping(session)) return { verdict: "check" };
    if (mustBeCounted(session)) return { verdict: "check", is_for_cap: true };
    sessions.notes(sessions.root(session)).task.spareCalls -= 1;
    return goUnasked(session);
  }

  /** During a handoff the root session goes on, and its subagents do not. @param {Session} session */
  function isStopping(session) {
    const root = sessions.root(session);
    const { memo, turn } = sessions.notes(root);
    return memo?.hands_off === true && turn > 0 ? session !== root : sessions.isPaused(root);
  }

  /** @param {Session} session */
  function mustBeCounted(session) {
    const { spareCalls } = sessions.notes(sessions.root(session)).task;
    const isOnCappedRoute = surface.contract?.capped_routes?.includes(sessions.notes(session).route);
    return spareCalls <= 0 || (spareCalls === Infinity && isOnCappedRoute);
  }

  /** The step still counts towards a handoff, and the user's prompt still renews that. @param {Session} session */
  function goUnasked(session) {
    const { memo = {}, turn, step, isStepPrompted, spareSteps } = sessions.notes(session);
    const counts = memo.hands_off && memo.turn === turn && memo.step !== step;
    const counted = counts ? { ...memo, step, used: (memo.used ?? 0) + 1 } : memo;
    return /** @type {Order} */ ({
      verdict: "go",
      memo: isStepPrompted ? { turn } : counted,
      spare_steps: spareSteps - 1,
    });
  }

  /** @param {object} call @returns {Promise<Order | undefined>} */
  async function ask(call) {
    const started = performance.now();
    if (!routes.isReported) await routes.reportWithin(WAIT_MS - 10);
    if (link.stalled) return undefined;
    return link.request("gate", call, Math.max(1, WAIT_MS - (performance.now() - started)));
  }

  /** @param {Session} session @param {() => AsyncIterable<Chunk>} send */
  async function* stepCall(session, send) {
    const notes = sessions.notes(session);
    let { order } = notes;
    notes.order = undefined;
    if (!order) {
      // The Harness is trying the step again by itself.
      order = await askAboutStep(session);
      notes.untold = order.snapshot ? snapshotMessage(order.snapshot) : undefined;
    }
    if (order.verdict !== "go" || (notes.untold && order.is_urgent)) {
      notes.turnedBack = order;
      yield refusal(order.sentence);
      return;
    }
    Object.assign(notes, {
      memo: order.memo ?? notes.memo,
      spareSteps: order.spare_steps ?? Infinity,
      untold: undefined,
    });
    if (order.snapshot) notes.isAfresh = false;
    if (order.notice) console.error(order.notice);
    /** @type {NonNullable<typeof notes.sent>} */
    const sent = { route: notes.route, isTry: order.is_try === true, billed: false, isOut: true };
    notes.sent = sent;
    for await (const chunk of send()) {
      if (chunk.type === "finish") Object.assign(sent, { failure: chunk.reason?.failure, isOut: false });
      else if (!sent.billed && chunk.type !== "usage") {
        sent.billed = true;
        if (sent.isTry) link.notify("answering", sessions.whereabouts(session));
      }
      yield chunk;
    }
  }

  /**
   * A title or a compaction. The Harness can do without either, so it is refused where a step would pause.
   * @param {Session} session @param {{provider: string, model: string, purpose?: string}} options
   * @param {() => AsyncIterable<Chunk>} send
   */
  async function* sideCall(session, { provider, model, purpose }, send) {
    const notes = sessions.notes(session);
    const order = await ask({ ...describeCall(sessions, session), route: provider, model, purpose });
    if (order ? order.verdict !== "go" : notes.waits !== undefined) {
      yield refusal(order?.sentence);
      return;
    }
    notes.hasCompacted ||= purpose === "compaction";
    yield* send();
  }
}

/** @param {string | undefined} sentence @returns {Chunk} */
function refusal(sentence) {
  return {
    type: "finish",
    reason: { kind: "error", failure: { code: TURNED_BACK, message: sentence ?? "dsh-gauge" } },
  };
}
