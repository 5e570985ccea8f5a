// Rows of events on a canvas, which can be zoomed, moved and selected. The timeline and the flame
// graph are both one. The data is from render/chart_data.cpp, and times are in nanoseconds.
/* exported ChartView, Events, chart, describeTime, element, nameOfStart, withStart */

const element = (id) => document.getElementById(id);
const chart = JSON.parse(element("chart").textContent);

function describeTime(time, precision = time / 100) {
  const [unit, size] = time >= 1e9 ? ["s", 1e9] : time >= 1e6 ? ["ms", 1e6] : ["\u00b5s", 1e3];
  const digits = precision > 0 ? Math.ceil(Math.log10(size / precision)) : 0;
  return time === 0 ? "0" : `${(time / size).toFixed(Math.min(9, Math.max(0, digits)))} ${unit}`;
}

// Events that do not overlap, in order of time. Each is five numbers.
class Events {
  constructor(numbers = []) {
    this.numbers = numbers;
    this.count = numbers.length / 5;
  }

  start(index) { return this.numbers[index * 5]; }
  length(index) { return this.numbers[index * 5 + 1]; }
  end(index) { return this.start(index) + this.length(index); }
  category(index) { return chart.texts[this.numbers[index * 5 + 2]]; }
  name(index) { return chart.texts[this.numbers[index * 5 + 3]]; }
  detail(index) { return chart.texts[this.numbers[index * 5 + 4]]; }

  // The first that has not ended before `time`.
  firstFrom(time) {
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.end(middle) < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  nearest(time) {
    const index = Math.min(this.firstFrom(time), this.count - 1);
    return index > 0 && time - this.end(index - 1) < this.start(index) - time ? index - 1 : index;
  }
}

const looks = new Map();

// Adds the category to the legend, and takes its colour and stripes from there.
function lookOf(category) {
  if (looks.has(category)) return looks.get(category);
  const swatch = document.createElement("span");
  swatch.className = `fill ${category}`;
  element("legend").appendChild(document.createElement("li")).append(swatch, chart.labels[category]);
  const property = (name) => getComputedStyle(swatch).getPropertyValue(name);
  const tile = document.createElement("canvas");
  [tile.width, tile.height] = [4, Number(property("--gap"))];
  const pen = tile.getContext("2d");
  pen.fillStyle = property("--colour");
  pen.fillRect(0, 0, tile.width, tile.height);
  pen.fillStyle = "#0005";
  pen.fillRect(0, tile.height - 1, tile.width, 1);
  const stripes = pen.createPattern(tile, "repeat");
  stripes.setTransform(new DOMMatrix().rotate(Number(property("--angle"))));
  looks.set(category, { colour: property("--colour"), stripes, ink: "#000000" });
  return looks.get(category);
}

// What to call a start where a page has several.
const nameOfStart = (start) => (chart.starts.length > 1 ? start.lanes[0].process : "");
const withStart = (start, name) => (chart.starts.length > 1 ? `${nameOfStart(start)}: ${name}` : name);

// A subclass gives rows(), describe(), drawRow(), longestFirst(), `home` and `whole`. A row has
// `events` and a `height`. One with toggle() is a heading that folds others. A selection is the
// event at `index` in a `row`, or those from there to `last`.
class ChartView {
  constructor(id) {
    this.canvas = element(id);
    this.pen = this.canvas.getContext("2d");
    this.caption = element(`${id}-selection`);
    this.selected = null;
    this.isHeld = false;
    this.listenToKeys();
    this.listenToPointer();
    element(`${id}-reset`).addEventListener("click", () => this.showHome());
    const draw = () => this.draw();
    window.addEventListener("resize", draw);
    window.addEventListener("themechange", draw);
    window.matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  }

  gutter() { return 0; }
  top() { return 0; }
  drawBackground() {}
  isFaded() { return false; }
  plotWidth() { return this.canvas.clientWidth - this.gutter(); }
  xOf(time) { return this.gutter() + ((time - this.from) / this.span) * this.plotWidth(); }
  timeAt(x) { return this.from + ((x - this.gutter()) / this.plotWidth()) * this.span; }
  colour(name) { return this.style.getPropertyValue(name); }

  fill(style, ...rectangle) {
    this.pen.fillStyle = style;
    this.pen.fillRect(...rectangle);
  }

  write(style, text, x, y) {
    this.pen.fillStyle = style;
    this.pen.fillText(text, x, y);
  }

  shortened(text, width) {
    const fitting = Math.floor((text.length * width) / Math.max(1, this.pen.measureText(text).width));
    if (fitting >= text.length) return text;
    return fitting < 5 ? "" : `${text.slice(0, fitting - 2)}\u2026`;
  }

