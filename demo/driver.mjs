/** Stands in for the Harness's browser page: it does what a person would, on request from the launcher. */

import { randomUUID } from "node:crypto";
import { renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export const name = "dsh-gauge-driver";
export const inject = ["sessionController", "sessions", "credentials"];

/** @param {any} ctx */
export function apply(ctx) {
  const controller = ctx.sessionController;
  const signal = new AbortController().signal;

  /** @param {string} session */
  async function open(session) {
    const { agent, error } = await controller.resolveAgent(session);
    if (error) throw error;
    return agent;
  }

  /** @type {Record<string, (request: any) => unknown>} */
  const actions = {
    create: async ({ session, cwd, provider, model }) => {
      await controller.create({ sessionId: session, cwd });
      if (provider) await controller.selectModel({ sessionId: session, provider, model });
    },
    prompt: ({ session, text, mode = "queue" }) =>
      controller.prompt(
        { sessionId: session, requestId: randomUUID(), mode, content: [{ type: "text", text }] },
        signal,
      ),
    idle: async ({ session }) => {
      const agent = await open(session);
      await agent.whenIdle();
      await ctx.sessions.flush(agent.session);
    },
    events: async ({ session }) => (await controller.inspect(session, signal)).events,
    command: async ({ session, line }) =>
      (await ctx.get("commands").execute(await open(session), line, [], signal))?.result,
    cancel: ({ session }) => controller.cancel({ sessionId: session }),
    edit_queue: async ({ session, text }) => {
      const [{ id }] = (await open(session)).inbox.nextTurn;
      const action = text ? { kind: "edit", content: [{ type: "text", text }] } : { kind: "remove" };
      await controller.updateQueue({ sessionId: session, itemId: id, action });
    },
    queue: async ({ session }) => {
      const { inbox } = await open(session);
      return [...inbox.nextStep, ...inbox.nextTurn].map((message) => message.content[0].text);
    },
    pick: ({ session, provider, model, effort }) =>
      controller.selectModel({ sessionId: session, provider, model, reasoningEffort: effort }),
    fork: async ({ session }) => (await controller.fork({ sessionId: session })).sessionId,
    // What the Harness's scheduler does when a reminder is due.
    remind: async ({ session, text }) =>
      (await open(session)).followup({
        id: randomUUID(),
        role: "user",
        content: [{ type: "text", text }],
        source: { kind: "schedule" },
      }),
    archive: ({ session }) => ctx.get("workspaceRegistry").archiveSession(session),
    goal: async ({ session }) => ctx.get("goals").get(await open(session)),
    sign_in: ({ issuer }) =>
      ctx.credentials.modifyRecord("deepseek-account-platform/default", () => ({
        kind: "grant",
        payload: { version: 1, token: "demo-grant-token", issuer },
      })),
  };

  const secret = `/${randomUUID()}/`;
  const server = createServer(async (request, response) => {
    try {
      const action = request.url?.startsWith(secret) ? actions[request.url.slice(secret.length)] : undefined;
      if (!action) throw new Error("unknown action");
      response.end(JSON.stringify({ result: await action(await json(request)) }));
    } catch (error) {
      response.end(JSON.stringify({ error: String(error) }));
    }
  });
  ctx.get("appReady").onReady(() =>
    server.listen(0, "127.0.0.1", () => {
      const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
      const file = String(process.env.DSH_GAUGE_DRIVER_FILE);
      writeFileSync(`${file}.tmp`, `http://127.0.0.1:${port}${secret}`);
      renameSync(`${file}.tmp`, file);
    }),
  );
  ctx.effect(() => () => server.close());
}
