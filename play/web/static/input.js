// Keyboard shortcuts, and the guard against slips of the hand.

const SLIP_MILLISECONDS = 400;
const SLIP_PIXELS = 30;
let lastKey = null;
let lastPress = { time: -Infinity };

/** Guard a handler that plays a move. The second half of a double click, tap or key press is ignored. */
export function deliberate(handler) {
  return (event) => {
    const press = { time: event.timeStamp, key: event.detail ? null : lastKey, x: event.clientX, y: event.clientY };
    const isNear = press.key !== null || Math.hypot(press.x - lastPress.x, press.y - lastPress.y) < SLIP_PIXELS;
    const isRepeat = press.time - lastPress.time < SLIP_MILLISECONDS && press.key === lastPress.key && isNear;
    if (event.detail > 1 || isRepeat) return;
    lastPress = press;
    return handler(event);
  };
}

/** Press the button whose `aria-keyshortcuts` is this key. Of keys that are held down, only the arrows repeat. */
export function pressShortcut(event) {
  if (event.target.matches("select, [type=text], [type=number]")) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  lastKey = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const target = document.querySelector(`main [aria-keyshortcuts="${CSS.escape(lastKey)}"]`);
  if (event.repeat && (lastKey === "Enter" || (target && lastKey.length === 1))) return event.preventDefault();
  if (target) {
    event.preventDefault();
    target.click();
  }
}
