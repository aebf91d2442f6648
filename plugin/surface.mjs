/** The policy, tools and slash commands, registered as the app's `agent.json` describes them. */

import { readFileSync } from "node:fs";
import { debounced } from "./debounce.mjs";
import { SOURCE } from "./messages.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Agent, Context, Contract } from "./types.mjs" */

/** A live read may have to wait for one that is under way. */
const CALL_MS = 30_000;
const POLICY_ORDER = 700;

export class Surface {
  /** @type {Contract | undefined} */
  contract;
  #text = "";
  /** @type {Set<() => void>} */
  #renewals = new Set();
  #ctx;
  #link;
  #sessions;
  #file;

  /** @param {Context} ctx @param {Link} link @param {Sessions} sessions @param {string} file */
  constructor(ctx, link, sessions, file) {
    this.#ctx = ctx;
    this.#link = link;
    this.#sessions = sessions;
    this.#file = file;
    this.#load();
    link.onReady(() => this.#load());
    link.serve("contract", () => this.#load());
    // Rows come and go while the Harness runs, and one of them may be a plugin that we replace.
    const reload = debounced(() => this.#load());
    ctx.on("internal/plugin", reload);

    this.#keepRegistered("systemPrompt", (prompt, { policy }) =>
      policy ? [() => prompt.section({ name: SOURCE, order: POLICY_ORDER, text: policy, interpolate: false })] : [],
    );
    this.#keepRegistered("tools", (tools, contract) =>
      this.#ours(contract.tools).map((tool) => () => tools.register(this.#tool(tool))),
    );
    this.#keepRegistered("commands", (commands, contract) =>
      this.#ours(contract.commands).map((command) => () => commands.register(this.#command(command))),
    );
  }

  /** @param {() => void} listener Called when the contract or the rivals have changed. */
  onChange(listener) {
    this.#renewals.add(listener);
  }

  /** The plugins that we replace and that this Harness has switched on. */
  rivals() {
    /** @type {{options: {id: string, name: string}, disabled: boolean}[]} */
    const rows = [...(this.#ctx.get("loader")?.entries() ?? [])];
    return Object.keys(this.contract?.rivals ?? {}).filter((rival) =>
      rows.some((row) => `${row.options.id} ${row.options.name}`.includes(rival) && !row.disabled),
    );
  }

  /** Registrations are renewed only on a real change, because each one costs the prompt cache. */
  #load() {
    try {
      const text = readFileSync(this.#file, "utf8");
      this.contract = JSON.parse(text);
      const current = `${text} ${this.rivals()}`;
      if (current === this.#text) return;
      this.#text = current;
    } catch {
      return; // The app has not run yet.
    }
    for (const renew of this.#renewals) renew();
  }

  /**
   * @param {string} service
   * @param {(service: any, contract: Contract) => (() => () => void)[]} registrations
   */
  #keepRegistered(service, registrations) {
    this.#ctx.inject([service], (ctx) => {
      /** @type {(() => void)[]} */
      let disposers = [];
      const renew = () => {
        for (const dispose of disposers) dispose();
        disposers = [];
        for (const register of this.contract ? registrations(ctx.get(service), this.contract) : []) {
          try {
            disposers.push(register());
          } catch (error) {
            ctx.logger.warn(`dsh-gauge: ${error}`);
          }
        }
      };
      this.#renewals.add(renew);
      ctx.effect(() => () => this.#renewals.delete(renew));
      renew();
    });
  }

  /** Taking a name first would make the other plugin fail to load. @param {{name: string}[]} definitions */
  #ours(definitions) {
    const taken = this.rivals().flatMap((rival) => this.contract?.rivals[rival] ?? []);
    return definitions.filter(({ name }) => !taken.includes(name));
  }

  /** @param {{name: string}} definition */
  #tool(definition) {
    return {
      ...definition,
      output: {
        schema: { type: "object", properties: { card: { type: "string" } }, additionalProperties: true },
        render: (/** @type {unknown} */ _args, /** @type {{card: string}} */ { card }) => [
          { type: "text", text: card },
        ],
      },
      /** @param {any} args @param {{agent?: Agent, signal: AbortSignal}} call */
      execute: async (args, { agent, signal }) => {
        const text = (/** @type {unknown} */ value) => (value == null ? undefined : String(value).slice(0, 512));
        const call = {
          name: definition.name,
          session: agent?.id,
          route: agent && this.#sessions.notes(agent.session).route,
          prompted: agent && this.#sessions.notes(agent.session).isTurnPrompted,
          action: text(args?.action),
          target: text(args?.sessionId),
        };
        const offline = { status: "unreadable", cause: this.contract?.offline, card: this.contract?.offline };
        return (await this.#call("tool", call, signal)) ?? offline;
      },
    };
  }

  /** @param {{name: string}} definition */
  #command(definition) {
    return {
      ...definition,
      /** @param {{agent?: Agent, rawInput: string, signal: AbortSignal}} call */
      handler: async ({ agent, rawInput, signal }) => {
        const command = { name: definition.name, input: rawInput.slice(0, 512), session: agent?.id };
        const text = await this.#call("command", command, signal);
        return text === undefined ? { kind: "error", text: this.contract?.offline } : { kind: "success", text };
      },
    };
  }

  /** @param {string} method @param {object} params @param {AbortSignal} signal */
  #call(method, params, signal) {
    return this.#link.stalled ? undefined : this.#link.request(method, params, CALL_MS, signal);
  }
}
