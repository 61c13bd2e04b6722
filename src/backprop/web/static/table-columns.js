// The table's first rows, under headings that say which columns are inputs and which is the target.

import { $, html } from "./dom.js";

export class Columns {
  columns = [];

  constructor(select) {
    this.select = select;
    select.onchange = () => this.markTarget();
  }

  show(columns) {
    const before = this.select.value || this.before;
    Object.assign(this, { columns, before });
    this.select.replaceChildren(...columns.map(({ name }) => html("option", { value: name }, name)));
    this.select.disabled = !columns.length;
    if (!columns.length) return $("preview").replaceChildren();
    this.select.value = (columns.find(({ name }) => name === before) ?? columns.at(-1)).name;
    this.ticks = columns.map(() => html("input", { type: "checkbox", checked: "" }));
    const heading = ({ name }, n) => html("th", {}, html("label", {}, this.ticks[n], name), html("small"));
    const row = (_, line) => html("tr", {}, ...columns.map(({ cells }) => html("td", {}, cells[line])));
    const rows = [html("tr", {}, ...columns.map(heading)), ...columns[0].cells.map(row)];
    $("preview").replaceChildren(html("table", {}, ...rows));
    this.markTarget();
  }

  markTarget() {
    const rows = [...$("preview").querySelectorAll("tr")];
    this.columns.forEach(({ kind }, n) => {
      const isTarget = n === this.select.selectedIndex;
      this.ticks[n].disabled = isTarget;
      rows[0].children[n].lastChild.textContent = isTarget ? `${kind}, to predict` : kind;
      for (const row of rows) row.children[n].classList.toggle("target", isTarget);
    });
  }

  ignored() {
    const isLeftOut = (_, n) => !this.ticks[n].checked && !this.ticks[n].disabled;
    return this.columns.filter(isLeftOut).map(({ name }) => name);
  }
}
