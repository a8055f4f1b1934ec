"use strict";

// Picking samples and ranges in plots, and the report in its frame. It follows app.js.

const picker = document.querySelector(".picker");
const plots = []; // each with the Plotly of its own document
const plain = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
const names = new Set(all("#names option").map((option) => option.value));
const rows = () => all(".picks .pick").map((row) => all("input, select", row));

// Samples

function pick(name, ticked) {
  if (!rows().some(([tick]) => tick.value === name)) {
    const row = picker.querySelector("template").content.firstElementChild.cloneNode(true);
    const [tick, target, reason] = all("input, select", row);
    tick.value = row.querySelector("strong").textContent = name;
    [target.ariaLabel, reason.ariaLabel] = [`Leave ${name} out of`, `Reason for ${name}`];
    picker.querySelector(".picks").append(row);
  }
  const [tick, , reason] = rows().find(([tick]) => tick.value === name);
  tick.checked = ticked ?? !tick.checked;
  picker.closest("details").open = true;
  return reason;
}

// The name of each picked sample is written beside it, in every plot.
function markPicks() {
  const picked = new Set(rows().flatMap(([tick]) => (tick.checked ? [tick.value] : [])));
  for (const { plot, Plotly, own } of plots) {
    const marks = plot.data.flatMap(({ x, y, hovertext = [] }) => {
      const labels = Array.isArray(hovertext) ? [...hovertext.entries()] : [[x.length >> 1, hovertext]];
      return labels.filter(([, text]) => picked.has(plain(text))).map(([i, text]) => ({ x: x[i], y: y[i], text }));
    });
    const style = { font: { color: "#b3261e" }, arrowcolor: "#b3261e", bgcolor: "white", ay: -22 };
    if (marks.length || plot.layout.annotations?.length > own.length) {
      Plotly.relayout(plot, { annotations: [...own, ...marks.map((mark) => ({ ...mark, ...style }))] });
    }
  }
}

function offerPicks(plot, Plotly) {
  const samplesAt = (points) => {
    // The list of names may be cut short, but points that are labelled one by one are samples.
    const isSample = (name, { data }) => names.has(name) || Array.isArray(data.hovertext);
    const found = points.map((point) => [plain(point.hovertext ?? point.data.hovertext ?? ""), point]);
    return new Set(found.filter((pair) => isSample(...pair)).map(([name]) => name));
  };
  plots.push({ plot, Plotly, own: [...(plot.layout.annotations ?? [])] });
  plot.on("plotly_click", ({ points }) => {
    for (const name of samplesAt(points)) pick(name).focus({ preventScroll: true });
    markPicks();
  });
  plot.on("plotly_selected", (found) => {
    if (!found?.lassoPoints) return;
    for (const name of samplesAt(found.points)) pick(name, true);
    Plotly.update(plot, { selectedpoints: null }, { selections: [] }).then(markPicks);
  });
}

if (picker) {
  const [typed, add] = all("[list=names], :scope > .pick > button", picker);
  add.onclick = () => {
    const text = typed.value.trim();
    const name = names.has(text) ? text : [...names].find((one) => one.toLowerCase() === text.toLowerCase());
    if (text) pick(name ?? text, true).focus();
    typed.value = "";
    markPicks();
  };
  typed.onkeydown = (event) => void (event.key === "Enter" && (event.preventDefault(), add.click()));
  picker.onchange = markPicks;
  picker.oninput = ({ target }) => {
    const row = rows().find((fields) => fields.slice(1).includes(target));
    if (row) row[0].checked = true; // whoever gives a reason means it
  };
  typed.form.addEventListener("formdata", ({ formData }) => {
    for (const [tick, target, reason] of rows().filter(([tick]) => tick.checked)) {
      const sample = target.value ? `${target.value}:${tick.value}` : tick.value;
      formData.append("exclude", reason.value.trim() ? `${sample}: ${reason.value}` : sample);
    }
  });
}

// Ranges

function offerRanges(plot) {
  const fields = Object.fromEntries(all("[name=keep], [name=drop]").map((one) => [one.name, one]));
  const mode = () => document.querySelector("[name=dragging]:checked").value;
  const axis = plot.data[0].x;
  // Two more digits than tell the ends of the axis apart are as exact as a hand can be.
  const digits = Math.max(0, 2 - Math.floor(Math.log10(axis.at(-1) - axis[0] || 1)));
  function shade() {
    const shapes = Object.entries({ keep: "#009e73", drop: "#b3261e" }).flatMap(([name, fillcolor]) =>
      [...fields[name].value.matchAll(/(\d+(?:\.\d+)?) *(?:\.\.|-|–|to) *(\d+(?:\.\d+)?)/g)].map(([, x0, x1]) => ({
        ...{ type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, fillcolor, opacity: 0.2, line: { width: 0 } },
        label: { text: name, textposition: "top center" },
      })),
    );
    const dragmode = mode() === "zoom" ? "zoom" : "select";
    Plotly.update(plot, { selectedpoints: null }, { shapes, selections: [], dragmode, selectdirection: "h" });
  }
  plot.on("plotly_selected", (found) => {
    if (!found?.range) return;
    const ends = found.range.x.map((end) => Math.max(0, end)).sort((a, b) => a - b);
    const field = fields[mode()];
    field.value = [field.value.trim(), ends.map((end) => end.toFixed(digits)).join("..")].filter(Boolean).join("; ");
    shade();
  });
  for (const field of [...Object.values(fields), ...all("[name=dragging]")]) field.oninput = shade;
  shade();
}

// A frame is printed as one picture, which pages cut anywhere. A copy of its content breaks well.
function printWhole(frame) {
  const copy = Object.assign(document.createElement("div"), { className: "printed" });
  const root = copy.attachShadow({ mode: "open" });
  frame.after(copy);
  window.onbeforeprint = () => {
    const { styleSheets, body } = frame.contentDocument;
    const style = document.createElement("style");
    style.textContent = [...styleSheets]
      .flatMap((sheet) => [...sheet.cssRules].map((rule) => rule.cssText.replace(/(:root|\bbody) {/g, ":host {")))
      .join("\n");
    root.replaceChildren(style, ...all(":scope > :not(script)", body).map((part) => part.cloneNode(true)));
  };
  window.onafterprint = () => root.replaceChildren();
}

window.addEventListener("load", async () => {
  for (const plot of all("[data-plot]")) {
    const { data, layout } = JSON.parse(plot.dataset.plot);
    for (const trace of data) trace.opacity = data.length > 10 ? 0.45 : 1;
    const dragmode = picker && plot.id === "scores" ? "lasso" : "zoom";
    await Plotly.newPlot(plot, data, { ...layout, width: null, dragmode }, { displayModeBar: false, responsive: true });
    if (picker) offerPicks(plot, Plotly);
    if (picker && plot.id === "plot") offerRanges(plot);
  }
  for (const frame of all("iframe")) {
    const page = frame.contentDocument.documentElement;
    new ResizeObserver(() => (frame.style.height = `${page.offsetHeight + 4}px`)).observe(page);
    printWhole(frame);
    if (picker) for (const plot of all(".js-plotly-plot", page)) offerPicks(plot, frame.contentWindow.Plotly);
  }
  document.body.dataset.drawn = "yes";
});