  boxOf(events, index, last = index) {
    const left = Math.max(this.gutter(), this.xOf(events.start(index)));
    const right = Math.min(this.canvas.clientWidth, this.xOf(events.end(last)));
    return { left, width: Math.max(1, right - left) };
  }

  drawEvent(events, index, top, height) {
    const { left, width } = this.boxOf(events, index);
    const look = this.isFaded(events, index) ? this.fadedLook : lookOf(events.category(index));
    if (width < 4) this.fill(look.colour, left, top + 1, width + 1, height - 2);
    else this.fill(look.stripes, left, top + 1, width - 1, height - 2);
    const name = width < 30 || height < 14 ? "" : this.shortened(events.name(index), width - 12);
    if (name !== "") {
      this.fill(look.colour, left + 2, top + height / 2 - 7, this.pen.measureText(name).width + 5, 14);
      this.write(look.ink, name, left + 4, top + height / 2);
    }
  }

  // Of the events that end within one pixel only the first is drawn, so their number does not matter.
  drawEvents(events, top, height) {
    const pixel = this.span / this.plotWidth();
    let index = events.firstFrom(this.from);
    while (index < events.count && events.start(index) <= this.from + this.span) {
      this.drawEvent(events, index, top, height);
      index = Math.max(index + 1, events.firstFrom(events.end(index) + pixel));
    }
  }

  isInView({ row, index, last = index }) {
    return row.events.end(last) > this.from && row.events.start(index) < this.from + this.span;
  }

  outlineSelection() {
    const { row, index, last } = this.selected;
    if (!row.toggle && !this.isInView(this.selected)) return;
    const wholeRow = { left: 2, width: this.canvas.clientWidth - 4 };
    const { left, width } = row.toggle ? wholeRow : this.boxOf(row.events, index, last);
    this.pen.strokeStyle = this.colour(this.isHeld ? "--focus" : "--ink");
    this.pen.lineWidth = this.isHeld ? 3 : 2;
    this.pen.strokeRect(left - 1, row.top, width + 2, row.height);
  }

  draw() {
    const { canvas, pen } = this;
    this.style = getComputedStyle(canvas);
    const grey = this.colour("--rule");
    this.fadedLook = { colour: grey, stripes: grey, ink: this.colour("--ink") };
    let height = this.top();
    for (const row of this.rows()) [row.top, height] = [height, height + row.height];
    const scale = Math.min(window.devicePixelRatio, 16000 / height);
    canvas.style.height = `${height}px`;
    [canvas.width, canvas.height] = [canvas.clientWidth * scale, height * scale];
    pen.scale(scale, scale);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    this.drawBackground(height);
    for (const row of this.rows()) this.drawRow(row);
    if (this.selected !== null) this.outlineSelection();
  }

  show(from, span) {
    this.span = Math.min(this.whole, Math.max(1000, span));
    this.from = Math.max(0, Math.min(from + (span - this.span) / 2, this.whole - this.span));
    this.draw();
  }

  showHome() { this.show(0, this.home); }
  move(share) { this.show(this.from + this.span * share, this.span); }
  selectedEvent() { return this.selected === null || this.selected.row.toggle ? null : this.selected; }

  // The middle of what is in view of the selected event, or else of the view.
  focusTime() {
    const selected = this.selectedEvent();
    if (selected === null) return this.from + this.span / 2;
    const { row, index, last = index } = selected;
    const [start, end] = [row.events.start(index), row.events.end(last)];
    if (!this.isInView(selected)) return (start + end) / 2;
    return (Math.max(start, this.from) + Math.min(end, this.from + this.span)) / 2;
  }

  zoom(factor) { this.show(this.focusTime() - (this.span * factor) / 2, this.span * factor); }

  // The time under the pointer stays there, unless that would push a held event out of view.
  zoomAt(time, factor) {
    const span = this.span * factor;
    let from = time - (time - this.from) * factor;
    const held = this.isHeld && this.selectedEvent();
    if (held && this.isInView(held)) {
      const { row, index, last = index } = held;
      from = Math.min(from, row.events.end(last) - span / 20);
      from = Math.max(from, row.events.start(index) + span / 20 - span);
    }
    this.show(from, span);
  }

  openSelection() {
    if (this.selected === null) return;
    const { row, index, last = index } = this.selected;
    if (row.toggle) {
      row.toggle();
      this.select(this.selected, true);
    } else {
      const length = row.events.end(last) - row.events.start(index);
      this.show(row.events.start(index) - length / 10, length * 1.2);
    }
  }

  select(selected, isHeld) {
    [this.selected, this.isHeld] = [selected, isHeld && selected !== null];
    if (selected === null) {
      this.caption.textContent = "Point at an event, or use the arrow keys.";
    } else {
      const [name, facts] = this.describe(selected);
      const bold = document.createElement("b");
      bold.textContent = name;
      this.caption.replaceChildren(bold, facts);
    }
    this.draw();
  }

