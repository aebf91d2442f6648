/** Reporting what a session has done since its stop, and waking it. */

import { promptsAt, queuedBy } from "./log.mjs";
import { describeEnding } from "./turns.mjs";
import { SOURCE } from "./types.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Routes } from "./routes.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Agent, Context, Pending } from "./types.mjs" */
/**
 * @typedef {object} Order
 * @property {string} session
 * @property {number} turn The turn that stopped, or 0 if only its time, `since`, is known.
 * @property {number} since
 * @property {string} id
 * @property {string} mark
 * @property {string} text
 * @property {boolean} by_person
 * @property {string | null} goal
 * @property {Pending[]} pending
 */

/** @type {Record<string, string>} */
const ACCESS = { "session/not-found": "deleted", "session/writer-held": "elsewhere" };
const MAX_FACTS = 60;

/** @param {Context} ctx @param {Link} link @param {Sessions} sessions @param {Routes} routes */
export function serveResumes(ctx, link, sessions, routes) {
  /** @returns {string[]} */
  const archived = () => ctx.get("workspaceRegistry")?.archivedSessionIds ?? [];

  link.serve("tail", async (/** @type {Order} */ order) => {
    if (archived().includes(order.session)) return { access: "archived" };
    const { agent, error } = await ctx.get("sessionController").resolveAgent(order.session);
    return agent ? tail(agent, order) : { access: ACCESS[error.code] ?? "unavailable" };
  });

  // Nothing is awaited between the last look at the session and the send, so the user cannot slip in between.
  link.serve("resume", (/** @type {Order} */ order) => {
    /** @type {Agent | undefined} */
    const agent = ctx.get("agents").get(order.session);
    if (!agent || archived().includes(order.session) || tail(agent, order).mark !== order.mark) return false;
    const log = agent.session.snapshotEvents();
    const delivered = new Set(log.filter(({ type }) => type === "user/message").map(({ data }) => data.id));
    if (delivered.has(order.id)) return false;
    dropOurs(agent);
    const queued = new Set(inboxOf(agent).map(({ id }) => id));
    const notes = sessions.notes(agent.session);
    // The user may have edited a queued prompt since the app took its copy.
    const latest = new Map(log.flatMap(queuedBy).map((message) => [message.id, message]));
    for (const { id, target, message } of order.pending) {
      if (delivered.has(id) || queued.has(id) || notes.withdrawn.has(id)) continue;
      agent.inbox.append(target, latest.get(id) ?? message);
    }
    notes.byPerson = order.by_person;
    // `followup` would run a queued prompt first, and strand this message if that one failed.
    agent.steer({
      id: order.id,
      role: "user",
      content: [{ type: "text", text: order.text }],
      source: { kind: SOURCE, form: "notice", summary: order.text.slice(0, 120) },
    });
    rearm(agent, order.goal);
    return true;
  });

  // A resume that a crash left queued must not ride along with whatever the user types next.
  ctx.on("agent/created", ({ agent }) => attempt(() => dropOurs(agent)));

  let reported = new Set();
  ctx.on("domain/changed", () =>
    setImmediate(() =>
      attempt(() => {
        const fresh = archived().filter((id) => !reported.has(id));
        reported = new Set(archived());
        if (fresh.length > 0) link.notify("archived", { sessions: fresh.slice(-5000) });
      }),
    ).unref(),
  );

  /** @param {Agent} agent @param {Order} order */
  function tail(agent, order) {
    const log = agent.session.snapshotEvents();
    const stop = log.findLastIndex(({ type, time, data }) =>
      order.turn === 0 ? time <= order.since : type === "turn/end" && data.turn <= order.turn,
    );
    const facts = [];
    let delivered = false;
    /** @type {number | undefined} */
    let repliedIn;
    for (const [offset, event] of log.slice(stop + 1).entries()) {
      const { type, data } = event;
      if (type === "user/message") delivered ||= data.id === order.id;
      else if (type === "assistant/message" && !data.interrupted) repliedIn = data.turn;
      else if (type === "agent/inbox/spliced") facts.push(...promptsAt(log, stop + 1 + offset));
      else if (type === "turn/end") {
        facts.push({
          type: "ending",
          ...describeEnding(agent.session, event, routes),
          replied: repliedIn === data.turn,
        });
        repliedIn = undefined;
      }
    }
    if (repliedIn !== undefined) facts.push({ type: "reply", turn: repliedIn });
    const running = agent.status === "running";
    const mark = `${facts.length} ${delivered} ${running}`;
    return { access: "open", facts: facts.slice(0, MAX_FACTS), running, delivered, mark };
  }

  /**
   * Only the goal that the stop disarmed, and not once the user has paused it.
   * @param {Agent} agent @param {string | null} id
   */
  function rearm(agent, id) {
    const goal = sessions.activeGoal(agent);
    if (goal?.id === id && goal.activation !== "armed") {
      attempt(() => ctx.get("goals").resume(agent, { id, revision: goal.revision }));
    }
  }

  /** @param {() => void} work */
  function attempt(work) {
    try {
      work();
    } catch (error) {
      ctx.logger.warn(`dsh-gauge: ${error}`);
    }
  }
}

/** @param {Agent} agent */
const inboxOf = (agent) => [...agent.inbox.nextStep, ...agent.inbox.nextTurn];

/** @param {Agent} agent */
function dropOurs(agent) {
  for (const message of inboxOf(agent)) if (message.source.kind === SOURCE) agent.inbox.remove(message.id);
}
