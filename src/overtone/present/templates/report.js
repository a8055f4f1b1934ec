"use strict";

// Undoes the escaping that keeps names as text in a plot.
const plain = (text) => (text ?? "").replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

function cell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet would run such a name as a formula.
  const text = plain(value).replace(/^(?=\s*[=+\-@])/, "'");
  return `"${text.replaceAll('"', '""')}"`;
}

function csv({ data, layout }) {
  const traces = data.filter((trace) => trace.name !== undefined);
  const shades = (trace) => trace.z ?? (trace.marker.coloraxis && trace.marker.color);
  const limit = (trace, i, side, sign) => {
    const along = trace.error_x ? "x" : "y";
    const size = trace[`error_${along}`]?.[side][i];
    return size == null ? null : Number((trace[along][i] + sign * size).toPrecision(7));
  };
  const columns = [
    ["series", (trace) => trace.name],
    ["label", (trace, i) => (Array.isArray(trace.hovertext) ? trace.hovertext[i] : trace.hovertext)],
    [layout.xaxis.title.text, (trace, i) => trace.x[i]],
    [layout.yaxis.title.text, (trace, i) => trace.y[i]],
  ];
  if (traces.some(shades)) {
    columns.push([layout.coloraxis.colorbar.title.text, (trace, i) => shades(trace)?.[i]]);
  }
  if (traces.some((trace) => trace.error_x ?? trace.error_y)) {
    columns.push(["lower", (trace, i) => limit(trace, i, "arrayminus", -1)]);
    columns.push(["upper", (trace, i) => limit(trace, i, "array", 1)]);
  }
  const rows = traces.flatMap((trace) => trace.x.map((_, i) => columns.map(([, get]) => get(trace, i))));
  const lines = [columns.map(([title]) => title), ...rows].map((row) => row.map(cell).join(","));
  return `\ufeff${lines.join("\r\n")}\r\n`; // the mark tells Excel that this is UTF-8
}

function draw(figure) {
  const plot = figure.querySelector(".plot");
  const read = () => JSON.parse(figure.querySelector("script").textContent);
  const filename = figure.querySelector("h3").textContent.replace(/[^\p{L}\p{N}]+/gu, "-");
  const [asSvg, asCsv] = figure.querySelectorAll("button");
  asSvg.onclick = () => Plotly.downloadImage(plot, { format: "svg", filename, width: null, height: null });
  asCsv.onclick = () => {
    const href = URL.createObjectURL(new Blob([csv(read())], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: `${filename}.csv` }).click();
  };
  const { data, layout } = read();
  const width = () => Math.min(layout.width, figure.clientWidth) || layout.width;
  addEventListener("resize", () => width() !== plot.layout.width && Plotly.relayout(plot, { width: width() }));
  return Plotly.newPlot(plot, data, { ...layout, width: width() }, { displayModeBar: false, showTips: false });
}

// A table that is wider than a small screen scrolls, by keyboard too.
function offerScrolling() {
  for (const box of document.querySelectorAll(".scrolls")) {
    if (box.scrollWidth > box.clientWidth + 1) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
}
addEventListener("resize", offerScrolling);
offerScrolling();

// In a frame, a link to a section would otherwise load the page that holds the frame.
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = (event) => {
    event.preventDefault();
    document.querySelector(link.hash).scrollIntoView();
  };
}

Promise.all([...document.querySelectorAll("figure")].map(draw)).then(() => {
  document.body.dataset.drawn = "yes";
});
