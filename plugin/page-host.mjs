/**
 * The host half of our part of the page. It serves the files in `page/`, streams the app's view to the browser, and
 * passes clicks back. The Harness checks the cookie and the origin of every request before it gets here.
 */

import { readdirSync, readFileSync } from "node:fs";
import { extname } from "node:path";

/** @import { Link } from "./link.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Surface } from "./surface.mjs" */
/** @import { Context } from "./types.mjs" */

/** @typedef {{sessions: [string, string][], send: (view: unknown) => void, close: () => void}} Viewer */

const FOLDER = new URL("page/", import.meta.url);
/** @type {Record<string, string>} */
const MEDIA_TYPES = { ".mjs": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8" };
/** A refresh may have to wait for a live read that is under way. */
const DEED_MS = 30_000;
const RECONNECT_MS = 2000;
const MAX_DEED_LENGTH = 20_000;
const MAX_NAME_LENGTH = 512;
const MAX_WATCHED = 200;

/** @param {Context} ctx @param {Link} link @param {Sessions} sessions @param {Surface} surface */
export function servePage(ctx, link, sessions, surface) {
  const host = new PageHost(link, surface);
  ctx.inject(["connection"], (scope) => {
    scope.effect(() => () => host.closeStreams());
    sessions.attempt(() => registerRoutes(scope, host));
  });
}

/**
 * The paths hold the package's name, so only the loader of the copy that acts finds them.
 * @param {Context} ctx @param {PageHost} host
 */
function registerRoutes(ctx, host) {
  const { name } = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"));
  /** @param {string} method @param {string} path @param {(request: Request) => Response | Promise<Response>} answer */
  const route = (method, path, answer) =>
    ctx.get("connection").fetch.register({
      path: `/api/${name}/${path}`,
      methods: [method],
      requestBody: "buffered",
      fetch: async (/** @type {Request} */ request) => answer(request),
    });
  route("GET", "views", (request) => host.stream(request));
  route("POST", "deeds", (request) => host.passOn(request));
  for (const file of readdirSync(FOLDER).filter((file) => extname(file) in MEDIA_TYPES)) {
    const text = readFileSync(new URL(file, FOLDER), "utf8");
    route("GET", file, () => new Response(text, { headers: headersFor(MEDIA_TYPES[extname(file)]) }));
  }
}

class PageHost {
  /** @type {Set<Viewer>} */
  #viewers = new Set();
  #link;
  #surface;

  /** @param {Link} link @param {Surface} surface */
  constructor(link, surface) {
    this.#link = link;
    this.#surface = surface;
    link.serve("page_view", (view) => this.#show(view));
    link.onReady(() => this.#viewers.size > 0 && this.#reportViewers());
    link.onClosed(() => this.#showStopped());
  }

  /** Server-sent events: the view now, and again whenever it changes. @param {Request} request */
  stream(request) {
    const asked = [...new URL(request.url).searchParams];
    const sessions = asked.filter((names) => names.every((name) => name.length <= MAX_NAME_LENGTH));
    const body = new ReadableStream({
      start: (stream) => {
        const write = (/** @type {string} */ text) => stream.enqueue(Buffer.from(`${text}\n\n`));
        /** @type {Viewer} */
        const viewer = {
          sessions,
          send: (view) => write(`data: ${JSON.stringify(view ?? null)}`),
          close: () => {
            if (!this.#viewers.delete(viewer)) return;
            stream.close();
            this.#reportViewers();
          },
        };
        write(`retry: ${RECONNECT_MS}`);
        this.#viewers.add(viewer);
        request.signal.addEventListener("abort", viewer.close);
        if (request.signal.aborted) viewer.close();
        else if (this.#link.ready) this.#reportViewers();
        else this.#showStopped();
      },
    });
    return new Response(body, { headers: { ...headersFor("text/event-stream"), "x-accel-buffering": "no" } });
  }

  /** A form on another site cannot send JSON, so nothing else is taken. @param {Request} request */
  async passOn(request) {
    if (!request.headers.get("content-type")?.startsWith("application/json")) {
      return new Response("the content type must be application/json", { status: 415 });
    }
    const text = await request.text();
    const deed = text.length <= MAX_DEED_LENGTH ? parseObject(text) : undefined;
    if (!deed)
      return new Response(`the body must be a JSON object within ${MAX_DEED_LENGTH} characters`, { status: 400 });
    const outcome = await this.#link.request("page_deed", deed, DEED_MS, request.signal);
    return outcome ? Response.json(outcome) : new Response("the app did not take it", { status: 502 });
  }

  closeStreams() {
    for (const viewer of this.#viewers) viewer.close();
  }

  /** The app answers with a view, and sends nothing while nobody looks. */
  #reportViewers() {
    const sessions = [...this.#viewers].flatMap((viewer) => viewer.sessions).slice(-MAX_WATCHED);
    this.#link.notify("page_watch", { is_open: this.#viewers.size > 0, sessions: Object.fromEntries(sessions) });
  }

  #showStopped() {
    this.#show(this.#surface.contract?.stopped_page);
  }

  /** @param {unknown} view */
  #show(view) {
    for (const viewer of this.#viewers) viewer.send(view);
  }
}

/** @param {string} type */
function headersFor(type) {
  return { "content-type": type, "cache-control": "no-store" };
}

/** @param {string} text @returns {object | undefined} */
function parseObject(text) {
  try {
    const value = JSON.parse(text);
    return value?.constructor === Object ? value : undefined;
  } catch {
    return undefined;
  }
}
