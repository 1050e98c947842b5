// Keys are caught on their way down, so that a slider or a list with the focus cannot take a clicker's press.
if (!window.ksClicker) {
  const PATIENCE_MS = 3000, waiting = [];
  const buttonFor = name => document.querySelector(`.st-key-story-${name} button`);
  let shown, turning;
  // Streamlit merges clicks that come close together, so each press waits until the one before it has been taken.
  const turn = () => {
    clearTimeout(turning);
    turning = null;
    while (waiting.length && !turning) {
      const button = buttonFor(waiting.shift());
      if (!button || button.disabled) continue;
      button.click();
      turning = setTimeout(turn, PATIENCE_MS);
    }
  };
  window.ksClicker = { arrived: step => { if (step !== shown) setTimeout(turn); shown = step; } };
  const always = { PageDown: "next", PageUp: "back", Escape: "leave" };
  const unlessTyping = { ArrowRight: "next", ArrowLeft: "back" };
  addEventListener("keydown", event => {
    const typing = event.target.closest?.("input, textarea, [role=slider], [role=tab]");
    const name = always[event.key] ?? (typing || event.altKey || event.metaKey ? null : unlessTyping[event.key]);
    if (!buttonFor(name)) return;
    event.preventDefault();
    event.stopPropagation();
    document.activeElement.blur();
    if (name === "leave") return buttonFor(name).click();
    waiting.push(name);
    if (!turning) turn();
  }, true);
}
