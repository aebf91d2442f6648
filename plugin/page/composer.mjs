/** The figure under the composer, and the banner above it. */

import { Buttons } from "./controls.mjs";
import { h } from "./kit.mjs";

/** @import { Feed } from "./feed.mjs" */
/** @import { View } from "./views.mjs" */

/** @param {{sessionId: string, view: View}} props */
export function FigureDock({ sessionId, view }) {
  const figure = view.figures[sessionId] ?? view.usual_figure;
  if (!figure) return null;
  return h(
    "span",
    { className: "gauge-figure", "data-level": figure.level, title: figure.hint },
    h("span", { className: "gauge-dot" }),
    h("span", { className: "gauge-figure-text" }, figure.text),
  );
}

/** @param {{sessionId: string, view: View, feed: Feed}} props */
export function BannerDock({ sessionId, view, feed }) {
  const banner = view.banners[sessionId];
  if (!banner) return null;
  return h(
    "section",
    { className: "gauge-banner", "data-tone": banner.tone, "aria-label": banner.title },
    h(
      "div",
      { className: "gauge-banner-head", role: "status" },
      h("strong", null, h("span", { className: "gauge-dot" }), banner.title),
      h("span", null, banner.until),
    ),
    banner.reason && h("div", { className: "gauge-reason" }, banner.reason),
    h(Buttons, { buttons: banner.buttons, feed }),
  );
}
