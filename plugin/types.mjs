/**
 * The parts of the Harness that the plugin uses, and what the app sends it.
 * A plugin loaded by path cannot import the Harness's packages, so they are described here.
 *
 * @typedef {object} Context
 * @property {(name: string) => any} get
 * @property {(event: string, listener: (...args: any[]) => any, options?: {prepend: boolean}) => () => void} on
 * @property {(services: string[], run: (ctx: Context) => void) => void} inject
 * @property {(run: () => () => void) => () => void} effect
 * @property {{warn: (message: string) => void}} logger
 *
 * @typedef {{id: string, role: string, content: object[], source: {kind: string, [key: string]: unknown}}} Message
 * @typedef {{type: string, seq: number, time: number, data: any}} SessionEvent
 *
 * @typedef {object} Session
 * @property {string} id
 * @property {{cwd?: string, origin?: string, parentSession?: string}} header
 * @property {(type: string, data: object, options: object) => void} append
 * @property {() => {config: Selection, adapterDefaults?: {reasoningEffort?: boolean}} | undefined} requestHeader
 *
 * @typedef {object} Inbox
 * @property {readonly Message[]} nextTurn
 * @property {readonly Message[]} nextStep
 * @property {boolean} hasPending
 * @property {(target: string, message: Message) => void} append
 * @property {(target: string, message: Message) => void} prepend
 * @property {(id: string) => boolean} remove
 *
 * @typedef {object} Agent
 * @property {string} id
 * @property {Session} session
 * @property {string} status
 * @property {Inbox} inbox
 * @property {(message: Message) => void} followup
 * @property {(cause: {kind: string}, options?: {keepInbox: boolean}) => void} cancel
 *
 * @typedef {{message: string, code: string, status?: number, providerRetryAfterMs?: number}} Failure
 * @typedef {{type: string, usage?: any, reason?: {kind: string, failure?: Failure}}} Chunk
 * @typedef {{provider: string, model: string, reasoningEffort?: string}} Selection
 *
 * @typedef {{id: string, target: string, message?: Message}} Pending
 * @typedef {{route: string, model: string, effort?: string}} Choice
 * @typedef {{id: string, name: string}} Subagent
 * @typedef {{turn?: number, step?: number, used?: number, hands_off?: boolean}} Memo
 * @typedef {{kind: string, cause?: string, failure?: Failure, foreign?: boolean, replied?: boolean}} Ending
 * @typedef {{session: string, is_parked: boolean, goal: string | null, pending: Pending[]}} Parked
 *
 * @typedef {object} Order The gate's answer; `core/protocol/messages.py` explains its fields.
 * @property {"go" | "check" | "pause" | "fail" | "pass"} verdict
 * @property {Memo} [memo]
 * @property {string} [snapshot]
 * @property {boolean} [is_urgent]
 * @property {boolean} [is_try]
 * @property {number} [spare_steps]
 * @property {number} [spare_calls]
 * @property {Choice} [go_back_to]
 * @property {string} [sentence]
 * @property {string} [notice]
 * @property {boolean} [is_for_cap] The plugin's own: with the app silent, the call waits only so that a cap can count it.
 *
 * @typedef {object} Contract
 * @property {string} salt
 * @property {Record<string, string>} origins
 * @property {Record<string, string[]>} rivals
 * @property {string | null} policy
 * @property {string[]} [capped_routes]
 * @property {number} patience_ms How long a paused call waits for an app that has gone.
 * @property {string[]} needs
 * @property {string} awaited What is printed while a call waits for an app that is silent.
 * @property {string} gone
 * @property {string} offline
 * @property {string} unsupported
 * @property {unknown} [stopped_page] The page's view while the app is away.
 * @property {{name: string}[]} tools
 * @property {{name: string}[]} commands
 */

export {};
