/** Reporting what happens in sessions: replies, prompts, and the end of each turn. */

import { lastEndedTurn, promptsOfLastTurn } from "./log.mjs";
import { isKeepable } from "./steps.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Outbox } from "./outbox.mjs" */
/** @import { Routes } from "./routes.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Agent, Context, Message, Pending, Session, SessionEvent } from "./types.mjs" */

const MAX_FAILURE_TEXT = 8000;

/**
 * What a `turn/end` event says by itself.
 * @param {Session} session @param {SessionEvent} event @param {Routes} routes
 */
export function describeEnding(session, { data: { turn, reason }, time }, routes) {
  const { message, code, status, providerRetryAfterMs } = reason?.error ?? {};
  const text = routes.withoutKeys(String(message ?? "")).slice(0, MAX_FAILURE_TEXT);
  return {
    session: session.id,
    turn,
    at: new Date(time).toISOString(),
    kind: reason?.kind ?? "interrupted",
    cause: reason?.reason?.kind,
    failure: reason?.error && { message: text, code, status, providerRetryAfterMs },
  };
}

/** @param {Context} ctx @param {Link} link @param {Sessions} sessions @param {Routes} routes @param {Outbox} outbox */
export function watchTurns(ctx, link, sessions, routes, outbox) {
  ctx.on("session/event", (/** @type {Session} */ session, /** @type {SessionEvent} */ event) => {
    const notes = sessions.notes(session);
    if (event.type === "assistant/message") onReply(session, event.data);
    else if (event.type === "turn/end") onEnd(session, event);
    else if (event.type === "user/message") notes.claimed = notes.claimed.filter(({ id }) => id !== event.data.id);
    else if (event.type === "compaction/end") notes.compactionError = String(event.data.error ?? "");
  });

  // First in line, because the Harness's own listener disarms the goal.
  ctx.on("agent/error", ({ agent }) => noteGoal(agent), { prepend: true });

  ctx.on("agent/inbox/inserted", ({ agent, message }) => {
    const notes = sessions.notes(agent.session);
    notes.withdrawn.delete(message.id);
    if (message.source.kind !== "user") return;
    link.notify("prompted", {
      session: agent.id,
      id: message.id,
      after_turn: lastEndedTurn(agent.session.snapshotEvents()),
    });
  });

  ctx.on("agent/inbox/discarded", ({ agent, message }) => {
    const { withdrawn } = sessions.notes(agent.session);
    if (!isKeepable(message)) return;
    withdrawn.add(message.id);
    // A shutdown discards input too. If the session still lives a little later, it was the user.
    setTimeout(() => {
      if (withdrawn.has(message.id) && sessions.agent(agent.session)) {
        link.notify("withdrawn", { session: agent.id, id: message.id });
      }
    }, 1000).unref();
  });

  /** @param {Agent} agent */
  function noteGoal(agent) {
    const goal = sessions.activeGoal(agent);
    if (goal?.activation === "armed") sessions.notes(agent.session).goal = goal.id;
  }

  /** @param {Session} session @param {any} reply */
  function onReply(session, { turn, message, usage = {}, interrupted = false }) {
    const notes = sessions.notes(session);
    const root = sessions.root(session);
    notes.replied ||= !interrupted;
    notes.compactionError = "";
    if (!notes.memo?.parks) notes.dead = [];
    link.notify("replied", {
      session: session.id,
      root: root.id,
      title: sessions.title(root),
      turn,
      interrupted,
      route: message.source.provider ?? notes.route,
      model: message.source.model ?? "",
      usage: {
        hit: usage.cacheReadTokens,
        miss: (usage.inputTokens ?? 0) + (usage.cacheWriteTokens ?? 0),
        output: usage.outputTokens,
      },
    });
  }

  /** @param {Session} session @param {SessionEvent} event */
  function onEnd(session, event) {
    const notes = sessions.notes(session);
    const ending = describeEnding(session, event, routes);
    // An `interrupted` ending is written while a session loads. The app reads it from the tail.
    if (ending.kind === "interrupted") return;
    const memo = notes.memo?.turn === ending.turn ? notes.memo : undefined;
    if (!sessions.isSubagent(session)) post(session, ending, memo);
    else if (ending.failure) sessions.notes(sessions.root(session)).dead.push(subagentName(session));
    Object.assign(notes, { claimed: [], replied: false, compactionError: "", byPerson: false, goal: undefined });
    link.notify("ended", { session: session.id });
  }

  /** @param {Session} session @param {ReturnType<describeEnding>} ending @param {{parks?: boolean}} [memo] */
  function post(session, ending, memo) {
    const notes = sessions.notes(session);
    const agent = sessions.agent(session);
    const quiet = !ending.failure && !memo?.parks && ending.kind !== "aborted";
    if (agent && memo?.parks && ending.cause !== "user") {
      // A goal would go on buying rounds after a turn that ends well.
      noteGoal(agent);
      if (notes.goal) ctx.get("goals").disarm(agent);
    }
    const path = outbox.post(
      Object.assign(ending, {
        replied: notes.replied,
        compaction_error: routes.withoutKeys(notes.compactionError).slice(0, MAX_FAILURE_TEXT),
        memo,
        goal: notes.goal,
        dead: notes.dead,
        prompts: promptsOfLastTurn(session.snapshotEvents()),
        pending: quiet ? [] : pendingInput(agent, notes.claimed),
        place: {
          profile: ctx.get("profileContext")?.name ?? "",
          pid: process.pid,
          one_shot: !routes.resumable,
          route: notes.route,
          title: sessions.title(session),
          cwd: session.header.cwd ?? "",
        },
      }),
      !quiet,
    );
    // While the app is stopped, a session keeps only the last of its turns that ended well.
    if (quiet && notes.quietEnding) outbox.withdraw(notes.quietEnding);
    if (quiet) notes.quietEnding = path;
  }
}

/** @param {Session} session @returns {string} */
function subagentName(session) {
  return session.snapshotEvents().findLast(({ type }) => type === "subagent/descriptor")?.data.label || session.id;
}

/** @param {Agent | undefined} agent @param {readonly Message[]} claimed @returns {Pending[]} */
function pendingInput(agent, claimed) {
  const queues = {
    "next-step": [...claimed, ...(agent?.inbox.nextStep ?? [])],
    "next-turn": agent?.inbox.nextTurn ?? [],
  };
  return Object.entries(queues).flatMap(([target, messages]) =>
    messages.filter(isKeepable).map((message) => ({ id: message.id, target, message })),
  );
}
