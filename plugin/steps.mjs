/** Before each step: ask the app, then add its snapshot or carry out its stop. */

import { randomUUID } from "node:crypto";
import { performance } from "node:perf_hooks";
import { SOURCE } from "./types.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Routes } from "./routes.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Agent, Context, Message } from "./types.mjs" */

/** The Harness is promised 50 ms at most; timers run late. */
const WAIT_MS = 40;
const CONFIRM_MS = 3000;

/** Input that must not be lost. A goal's round is made anew by the goal, and our own message by the app. */
export const isKeepable = (/** @type {Message} */ message) => !["goal", SOURCE].includes(message.source.kind);

/** @param {Context} ctx @param {Link} link @param {Sessions} sessions @param {Routes} routes */
export function hookSteps(ctx, link, sessions, routes) {
  // `agent.options` goes stale once the user picks a model; the assembled prompt has the coming step's route.
  ctx.on(
    "system-prompt/assemble",
    async (_assembly, context, next) => {
      const assembled = await next();
      if (context?.agent) sessions.notes(context.agent.session).route = assembled.variables?.provider ?? "";
      return assembled;
    },
    { prepend: true },
  );

  ctx.on("agent/created", ({ agent }) => {
    const parent = sessions.parent(agent.session);
    if (parent) sessions.notes(agent.session).parentMemo = sessions.notes(parent).memo;
  });

  ctx.on("agent/pre-step", beforeStep, { prepend: true });

  /**
   * @param {{agent: Agent, messages: Message[], turn: number, step: number, signal: AbortSignal}} position
   * @param {() => Promise<{kind: string, messages: Message[]}>} next
   */
  async function beforeStep({ agent, messages, turn, step, signal }, next) {
    const notes = sessions.notes(agent.session);
    notes.claimed = messages;
    const subagent = sessions.isSubagent(agent.session);
    const facts = {
      session: agent.id,
      turn,
      route: notes.route,
      subagent,
      prompted: !subagent && messages.some((message) => message.source.kind === "user"),
      by_person: notes.byPerson,
      memo: notes.memo,
      parent_memo: notes.parentMemo,
    };
    const endsTurn = step === 1 && messages.length === 0;
    // `next()` may pay for a compaction, so a refusal comes first. Otherwise the app works alongside it.
    let order = endsTurn ? undefined : ask(facts);
    if (notes.gate && !facts.prompted && (await order)?.confirm) {
      order = link.request("confirm", facts, CONFIRM_MS, signal);
      const answer = await order;
      if (answer?.stop) await refuse(agent, messages, answer);
    }
    const decision = await next();
    const answer = await order;
    // Adding to an empty list that ends the turn would buy a request. After a tool result it does not end it.
    const isLast = decision.messages?.length === 0 && (step === 1 || messages.length > 0);
    if (decision.kind !== "enter" || isLast || signal.aborted) return decision;
    if (!answer) {
      // The app missed this step, so it cannot see that the user's prompt renews the allowance.
      if (facts.prompted) notes.memo = { turn };
      return decision;
    }
    notes.memo = answer.memo;
    notes.gate = answer.gate === true;
    notes.byPerson = false;
    return answer.snapshot ? { ...decision, messages: [...decision.messages, snapshot(answer.snapshot)] } : decision;
  }

  /** @param {{route: string}} facts */
  async function ask(facts) {
    const started = performance.now();
    if (!routes.isReported) await routes.reportWithin(WAIT_MS - 10);
    if (link.stalled) return undefined;
    return link.request("step", facts, Math.max(1, WAIT_MS - (performance.now() - started)));
  }

  /**
   * Throwing is the one way to end a turn with a reason that the chat shows. It drops the step's input,
   * so that goes back first.
   * @param {Agent} agent @param {Message[]} messages @param {{stop: string, memo: object}} order
   */
  async function refuse(agent, messages, order) {
    const notes = sessions.notes(agent.session);
    // A subagent with input in its inbox never settles, and its parent would wait for it without end.
    const kept = sessions.isSubagent(agent.session) ? [] : messages.filter(isKeepable);
    for (const message of kept.reverse()) agent.inbox.prepend("next-step", message);
    notes.memo = order.memo;
    await ctx.get("sessions")?.flush(agent.session);
    throw new Error(order.stop);
  }
}

/** @param {string} text @returns {Message} */
function snapshot(text) {
  const source = { kind: SOURCE, form: "snapshot", sections: [{ name: SOURCE, text }] };
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source };
}
