"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const GONE = "Overtone does not answer. Start it again, and try once more: this page keeps what you entered.";

// Files

const boxes = new Map(); // from a file input to its list, whose options hold any new `file`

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
  const [input, chosen, list, count] = all("input[name], .chosen, select, [role=status]", zone);
  const [removeSome, removeAll] = all("button", zone);
  const named = (files) => [...files].map((file) => [file, file.webkitRelativePath || file.name]);
  boxes.set(input, { list, kept: all("option", list).map((option) => option.value) });

  function show() {
    const { length } = list;
    list.size = Math.max(2, Math.min(length, 6)); // a list of one line would hide the name
    count.textContent = length > 1 ? `${length.toLocaleString("en")} files` : "";
    zone.classList.toggle("filled", length > 0);
    [chosen.hidden, removeSome.hidden] = [!length, length < 2];
    zone.dispatchEvent(new CustomEvent("files", { bubbles: true, detail: list[0]?.value }));
  }

  // New files join the others, and replace only those of the same name.
  function take(files) {
    const options = new Map(input.multiple ? all("option", list).map((one) => [one.value, one]) : []);
    for (const [file, path] of input.multiple ? files : files.slice(0, 1)) {
      options.set(path, Object.assign(new Option(path, path), { file }));
    }
    if (options.size) list.replaceChildren(...options.values());
    show();
  }

  function remove(options) {
    for (const option of [...options]) option.remove();
    show();
    (list.length ? list : input).focus();
  }

  for (const chooser of all("input", zone)) {
    chooser.onchange = () => {
      take(named(chooser.files).filter(([, path]) => !path.includes("/.")));
      chooser.value = ""; // so that a file can be chosen again once it is mended
    };
  }
  removeSome.onclick = () => (list.value ? remove(list.selectedOptions) : list.focus());
  removeAll.onclick = () => remove(list.options);
  list.onkeydown = ({ key }) => void (key === "Delete" && remove(list.selectedOptions));
  zone.empty = () => (list.replaceChildren(), show());
  zone.ondragover = (event) => (event.preventDefault(), event.stopPropagation(), zone.classList.add("over"));
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const { items, files } = event.dataTransfer;
    const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    take(entries.length ? (await Promise.all(entries.map(filesIn))).flat() : named(files));
  };
  show();
}

// Where a list and another field give one setting, the list shows which of them counts.
function either(list, forget) {
  const other = new Option("", "");
  list.addEventListener("change", () => other.selected || forget());
  return (text) => {
    other.text = text;
    if (text) (list.append(other), (other.selected = true));
    else other.remove();
  };
}

for (const model of all(".model")) {
  const show = either(model.querySelector("select"), model.querySelector(".drop").empty);
  model.addEventListener("files", ({ detail }) => show(detail && `The file ${detail}`));
}

for (const field of all("[data-instead]")) {
  const list = field.form.querySelector(`select[name=${field.name}]`);
  const show = either(list, () => ((field.value = ""), show("")));
  field.oninput = () => show(field.value.trim());
  field.oninput();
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
  label.focus(); // and not the button, which a second Enter would press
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
  const [files, without] = [[], body.getAll("without")];
  for (const input of all("input[type=file][name]", form).filter((input) => boxes.has(input))) {
    const { list, kept } = boxes.get(input);
    const listed = new Set(all("option", list).map((option) => option.value));
    for (const path of kept) if (!listed.has(path)) without.push(`${input.name}/${path}`);
    for (const { file, value } of list.options) if (file) files.push([input.name, file, value]);
  }
  body.set("without", without.join("\n"));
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

// Enter presses the button of the part that it is typed in.
for (const part of all("[data-only]:has([formaction])")) {
  part.onkeydown = (event) => {
    if (event.key !== "Enter" || !event.target.matches("input, select")) return;
    event.preventDefault();
    part.querySelector("[formaction]").click();
  };
}

for (const form of all("form:has(.progress)")) {
  const [message, progress] = all("[role=alert], .progress", form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (!progress.hidden) return;
    const [button, here] = [event.submitter, location.href];
    const action = button?.getAttribute("formaction") ?? form.action;
    [message.hidden, progress.hidden] = [true, false];
    progress.firstElementChild.textContent = "Sending…";
    progress.lastElementChild.disabled = true;
    try {
      const { number, next } = await ask(action, { method: "POST", body: await contents(form, button, action) });
      if (next) return location.assign(next);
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
    // A file that the message is about is then one press from being removed.
    for (const file of all(".drop option", form)) file.selected = message.textContent.startsWith(file.value);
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
