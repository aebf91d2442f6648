/** Puts the figure, the banner and the settings section into the Harness's slots. */

import { BannerDock, FigureDock } from "./composer.mjs";
import { Feed } from "./feed.mjs";
import { borrow, h, React } from "./kit.mjs";
import { openLinkedSessions } from "./links.mjs";
import { SettingsSection } from "./section.mjs";

/** @import { Context } from "../types.mjs" */

const ID = "dsh-gauge";
/** Places among the Harness's own entries. The banner is first, since queued prompts must touch the composer. */
const FIRST = -50;
const LAST = 50;

/** @param {Context} ctx @param {(name: string) => any} require */
export function start(ctx, require) {
  ctx.inject(["sessions", "uiWorkspace"], openLinkedSessions);
  borrow(require);
  ctx.inject(["slots"], (scope) => {
    const feed = new Feed();
    const styles = document.createElement("link");
    styles.rel = "stylesheet";
    styles.href = new URL("style.css", import.meta.url).href;
    styles.onload = () => fillSlots(scope, feed);
    scope.effect(() => {
      document.head.append(styles);
      return () => {
        styles.onload = null;
        styles.remove();
      };
    });
  });
}

/** A slot that this Harness does not have is never filled. @param {Context} ctx @param {Feed} feed */
function fillSlots(ctx, feed) {
  const slots = ctx.get("slots");
  /** @param {string} name @param {(props: any) => unknown} Part @param {number} order @param {string} [label] */
  const fill = (name, Part, order, label) =>
    slots.inject(name, () => slots.register({ name, id: ID, order, label }, fedBy(feed, Part)));
  ctx.effect(() => feed.open());
  fill("conversation.composer.dock", FigureDock, LAST);
  fill("conversation.input.dock", BannerDock, FIRST);

  // The section's name comes from the app too, and changes with the language.
  let title = "";
  let withdraw = () => {};
  const nameSection = () => {
    const latest = feed.view?.section?.title;
    if (typeof latest !== "string" || latest === title) return;
    title = latest;
    withdraw();
    withdraw = fill("settings.section", SettingsSection, LAST, title);
  };
  ctx.effect(() => feed.subscribe(nameSection));
}

/**
 * Gives a part the latest view. If the part cannot draw it, it is blank until the next one comes.
 * @param {Feed} feed @param {(props: any) => unknown} Part
 */
function fedBy(feed, Part) {
  class Guard extends React.Component {
    state = { hasFailed: false };

    static getDerivedStateFromError() {
      return { hasFailed: true };
    }

    /** @param {{view: unknown}} props @param {{view: unknown}} state */
    static getDerivedStateFromProps({ view }, state) {
      return view === state.view ? null : { view, hasFailed: false };
    }

    render() {
      return this.state.hasFailed || !this.props.view ? null : h(Part, this.props);
    }
  }
  return (/** @type {any} */ props) => {
    const view = React.useSyncExternalStore(feed.subscribe, () => feed.view);
    const { sessionId } = props;
    const route = props.useProjection?.("modelSelection")?.next?.provider ?? "";
    React.useEffect(() => (sessionId ? feed.watch(sessionId, route) : undefined), [sessionId, route]);
    return h(Guard, { key: sessionId, sessionId, view, feed });
  };
}
