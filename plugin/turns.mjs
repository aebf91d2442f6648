/** Following turns: their replies, their ends, and the subagents that come and go. */

import { armedGoal, disarmGoal, goalBlock, isGoalActive } from "./goals.mjs";
import { watchQuestions } from "./questions.mjs";
import { shared } from "./shared.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Reports } from "./reports.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Stops } from "./stops.mjs" */
/** @import { Context, Ending, Session, SessionEvent } from "./types.mjs" */

/**
 * What a `turn/end` event says by itself. The Harness gives the code `UNKNOWN` to whatever a plugin throws.
 * @param {SessionEvent} event @param {Reports} reports @returns {Ending}
 */
export function describeEnding({ data: { reason } }, reports) {
  return {
    kind: reason?.kind ?? "interrupted",
    cause: reason?.reason?.kind,
    failure: reason?.error && reports.describe(reason.error),
    foreign: reason?.error?.code === "UNKNOWN",
  };
}

/** @param {Context} ctx @param {Link} link @param {Sessions} sessions @param {Reports} reports @param {Stops} stops */
export function watchTurns(ctx, link, sessions, reports, stops) {
  watchQuestions(ctx, sessions, reports);

  ctx.on("session/event", (/** @type {Session} */ session, /** @type {SessionEvent} */ event) => {
    if (event.type === "assistant/message") onReply(session, event.data);
    else if (event.type === "turn/start" && sessions.isSubagent(session)) onSubagentStart(session);
    else if (event.type === "compaction/end") onCompacted(session, event.data);
    // An `interrupted` ending is written while a session loads, long after the fact.
    else if (event.type === "turn/end" && event.data.reason?.kind !== "interrupted") onEnd(session, event);
  });

  // First in line, because the Harness's own listener disarms the goal.
  ctx.on(
    "agent/error",
    ({ agent }) => {
      const { task } = sessions.notes(agent.session);
      task.goal = armedGoal(ctx, agent) ?? task.goal;
    },
    { prepend: true },
  );

  ctx.on("session/event", (/** @type {Session} */ session, /** @type {SessionEvent} */ { type }) => {
    // The report waits until the Harness has taken the title in.
    if (type === "session/title")
      queueMicrotask(() => sessions.notes(session).task.isBusy && reports.post(session, { busy: true }));
  });

  ctx.on("goal/changed", ({ agent }) => {
    const { task } = sessions.notes(agent.session);
    const armed = armedGoal(ctx, agent);
    task.goalBlock = task.isBusy ? goalBlock(ctx, agent) : undefined;
    if (task.isBusy && armed && armed !== task.goal) reports.post(agent.session);
    // No model runs in a parked task, so it is the user who has paused or cleared its goal.
    const parkedGoal = sessions.isParked(agent.session) && (task.parkedGoal ?? shared.parked.get(agent.id)?.goal);
    if (parkedGoal && !isGoalActive(ctx, agent, parkedGoal))
      reports.post(agent.session, { ending: { kind: "goal_halted" } });
  });

  ctx.on("agent/status", ({ agent, status }) => {
    const root = sessions.root(agent.session);
    if (status === "idle" && sessions.notes(root).task.isBusy) reports.postOnceIdle(root);
  });

  // A Harness that lives on can close a session in the middle of its work too.
  ctx.on("agent/disposed", ({ agent: { session } }) => {
    const { task } = sessions.notes(session);
    if (!task.isBusy) return;
    sessions.onceSettled(() => task.isBusy && reports.post(session, { ending: { kind: "interrupted" }, busy: false }));
  });

  // A turn may have ended between the last copy of the plugin and this one.
  for (const { session, status } of sessions.agents()) {
    if (status !== "idle" || sessions.notes(session).turn === 0) continue;
    sessions.attempt(async () => {
      const end = (await sessions.log(session)).findLast(({ type }) => type === "turn/end");
      if (end && end.data.turn === sessions.notes(session).turn) onEnd(session, end);
    });
  }

  /** @param {Session} session @param {{error?: unknown}} outcome */
  function onCompacted(session, { error }) {
    const notes = sessions.notes(session);
    notes.compactionError = String(error ?? "");
    notes.isAfresh ||= !error;
  }

  /** @param {Session} session @param {{message: {content: any[]}, interrupted?: boolean}} reply */
  function onReply(session, { message, interrupted = false }) {
    const notes = sessions.notes(session);
    notes.replied ||= !interrupted;
    notes.lastWords = message.content.findLast(({ type }) => type === "text")?.text ?? "";
    notes.compactionError = "";
    if (!notes.memo?.hands_off) notes.task.dead = [];
  }

  /** Its first step is some way off, and the Harness may end before that. @param {Session} session */
  function onSubagentStart(session) {
    sessions.addSubagent(session);
    reports.post(sessions.root(session));
  }

  /** @param {Session} session @param {SessionEvent} event */
  function onEnd(session, event) {
    const notes = sessions.notes(session);
    if (notes.task.isTurnSkipped) {
      notes.task.isTurnSkipped = false;
      return;
    }
    const ending = describeEnding(event, reports);
    if (sessions.isSubagent(session)) endSubagentTurn(session, ending);
    else endRootTurn(session, event, ending);
    Object.assign(notes, { turn: 0, replied: false, compactionError: "", isTurnPrompted: false, isAbandoned: false });
    Object.assign(notes, { order: undefined, untold: undefined, sent: undefined, expectsCall: false });
    link.notify("left", sessions.whereabouts(session));
  }

  /** @param {Session} session @param {Ending} ending */
  function endSubagentTurn(session, ending) {
    const root = sessions.root(session);
    const { task } = sessions.notes(root);
    const subagent = task.subagents.get(session);
    if (!subagent) return;
    const leave = () => {
      if (sessions.notes(session).turn > 0 && ending.kind === "aborted") return;
      task.subagents.delete(session);
      // Its parent is about to be told, and to take a turn.
      reports.post(root, { busy: true });
      reports.postOnceIdle(root);
    };
    if (ending.failure) task.dead.push(subagent);
    // A shutdown stops subagents too, and those are still unfinished work.
    if (ending.kind === "aborted") sessions.onceSettled(() => task.subagents.has(session) && leave());
    else leave();
  }

  /** @param {Session} root @param {SessionEvent} event @param {Ending} described */
  function endRootTurn(root, { data: { turn }, time }, described) {
    const notes = sessions.notes(root);
    const { task } = notes;
    const agent = sessions.agent(root);
    const isStopped = described.cause === "user";
    const handsOff = notes.memo?.turn === turn && notes.memo?.hands_off === true;
    // This plugin did not see the turn begin. If the model replied, someone has started the session.
    if (notes.turn !== turn && notes.replied) task.woken += 1;
    if (isStopped) stops.afterStop(root);
    else if (handsOff || notes.isAbandoned) task.parksItself = true;
    task.goal = armedGoal(ctx, agent) ?? task.goal;
    if (agent && task.parksItself) disarmGoal(ctx, agent);
    const isCompleted = described.kind === "completed";
    if (isCompleted) task.claimed = [];
    const hasMore = isCompleted && !task.parksItself && Boolean(agent?.inbox.hasPending || armedGoal(ctx, agent));
    const ending = {
      ...described,
      kind: notes.isAbandoned && !isStopped ? "abandoned" : described.kind,
      // A call that never reached the gate was failed by another plugin.
      foreign: notes.sent?.failure ? false : described.foreign || (notes.expectsCall && agent !== undefined),
      billed: notes.sent?.billed,
      uncounted: task.isUncounted,
      replied: notes.replied,
      last_words: notes.replied ? reports.withoutKeys(notes.lastWords.slice(-2000)).slice(-600) : "",
      compaction_error: reports.withoutKeys(notes.compactionError),
    };
    reports.post(root, { ending, turn, at: time, busy: hasMore || task.subagents.size > 0 });
    Object.assign(task, {
      claimed: [],
      isUncounted: false,
      goal: undefined,
      parkedGoal: task.parksItself ? task.goal : undefined,
    });
    // Subagents that the user's Stop did not reach are a task of their own from here on.
    if (isStopped && task.isBusy) reports.post(root, { busy: true, turn });
  }
}
