// Every fault in the charts on a page: text over text or under a marker line, text cut off, and a plot squeezed thin.
() => {
  const corners = text => {
    const { x, y, width, height } = text.getBBox();
    const spare = 0.2 * parseFloat(getComputedStyle(text).fontSize); // a line's box is taller than its ink
    const [left, right, top, bottom] = [x + (/^\s/.test(text.textContent) ? spare : 0.5), x + width - 0.5, y + spare, y + height - spare];
    return [[left, top], [right, top], [right, bottom], [left, bottom]]
      .map(point => new DOMPoint(...point).matrixTransform(text.getScreenCTM()));
  };
  // Slanted labels have slanted boxes. Two boxes are apart if the direction of some edge separates them.
  const apart = (one, other) => [one, other].some(box => [0, 1].some(edge => {
    const along = point => point.x * (box[edge + 1].x - box[edge].x) + point.y * (box[edge + 1].y - box[edge].y);
    const [a, b] = [one.map(along), other.map(along)];
    return Math.max(...a) <= Math.min(...b) || Math.max(...b) <= Math.min(...a);
  }));
  const upright = ({ left, right, top, bottom }) =>
    [{ x: left - 1, y: top }, { x: right + 1, y: top }, { x: right + 1, y: bottom + 1 }, { x: left - 1, y: bottom + 1 }];

  return [...document.querySelectorAll(".js-plotly-plot")].filter(plot => plot.offsetParent).flatMap(plot => {
    const name = plot.closest("[class*=st-key-chart-]")?.className.match(/st-key-chart-(\S+)/)[1] ?? "chart";
    const frame = plot.querySelector(".main-svg").getBoundingClientRect(), faults = [];
    const texts = [...plot.querySelectorAll(".main-svg text")]
      .filter(text => text.textContent.trim() && text.getBBox().width && !text.closest(".hoverlayer"))
      .filter(text => text.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
      .filter(text => getComputedStyle(text).fillOpacity > 0)
      .map(text => ({ words: text.textContent, box: corners(text), onBar: text.matches(".bartext, .textpoint text") }));
    const lines = [...plot.querySelectorAll(".shapelayer path")].map(line => line.getBoundingClientRect())
      .filter(line => line.width < 4).map(upright);
    const holder = plot.closest("[data-testid=stElementContainer]") ?? plot;
    const [right, bottom] = [Math.min(frame.right, innerWidth), Math.min(frame.bottom, holder.getBoundingClientRect().bottom)];
    texts.forEach(({ words, box, onBar }, place) => {
      if (box.some(({ x, y }) => x < frame.left - 1 || x > right + 1 || y < frame.top - 1 || y > bottom + 1))
        faults.push(`“${words}” is cut off`);
      if (onBar && lines.some(line => !apart(box, line))) faults.push(`a line crosses “${words}”`);
      for (const other of texts.slice(0, place))
        if (!apart(box, other.box)) faults.push(`“${words}” overprints “${other.words}”`);
    });
    const { w, h } = plot._fullLayout._size;
    if (w < 0.35 * frame.width || h < 0.3 * frame.height) faults.push(`the plot is a sliver, ${w} by ${h}`);
    if (plot.querySelector(".legend .scrollbar")?.getAttribute("height") > 0) faults.push("the key is cut off");
    return faults.map(fault => `${name}: ${fault}`);
  });
}
