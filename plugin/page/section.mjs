/** Our section in the Harness's settings: the balance cards, and then the form. */

import { Buttons } from "./controls.mjs";
import { FieldRow } from "./fields.mjs";
import { h } from "./kit.mjs";

/** @import { Feed } from "./feed.mjs" */
/** @import { Card, View } from "./views.mjs" */

/** @param {{view: View, feed: Feed}} props */
export function SettingsSection({ view: { section }, feed }) {
  return h(
    "div",
    { className: "gauge-section" },
    h("h2", null, section.title),
    h("p", { className: "gauge-headline" }, section.headline),
    section.notes.map((note) => h("p", { key: note, className: "gauge-help" }, note)),
    section.problems.map((problem) => h("p", { key: problem, className: "gauge-problem" }, problem)),
    section.cards.map((card) => h(AccountCard, { key: card.id, card, feed })),
    section.groups.map(({ title, fields }, index) =>
      h(
        "section",
        { key: index },
        h("h3", null, title),
        fields.map((field) => h(FieldRow, { key: field.key, field, section, feed })),
      ),
    ),
  );
}

/** @param {{card: Card, feed: Feed}} props */
function AccountCard({ card, feed }) {
  return h(
    "section",
    { className: "gauge-card", "data-level": card.level, "aria-label": card.name },
    h(
      "div",
      { className: "gauge-card-head" },
      h("strong", null, card.name),
      h("span", { className: "gauge-help" }, h("span", { className: "gauge-dot" }), card.state),
    ),
    h("div", { className: "gauge-left" }, card.left),
    h("div", { className: "gauge-bar" }, h("div", { style: { width: `${card.fill * 100}%` } })),
    card.lines.map((line) => h("p", { key: line, className: "gauge-help" }, line)),
    h(Buttons, { buttons: card.buttons, feed }),
  );
}
