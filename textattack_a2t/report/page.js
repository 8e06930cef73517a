// Users' text only ever becomes text nodes.
const root = document.getElementById("examples");
const { filters, chosen, originals, items } = JSON.parse(root.querySelector("script").textContent);
const [form, counter, list, more] = ["form", "[role=status]", "ol", "button"].map((tag) => root.querySelector(tag));
const PAGE = 20;
let matching = [];

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function field(name, control) {
  control.name = name;
  form.append(element("label", name, control));
  return control;
}

const menus = filters.map((name, place) => {
  const values = [...new Set(items.map(([its]) => its[place]))];
  const menu = element("select", new Option("all", ""), ...values.map((value) => new Option(value, value)));
  menu.value = values.includes(chosen[name]) ? chosen[name] : "";
  return field(name, menu);
});
const search = field("Text", element("input"));

function paragraph(name, text, edits, named) {
  const characters = Array.from(text); // Offsets count code points.
  const line = element("p", ...(named ? [element("b", `${name}: `)] : []));
  let position = 0;
  for (const [, start, end, word] of edits.filter(([column]) => column === name)) {
    const old = characters.slice(start, end).join("");
    line.append(characters.slice(position, start).join(""), element("del", old), element("ins", word));
    position = end;
  }
  line.append(characters.slice(position).join(""));
  return line;
}

function showMore() {
  for (const [values, caption, place, edits] of matching.slice(list.children.length, list.children.length + PAGE)) {
    const columns = originals[place];
    const texts = columns.map(([name, text]) => paragraph(name, text, edits, columns.length > 1));
    list.append(element("li", element("small", [...values, caption].join(" · ")), ...texts));
  }
  counter.textContent = `Showing ${list.children.length} of ${matching.length}`;
  more.hidden = list.children.length === matching.length;
}

function filter() {
  const wanted = search.value.toLowerCase();
  const holds = (text) => text.toLowerCase().includes(wanted);
  matching = items.filter(
    ([values, , place, edits]) =>
      menus.every((menu, i) => !menu.value || menu.value === values[i]) &&
      (originals[place].some(([, text]) => holds(text)) || edits.some((edit) => holds(edit[3]))),
  );
  list.replaceChildren();
  showMore();
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
filter();
