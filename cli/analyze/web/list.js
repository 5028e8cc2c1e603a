// A scrolling list that makes only the rows in sight, so that its length costs nothing.
'use strict';

class List {
  static rowHeight = 18;

  /** `step` gets -1 or 1 for the arrow keys. */
  constructor(container, makeRow, step) {
    this.container = container;
    this.makeRow = makeRow;
    this.content = container.appendChild(element('div'));
    this.items = [];
    this.rows = new Map();
    container.addEventListener('scroll', () => this.draw());
    new ResizeObserver(() => this.draw()).observe(container);
    container.addEventListener('keydown', (event) => {
      const direction = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (!direction) return;
      event.preventDefault();
      step(direction);
    });
  }

  /** `letters` is the length of the longest row, with its gutters. */
  setItems(items, letters) {
    this.items = items;
    this.content.style.height = `${items.length * List.rowHeight}px`;
    this.content.style.width = `${letters}ch`;
    this.content.replaceChildren();
    this.rows.clear();
  }

  /** Rows that stay in sight are kept, and with them any text that is selected there. */
  draw() {
    const margin = 10;
    const top = Math.floor(this.container.scrollTop / List.rowHeight);
    const first = Math.max(0, top - margin);
    const end = Math.min(this.items.length, top + Math.ceil(this.container.clientHeight / List.rowHeight) + margin);
    for (const [index, row] of this.rows) {
      if (index >= first && index < end) continue;
      row.remove();
      this.rows.delete(index);
    }
    for (let index = end - 1; index >= first; --index) {
      if (!this.rows.has(index)) {
        this.rows.set(
          index,
          this.content.insertBefore(this.makeRow(this.items[index]), this.rows.get(index + 1) ?? null),
        );
      }
      const item = this.items[index];
      this.rows.get(index).classList.toggle('current', item === this.current);
      this.rows.get(index).classList.toggle('related', item.line != null && item.line === this.current?.line);
    }
    this.content.style.paddingTop = `${first * List.rowHeight}px`;
  }

  /** Marks the item, if any, and brings it into sight: by the least movement if `gently`, else to the middle. */
  setCurrent(item, gently) {
    this.current = item;
    const { scrollTop, clientHeight } = this.container;
    const top = this.items.indexOf(item) * List.rowHeight;
    const nearest = Math.min(top, Math.max(scrollTop, top + List.rowHeight - clientHeight));
    if (item && nearest !== scrollTop) this.container.scrollTop = gently ? nearest : top - clientHeight / 2;
    this.draw();
  }
}

const gutter = (text) => element('span', 'gutter', text);
const badge = (role, text = role) => coloured(role, element('span', 'badge', text));
