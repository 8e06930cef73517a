// The report's buttons, and its list of examples. Users' text only ever becomes text nodes.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A button that carries a text. It is kept as JSON, since an attribute would change line ends and lone surrogates.
function button(className, label, text) {
  const made = element("button", { type: "button", className }, label);
  made.dataset.text = JSON.stringify(text);
  return made;
}

// navigator.clipboard is closed to a notebook's frame and to a page that is served over plain HTTP.
function copy(pressed, text) {
  function write(event) {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  }
  document.addEventListener("copy", write);
  getSelection().selectAllChildren(pressed.previousElementSibling); // Some browsers copy only if text is selected.
  const copied = document.execCommand("copy");
  getSelection().removeAllRanges();
  document.removeEventListener("copy", write);
  pressed.textContent = copied ? "Copied" : "Blocked";
  setTimeout(() => (pressed.textContent = "Copy"), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("button.copy")) {
    copy(target, JSON.parse(target.dataset.text));
  } else if (target.matches("button.fold")) {
    const text = JSON.parse(target.dataset.text);
    target.replaceWith(target.matches(".filler") ? element("ins", {}, text) : text);
  }
});

// The list of examples. `_packed` in web.py describes its data.
function showExamples(root) {
  const PAGE = 10;
  const data = JSON.parse(root.querySelector("script").textContent);
  const steering = new RegExp(data.steering, "gu");
  const form = root.querySelector("form");
  const status = root.querySelector("[role=status]");
  const list = root.querySelector("ol");
  const more = root.querySelector(".more");
  let matching = [];

  // Return an example's columns, each with its name, its original text and its pieces as {role, text}.
  function columnsOf(item) {
    return data.originals[item.original].map(([name, original], column) => {
      const characters = Array.from(original); // Lengths count code points.
      let position = 0;
      const pieces = item.columns[column].map(([role, number]) => {
        if (data.addedRoles.includes(role)) return { role, text: data.strings[number] };
        position += number;
        return { role, text: characters.slice(position - number, position).join("") };
      });
      return { name, original, pieces };
    });
  }

  function editedText(pieces) {
    return pieces.map(({ role, text }) => (role === "old" ? "" : text)).join("");
  }

  function pieceNode({ role, text }) {
    const shown = text.replace(steering, "\ufffd"); // The legend names them.
    if (role === "same") return shown;
    if (role === "old") return element("del", {}, shown);
    if (role === "folded" || role === "filler") {
      return button(`fold ${role}`, `${Array.from(text).length} more characters`, shown);
    }
    return element("ins", { className: role }, shown);
  }

  function exampleNode(item) {
    const node = element("li", { className: "example" });
    const columns = columnsOf(item);
    for (const { name, pieces } of columns) {
      const text = element("div", {}, element("p", { dir: "auto" }, ...pieces.map(pieceNode)));
      if (columns.length > 1) text.prepend(element("small", {}, name));
      node.append(element("div", { className: "column" }, text, button("copy", "Copy", editedText(pieces))));
    }
    if (data.strings[item.legend]) node.append(element("small", { className: "legend" }, data.strings[item.legend]));
    node.append(element("small", { className: "caption" }, item.caption));
    return node;
  }

  // "row 22" finds that row and not row 227. Anything else is looked for in the caption, and in the text before and
  // after its edits.
  function isFound(item, wanted) {
    if (/^row \d+$/.test(wanted)) return `${item.caption.toLowerCase()} `.includes(`${wanted} `);
    const texts = columnsOf(item).flatMap(({ original, pieces }) => [original, editedText(pieces)]);
    return [item.caption, ...texts].some((text) => text.toLowerCase().includes(wanted));
  }

  function addMenu(name, place) {
    const values = [...new Set(data.items.map((item) => data.strings[item.values[place]]))];
    const options = values.map((value) => {
      const isDefault = value === data.chosen[name];
      return new Option(value, value, isDefault, isDefault);
    });
    const menu = element("select", { name }, new Option("all", ""), ...options);
    form.append(element("label", {}, name, menu));
    return menu;
  }

  const menus = data.filters.map(addMenu);
  const search = element("input", { name: "Search", type: "search", placeholder: "phrase, class or row 12" });
  const controls = [...menus, search];
  form.append(element("label", {}, "Search", search), element("button", { type: "reset" }, "Reset"));

  function showMore() {
    list.append(...matching.slice(list.children.length, list.children.length + PAGE).map(exampleNode));
    status.textContent = `Showing ${list.children.length} of ${matching.length}`;
    more.hidden = list.children.length === matching.length;
  }

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    const found = wanted ? data.items.filter((item) => isFound(item, wanted)) : data.items;
    matching = found.filter((item) =>
      menus.every((menu, place) => !menu.value || menu.value === data.strings[item.values[place]]),
    );
    list.replaceChildren();
    showMore();
    if (!matching.length && found.length) status.append(`. Set the menus to “all” to see ${found.length}.`);
  }

  // The browser is told not to restore the form, since it would do so without telling us. The history does instead.
  function filterAndRemember() {
    filter();
    history.replaceState(controls.map((control) => control.value), "");
  }

  function restore() {
    history.state?.forEach((value, place) => (controls[place].value = value));
    filter();
  }

  form.addEventListener("input", filterAndRemember);
  form.addEventListener("reset", () => setTimeout(filterAndRemember)); // The event comes before the form changes.
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", showMore);
  window.addEventListener("pageshow", () => setTimeout(restore));
  restore();
}

document.querySelectorAll("#example-list").forEach(showExamples);
