/** Buttons and menus that send the app's own deeds back to it. */

import { h, native, React } from "./kit.mjs";

/** @import { Feed } from "./feed.mjs" */
/** @import { Button, Deed } from "./views.mjs" */

/**
 * `send` resolves to whether the deed was done. Otherwise `refusal` says why not, until the next one or `clear`.
 * @param {Feed} feed
 * @returns {{isBusy: boolean, refusal: string, send: (deed: Deed) => Promise<boolean>, clear: () => void}}
 */
export function useDeeds(feed) {
  const [isBusy, setBusy] = React.useState(false);
  const [refusal, setRefusal] = React.useState("");
  /** @param {Deed} deed */
  async function send(deed) {
    setBusy(true);
    setRefusal("");
    const answer = await feed.send(deed);
    setBusy(false);
    setRefusal(answer);
    return answer === "";
  }
  return { isBusy, refusal, send, clear: () => setRefusal("") };
}

/** @param {{text: string}} props */
export function Refusal({ text }) {
  return text ? h("div", { className: "gauge-refusal", role: "alert" }, text) : null;
}

/** A row of buttons, and under it the reason if a click was refused. @param {{buttons: Button[], feed: Feed}} props */
export function Buttons({ buttons, feed }) {
  const { isBusy, refusal, send } = useDeeds(feed);
  /** @param {Button} button */
  const press = ({ url, deed }) => {
    if (url && /^https?:\/\//.test(url)) window.open(url, "_blank", "noopener,noreferrer");
    if (deed) void send(deed);
  };
  /** @param {Button} button */
  const draw = (button) => {
    const { label, choices } = button;
    const look = {
      size: "sm",
      variant: button.is_primary ? "primary" : "outline",
      title: button.hint,
      disabled: isBusy,
    };
    // After the first click of a double click, another button may have moved under the pointer.
    const onClick = (/** @type {{detail: number}} */ click) => click.detail < 2 && press(button);
    if (choices.length === 0) return h(native.Button, { ...look, key: label, onClick }, label);
    return h(Picker, {
      key: label,
      side: "top",
      items: choices.map((choice) => ({ id: choice.label, label: choice.label })),
      onPick: (/** @type {string} */ id) => choices.filter((choice) => choice.label === id).forEach(press),
      drawButton: (/** @type {object} */ opening) => h(native.Button, { ...look, ...opening }, label),
    });
  };
  return h(
    React.Fragment,
    null,
    h("div", { className: "gauge-buttons" }, buttons.map(draw)),
    h(Refusal, { text: refusal }),
  );
}

/**
 * A button that opens a menu. The other props go to the Harness's menu.
 * @param {{onPick: (id: string) => void, drawButton: (opening: object) => unknown}} props
 */
export function Picker({ onPick, drawButton, ...menu }) {
  const [open, setOpen] = React.useState(false);
  return h(native.Menu, {
    ...menu,
    open,
    portal: true,
    anchor: drawButton({ "aria-haspopup": "menu", "aria-expanded": open, onClick: () => setOpen(!open) }),
    onClose: () => setOpen(false),
    onSelect: (/** @type {string} */ id) => {
      setOpen(false);
      onPick(id);
    },
  });
}
