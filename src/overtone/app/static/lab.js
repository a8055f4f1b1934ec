"use strict";

for (const button of document.querySelectorAll("[data-print]")) button.onclick = () => print();

// A screen that has lost the app must not go on showing its last mark as if it were new.
addEventListener("htmx:afterRequest", (event) => (document.getElementById("gone").hidden = event.detail.successful));

addEventListener("load", () => {
  for (const box of document.querySelectorAll("[data-chart]")) {
    const { data, layout } = JSON.parse(box.dataset.chart);
    Plotly.newPlot(box, data, { ...layout, width: null, height: null }, { displayModeBar: false, responsive: true });
  }
});
