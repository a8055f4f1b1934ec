"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const GONE = "Overtone does not answer. Start it again, and try once more: this page keeps what you entered.";

// Files

const picked = new Map(); // from a file input to its [file, path] pairs

async function filesIn(entry) {
  if (entry.isFile) return [[await new Promise(entry.file.bind(entry)), entry.fullPath.slice(1)]];
  const reader = entry.createReader();
  const found = [];
  for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length; ) {
    for (const inner of some) if (!inner.name.startsWith(".")) found.push(...(await filesIn(inner)));
  }
  return found;
}

for (const zone of all(".drop")) {
  const [input, chosen, remove] = all("input, .chosen, button", zone);
  const invitation = [...chosen.childNodes];
  const named = (files) => [...files].map((file) => [file, file.name]);

  function take(files) {
    picked.set(input, input.multiple ? files : (files = files.slice(0, 1)));
    const names = files.slice(0, 3).map(([, path]) => path).join(", ");
    const more = files.length > 3 ? ` and ${files.length - 3} more` : "";
    chosen.replaceChildren(...(files.length ? [names + more] : invitation));
    zone.classList.toggle("filled", files.length > 0);
    remove.hidden = !files.length;
  }

  input.onchange = () => {
    take(named(input.files));
    input.value = ""; // so that a file can be chosen again once it is mended
  };
  remove.onclick = () => (take([]), input.focus());
  zone.ondragover = (event) => (event.preventDefault(), event.stopPropagation(), zone.classList.add("over"));
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const { items, files } = event.dataTransfer;
    const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    take(entries.length ? (await Promise.all(entries.map(filesIn))).flat() : named(files));
  };
}

// A file that misses its box would otherwise replace the page.
window.ondragover = (event) => (event.preventDefault(), (event.dataTransfer.dropEffect = "none"));

// Forms are sent from here, so that the page stays as it is if the work fails.

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => Promise.reject(new Error(GONE)));
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? `Overtone answered with error ${response.status}.`);
  return answer;
}

async function follow(number, box) {
  const [label, bar, cancel] = box.querySelector(".progress").children;
  cancel.disabled = false;
  cancel.focus();
  cancel.onclick = () => ((cancel.disabled = true), ask(`/runs/${number}/cancel`, { method: "POST" }));
  for (let pause = 50; ; pause = Math.min(2 * pause, 400)) {
    const status = await ask(`/runs/${number}/status`);
    if (status.state !== "running") return status;
    const [outer] = status.bars;
    const text = cancel.disabled ? "Stopping…" : `${outer?.label ?? "Working"}…`;
    if (label.textContent !== text) label.textContent = text;
    if (outer?.done) bar.value = outer.done / outer.total;
    else bar.removeAttribute("value");
    await new Promise((wake) => setTimeout(wake, pause));
  }
}

async function contents(form, button, action) {
  const others = all(`[data-only]:not([data-only="${action.split("/").pop()}"]) [name]`, form);
  for (const field of others) field.disabled = true;
  const body = new FormData(form, button);
  for (const field of others) field.disabled = false;
  const files = all("input[type=file]", form).flatMap((input) =>
    (picked.get(input) ?? []).map((pair) => [input.name, ...pair]),
  );
  const { mostBytes, tooLarge } = document.body.dataset;
  if (files.reduce((sum, [, file]) => sum + file.size, 0) > mostBytes) throw new Error(tooLarge);
  for (const [name, file, path] of files) {
    // A browser refuses to send a file that was saved again after it was chosen.
    const changed = () => Promise.reject(new Error(`${path} has changed or moved. Choose it again.`));
    await file.slice(0, 1).arrayBuffer().catch(changed);
    body.append(name, file, path);
  }
  return body;
}

for (const form of all("form")) {
  const [message, progress] = all(".message, .progress", form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (!progress.hidden) return;
    const [button, here] = [event.submitter, location.href];
    const action = button?.getAttribute("formaction") ?? form.action;
    [message.hidden, progress.hidden] = [true, false];
    progress.firstElementChild.textContent = "Sending…";
    progress.lastElementChild.disabled = true;
    try {
      const { number } = await ask(action, { method: "POST", body: await contents(form, button, action) });
      history.replaceState(null, "", `/runs/${number}`); // a reload then finds the work
      const status = await follow(number, form).finally(() => history.replaceState(null, "", here));
      if (status.state === "done") return location.assign(`/runs/${number}`);
      message.classList.toggle("calm", status.state === "cancelled");
      message.textContent = status.message;
    } catch (error) {
      message.classList.remove("calm");
      message.textContent = error.message;
    } finally {
      progress.hidden = true;
    }
    message.hidden = false;
    message.focus();
  };
}

for (const box of all("[data-follow]")) {
  const [message, progress] = all(".message, .progress", box);
  progress.hidden = false;
  follow(box.dataset.follow, box).then(
    () => location.reload(),
    (error) => ([message.textContent, message.hidden, progress.hidden] = [error.message, false, true]),
  );
}

// Results

window.onload = () => {
  for (const figure of all("[data-plot]")) {
    const { data, layout } = JSON.parse(figure.dataset.plot);
    for (const trace of data) trace.opacity = data.length > 10 ? 0.45 : 1;
    Plotly.newPlot(figure, data, { ...layout, width: null }, { displayModeBar: false, responsive: true });
  }
  for (const frame of all("iframe")) {
    const page = frame.contentDocument.documentElement;
    new ResizeObserver(() => (frame.style.height = `${page.offsetHeight + 4}px`)).observe(page);
  }
};