  // For the keyboard, which may select what is out of sight.
  reveal(selected) {
    this.select(selected, true);
    if (!selected.row.toggle && !this.isInView(selected)) this.zoom(1);
    const frame = this.canvas.parentElement;
    const { top, height } = selected.row;
    const lowest = top + height - frame.clientHeight;
    frame.scrollTop = Math.max(Math.min(frame.scrollTop, top - 2 * height), lowest);
  }

  selectBeside(rowStep, eventStep) {
    const rows = this.rows().filter((row) => row.toggle || row.events.count > 0);
    if (this.selected === null) {
      this.reveal({ row: rows[0], index: 0 });
    } else if (rowStep !== 0) {
      // The time is kept across a heading, which has none.
      this.column = this.selectedEvent() === null ? this.column : this.focusTime();
      const row = rows[rows.indexOf(this.selected.row) + rowStep];
      if (row) this.reveal({ row, index: row.toggle ? 0 : row.events.nearest(this.column || 0) });
    } else if (this.selectedEvent() !== null) {
      const { row, index } = this.selected;
      this.reveal({ row, index: Math.max(0, Math.min(row.events.count - 1, index + eventStep)) });
    }
  }

  // Each call goes on to the next shorter one, and after the last, back to the first.
  showLongest() {
    const ranked = this.longestFirst();
    if (ranked.length === 0) return;
    const isSelected = ({ row, index }) => row === this.selected.row && index === this.selected.index;
    const goesOn = this.selected !== null && this.selected === this.longest;
    const at = goesOn ? ranked.findIndex(isSelected) : -1;
    this.longest = ranked[(at + 1) % ranked.length];
    this.reveal(this.longest);
    this.openSelection();
  }

  findUnder({ offsetX, offsetY }) {
    const row = this.rows().find((each) => offsetY >= each.top && offsetY < each.top + each.height);
    if (row && row.toggle) return { row, index: 0 };
    if (!row || row.events.count === 0) return null;
    const found = { row, index: row.events.nearest(this.timeAt(offsetX)) };
    const { left, width } = this.boxOf(row.events, found.index);
    return this.isInView(found) && offsetX > left - 4 && offsetX < left + width + 4 ? found : null;
  }

  listenToKeys() {
    const keys = new Map([
      ["ArrowLeft", () => this.selectBeside(0, -1)],
      ["ArrowRight", () => this.selectBeside(0, 1)],
      ["ArrowUp", () => this.selectBeside(-1, 0)],
      ["ArrowDown", () => this.selectBeside(1, 0)],
      ["Enter", () => this.openSelection()],
      [" ", () => this.openSelection()],
      ["Escape", () => this.select(null)],
      ["+", () => this.zoom(0.5)],
      ["=", () => this.zoom(0.5)],
      ["-", () => this.zoom(2)],
      ["a", () => this.move(-0.25)],
      ["d", () => this.move(0.25)],
      ["l", () => this.showLongest()],
      ["0", () => this.showHome()],
    ]);
    this.canvas.addEventListener("keydown", (event) => {
      const action = keys.get(event.key.length === 1 ? event.key.toLowerCase() : event.key);
      if (action === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
  }

  listenToPointer() {
    const listen = (type, handle) => this.canvas.addEventListener(type, handle);
    let press = null;
    listen("pointerdown", (event) => {
      press = { x: event.offsetX, time: this.timeAt(event.offsetX), isDrag: false };
      this.canvas.setPointerCapture(event.pointerId);
    });
    listen("pointermove", (event) => {
      if (press !== null) {
        press.isDrag = press.isDrag || Math.abs(event.offsetX - press.x) > 3;
        if (press.isDrag) this.show(this.from + press.time - this.timeAt(event.offsetX), this.span);
      } else if (!this.isHeld) {
        const found = this.findUnder(event);
        if (found !== null) this.select(found, false);
      }
    });
    listen("pointerup", (event) => {
      if (press === null || press.isDrag) return;
      const found = this.findUnder(event);
      if (found !== null && found.row.toggle) found.row.toggle();
      this.select(found, found !== null && !found.row.toggle);
    });
    listen("lostpointercapture", () => (press = null));
    listen("dblclick", () => this.selectedEvent() && this.openSelection());
    listen("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      // The wheel may count in pixels, lines or pages. 300 pixels halve or double the view.
      const pixels = event.deltaY * [1, 33, 800][event.deltaMode];
      this.zoomAt(this.timeAt(event.offsetX), 2 ** (pixels / 300));
    });
  }
}
