// What a chart does in the browser, in the dashboard and in reports: fit a narrow place, and save itself as SVG.
// Streamlit drops a script that holds anything like a tag, so elements are made by name.
if (!window.ksCharts) {
  window.ksCharts = true;
  const INK = "#1c2330", FONT = "Helvetica, Arial, sans-serif", PAD = 16;
  const copy = value => JSON.parse(JSON.stringify(value));

  // layout.meta holds a narrow and a wide form, as changes that undo each other. They are made in plots/narrow.py.
  const fit = plot => {
    const forms = plot.layout?.meta;
    if (!forms?.below || !plot.offsetWidth) return;
    const name = forms.below > plot.offsetWidth ? "narrow" : "wide", form = copy(forms[name]);
    if (name === (forms.showing ?? "wide") && (name === "wide" || plot.ksFitted)) return;
    forms.showing = name;
    plot.ksFitted = true;
    // Streamlit sizes a chart by its container.
    const place = plot.closest("[data-testid=stElementContainer]") ?? plot.parentElement;
    Object.assign(place.style, { height: `${form.layout.height}px`, flex: "none" });
    Plotly.update(plot, form.traces, form.layout);
  };
  // A chart that has frames and no controls of its own plays along with the one that has them.
  const lead = (plot, { name, animation }) => {
    if (!plot.layout.sliders?.length) return;
    for (const other of document.querySelectorAll(".js-plotly-plot"))
      if (!other.layout?.sliders?.length && other._transitionData?._frameHash[name]) Plotly.animate(other, [name], { ...animation, mode: "immediate", fromcurrent: false });
  };
  const fitAll = () => document.querySelectorAll(".js-plotly-plot").forEach(plot => {
    if (plot.ksWatched || !plot.on) return;
    plot.ksWatched = true;
    plot.on("plotly_afterplot", () => setTimeout(fit, 0, plot));
    plot.on("plotly_animatingframe", event => lead(plot, event));
    fit(plot);
  });
  new MutationObserver(fitAll).observe(document.documentElement, { childList: true, subtree: true });
  addEventListener("load", fitAll);

  // Plotly ends an interrupted animation by rejecting a promise with no reason, and nothing of its own catches that.
  addEventListener("unhandledrejection", event => {
    if (event.reason === undefined && document.querySelector(".js-plotly-plot .updatemenu-button")) event.preventDefault();
  });

  const wrapped = (text, font, width) => {
    const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font }), lines = [];
    for (const word of text.split(/\s+/).filter(Boolean)) {
      const joined = `${lines.at(-1)} ${word}`;
      if (lines.length && width >= ruler.measureText(joined).width) lines[lines.length - 1] = joined;
      else lines.push(word);
    }
    return lines;
  };

  // Dark on white and at a page's width, whatever the theme and the screen.
  const standalone = async plot => {
    const sheet = document.createElement("div"), grid = { gridcolor: "#e3e6ea", automargin: true, zeroline: false, ticklabelstandoff: 4 };
    const look = { font: { color: INK, family: FONT }, paper_bgcolor: "#fff", plot_bgcolor: "#fff", xaxis: grid, yaxis: grid };
    const layout = { ...copy(plot.layout), template: { layout: look }, updatemenus: [] };
    const width = Math.max(720, layout.meta?.below ?? 0), wide = layout.meta?.wide, height = wide?.layout.height ?? layout.height;
    await Plotly.newPlot(sheet, copy(plot.data), layout, { staticPlot: true });
    if (wide) await Plotly.update(sheet, wide.traces, wide.layout);
    const address = await Plotly.toImage(sheet, { format: "svg", width, height });
    Plotly.purge(sheet);
    const source = decodeURIComponent(address.slice(address.indexOf(",") + 1));
    return [new DOMParser().parseFromString(source, "image/svg+xml").documentElement, width, height];
  };

  const captioned = (picture, width, height, title, reading) => {
    const make = (name, attributes, textContent = "") => {
      const element = Object.assign(document.createElementNS(picture.namespaceURI, name), { textContent });
      Object.entries(attributes).forEach(pair => element.setAttribute(...pair));
      return element;
    };
    const lines = [];
    let y = PAD / 2;
    for (const [text, size, weight] of [[title, 16, "bold"], [reading, 13, "normal"]])
      for (const line of wrapped(text, `${weight} ${size}px ${FONT}`, 0.95 * width)) {
        y += 1.4 * size;
        lines.push(make("text", { x: PAD, y, fill: INK, "font-family": FONT, "font-size": size, "font-weight": weight }, line));
      }
    const whole = { width: width + 2 * PAD, height: Math.ceil(y + height + 1.5 * PAD) };
    const page = make("svg", { ...whole, viewBox: `0 0 ${whole.width} ${whole.height}`, role: "img" });
    const placed = make("g", { transform: `translate(${PAD} ${y + PAD / 2})` });
    placed.append(...picture.childNodes);
    page.append(make("title", {}, title), make("rect", { ...whole, fill: "#fff" }), ...lines, placed);
    return new XMLSerializer().serializeToString(page);
  };

  addEventListener("click", async event => {
    const button = event.target.closest?.(".ks-svg"), chart = button?.closest(".chart, [class*=st-key-chart-]");
    const plot = chart?.querySelector(".js-plotly-plot");
    if (!plot) return;
    const [title, reading] = ["h3", "p"].map(name => chart.querySelector(`.ks-caption ${name}`).textContent);
    const file = new Blob([captioned(...await standalone(plot), title, reading)], { type: "image/svg+xml" });
    const name = button.value || title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.slice(0, 8).join("-") || "chart";
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `${name}.svg` });
    link.click();
    setTimeout(URL.revokeObjectURL, 60_000, link.href);
  });
}
