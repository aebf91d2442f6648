/** One setting. A switch or a choice is saved at once, and what is typed is saved with Enter or its button. */

import { Picker, Refusal, useDeeds } from "./controls.mjs";
import { h, native, React } from "./kit.mjs";

/** @import { Feed } from "./feed.mjs" */
/** @import { Field, Section } from "./views.mjs" */

/**
 * @typedef {object} Props
 * @property {Field} field
 * @property {Section} section
 * @property {ReturnType<typeof useDeeds>} deeds
 * @property {(value: unknown) => Promise<boolean>} save
 */

const MAX_LENGTH = 9000;
const CONTROLS = { amount: TextControl, text: TextControl, switch: SwitchControl, choice: ChoiceControl };

/** @param {{field: Field, section: Section, feed: Feed}} props */
export function FieldRow({ field, section, feed }) {
  const deeds = useDeeds(feed);
  const save = (/** @type {unknown} */ value) => deeds.send({ action: "set", target: field.key, value: String(value) });
  return h(
    "div",
    { className: "gauge-row", "data-kind": field.kind, "data-key": field.key },
    h("div", { className: "gauge-label" }, field.label, field.help && h("p", { className: "gauge-help" }, field.help)),
    h(CONTROLS[field.kind], { field, section, deeds, save }),
    h(Refusal, { text: deeds.refusal || field.warning }),
  );
}

/** @param {Props} props */
function SwitchControl({ field, deeds, save }) {
  return h(native.Switch, { label: field.label, checked: field.value, disabled: deeds.isBusy, onChange: save });
}

/** @param {Props} props */
function ChoiceControl({ field, save }) {
  const chosen = field.options.find(({ id }) => id === field.value)?.label;
  const arrow = native.IconChevronDownOutlineRegular;
  return h(Picker, {
    items: field.options,
    selectedId: field.value,
    align: "end",
    onPick: save,
    drawButton: (/** @type {object} */ opening) =>
      h("button", { ...opening, type: "button", className: "gauge-choice" }, chosen, arrow && h(arrow, null)),
  });
}

/** What is being typed stays as it is while new views come, and after a refusal. @param {Props} props */
function TextControl({ field, section, deeds, save }) {
  const [draft, setDraft] = React.useState(null);
  const [isSaved, setSaved] = React.useState(false);
  const isEdited = draft !== null && draft !== field.value;
  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    if (!isEdited || !(await save(draft))) return;
    setDraft((/** @type {string} */ latest) => (latest === draft ? null : latest));
    setSaved(true);
  }
  /** @param {{target: HTMLInputElement}} event */
  function edit({ target }) {
    setDraft(target.value);
    setSaved(false);
    deeds.clear();
  }
  const input = h("input", {
    value: draft ?? field.value,
    inputMode: field.kind === "amount" ? "decimal" : "text",
    maxLength: MAX_LENGTH,
    spellCheck: false,
    "aria-label": field.label,
    "aria-invalid": deeds.refusal !== "",
    onChange: edit,
  });
  return h(
    "form",
    { className: "gauge-entry", onSubmit: submit },
    isEdited
      ? h(native.Button, { type: "submit", size: "sm", variant: "primary", disabled: deeds.isBusy }, section.save)
      : isSaved && h("span", { className: "gauge-saved", role: "status" }, section.saved),
    h("label", { className: "gauge-input" }, field.unit, input),
  );
}
