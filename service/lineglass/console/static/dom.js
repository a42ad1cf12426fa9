// Build elements. Text only ever becomes a text node, so a name can never become markup.

const SVG = "http://www.w3.org/2000/svg";
const TOAST_MS = 6000;
let toastTimer;

const present = (value) => value != null && value !== false && value !== "";

/** `spec` is a tag with classes, such as "p.note". Attributes that start with "on" are listeners. */
function build(create, spec, items) {
  const [tag, ...classes] = spec.split(".");
  const node = create(tag || "div");
  if (classes.length) node.classList.add(...classes);
  const attributes = items[0]?.constructor === Object ? items.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, items);
}

export const el = (spec, ...items) => build((tag) => document.createElement(tag), spec, items);
export const svg = (spec, ...items) => build((tag) => document.createElementNS(SVG, tag), spec, items);

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(present));
  return node;
}

/** A function that fills `node` only when its key has changed, so that polling disturbs no finger or selection. */
export function refiller(node) {
  let shown;
  return (key, children) => {
    if (shown !== (shown = JSON.stringify(key))) fill(node, children());
  };
}

export function toast(text, bad = false) {
  const node = fill(document.getElementById("toast"), bad && "✕ ", text);
  node.className = bad ? "bad" : "";
  node.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.hidden = true), TOAST_MS);
}

/** A listener that runs once at a time, and shows why it failed. */
export function action(work) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    busy = true;
    try {
      await work(event);
    } catch (error) {
      toast(error.message, true);
    }
    busy = false;
  };
}

export const button = (label, work, attributes = {}) =>
  el("button", { type: "button", onclick: action(work), ...attributes }, label);

export const field = (label, control, spec = "label") => el(spec, el("span", label), control);

/** `options` are [value, label] pairs. */
export function choice(attributes, options, chosen) {
  const nodes = options.map(([value, label]) => el("option", { value, selected: `${value}` === `${chosen}` }, label));
  return el("select", attributes, nodes);
}

export function facts(pairs, spec = "dl.facts") {
  const given = Object.entries(pairs).filter(([, value]) => present(value));
  return el(
    spec,
    given.map(([label, value]) => el("", el("dt", label), el("dd", value))),
  );
}

export function table(headings, rows) {
  const head = el(
    "thead",
    el(
      "tr",
      headings.map((heading) => el("th", heading)),
    ),
  );
  const cell = (value) => (value?.tagName === "TD" ? value : el("td", value));
  return el(
    ".scroll",
    el(
      "table",
      head,
      el(
        "tbody",
        rows.map((cells) => el("tr", cells.map(cell))),
      ),
    ),
  );
}

/** An input that keeps its text until the tab is closed, so that tomorrow's operator does not inherit it. */
export function remembered(key, attributes) {
  const oninput = (event) => sessionStorage.setItem(key, event.target.value);
  return el("input", { value: sessionStorage.getItem(key), oninput, ...attributes });
}

export const operatorInput = () => remembered("operator", { name: "who", required: true, maxlength: 200 });
