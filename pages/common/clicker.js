// Keys are caught on their way down, so that a slider or a list with the focus cannot take a clicker's press.
if (!window.ksClicker) {
  window.ksClicker = true;
  const always = { PageDown: "next", PageUp: "back", Escape: "leave" };
  const unlessTyping = { ArrowRight: "next", ArrowLeft: "back" };
  addEventListener("keydown", event => {
    const typing = event.target.closest?.("input, textarea, [role=slider], [role=tab]");
    const name = always[event.key] ?? (typing || event.altKey || event.metaKey ? null : unlessTyping[event.key]);
    const button = document.querySelector(`.st-key-story-${name} button`);
    if (!button) return;
    event.preventDefault();
    event.stopPropagation();
    document.activeElement.blur();
    button.click();
  }, true);
}
