// Each start as one full lane, with its processes folded beneath it.
/* global ChartView, Events, chart, describeTime, element, withStart */

function foldingRow(start, heading, children, isOpen) {
  const row = { start, heading, children, isOpen, events: new Events(), height: 24 };
  row.toggle = () => (row.isOpen = !row.isOpen);
  return row;
}

function rowsOfStart(start) {
  const [overview, ...lanes] = start.lanes;
  const rowsOf = (lane, height) =>
    lane.rows.map((numbers, depth) => ({ start, lane, depth, height, events: new Events(numbers) }));
  const processes = new Map();
  for (const lane of lanes) {
    processes.set(lane.process, [...(processes.get(lane.process) || []), ...rowsOf(lane, 20)]);
  }
  const folds = [...processes].map(([name, rows]) => foldingRow(start, name, rows, false));
  for (const fold of folds) fold.isProcess = true;
  return [
    { start, title: `${overview.process}: ${overview.name}`, events: new Events(), height: 22 },
    ...rowsOf(overview, 40).map((row) => Object.assign(row, { depth: 1, isOverview: true })),
    ...(folds.length > 1 ? [foldingRow(start, `${folds.length} processes`, folds, false)] : folds),
  ];
}

const unfolded = (rows, isOpen) =>
  rows.flatMap((row) => (row.children && isOpen(row) ? [row, ...unfolded(row.children, isOpen)] : [row]));

// A wait that wakes up now and then is cut into many events that look alike, but it is one stretch.
// Only the time before the end of start-up counts.
function stretchesOf(row) {
  const { events, start } = row;
  const longestBreak = start.startup / 50;
  const [stretches, latest] = [[], new Map()];
  for (let index = 0; index < events.count && events.start(index) < start.startup; ++index) {
    if (events.category(index) === "program") continue;
    const look = `${events.name(index)}\n${events.detail(index)}`;
    let stretch = latest.get(look);
    if (stretch === undefined || events.start(index) - events.end(stretch.last) > longestBreak) {
      stretch = { row, index, time: 0, pieces: 0 };
      stretches.push(stretch);
      latest.set(look, stretch);
    }
    stretch.last = index;
    stretch.pieces += 1;
    stretch.time += Math.min(events.end(index), start.startup) - events.start(index);
  }
  return stretches;
}

class Timeline extends ChartView {
  constructor() {
    super("timeline");
    this.tree = chart.starts.flatMap(rowsOfStart);
    const lanes = unfolded(this.tree, () => true).filter(({ events }) => events.count > 0);
    const ends = lanes.map(({ events }) => events.end(events.count - 1));
    const startup = Math.max(1000, ...chart.starts.map((start) => start.startup));
    // An unfinished start gets room to show that something is missing.
    const margin = chart.starts.some((start) => start.isUnfinished) ? 1.12 : 1.02;
    this.home = startup * margin;
    this.whole = Math.max(startup, ...ends) * margin;
  }

  rows() { return unfolded(this.tree, (row) => row.isOpen); }
  top() { return 22; }

  // Only the lanes of an unfolded process need room for their names.
  gutter() { return this.hasLabels ? Math.min(150, this.canvas.clientWidth / 4) : 0; }

  describe({ row, index, pieces, time = row.events.length(index) }) {
    if (row.toggle) return [row.heading, `: click or press Enter to ${row.isOpen ? "fold" : "unfold"}.`];
    const { events } = row;
    const start = describeTime(events.start(index));
    const when = pieces > 1 ? `in ${pieces} pieces from ${start} on` : `at ${start}`;
    const category = chart.labels[events.category(index)];
    const facts = `: ${describeTime(time)} ${when}; ${category}, ${row.lane.name}. ${events.detail(index)}`;
    return [withStart(row.start, events.name(index)), facts];
  }

  longestFirst() {
    return this.tree.filter((row) => row.isOverview).flatMap(stretchesOf).sort((a, b) => b.time - a.time);
  }

  draw() {
    this.hasLabels = this.rows().some((row) => row.isProcess && row.isOpen);
    super.draw();
    const precision = this.span / 100;
    element("timeline-view").value =
      `${describeTime(this.from, precision)} to ${describeTime(this.from + this.span, precision)}`;
  }

  drawBackground(height) {
    const rough = (this.span / this.plotWidth()) * 110;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    for (let tick = Math.ceil(this.from / step); tick * step < this.from + this.span; ++tick) {
      const x = this.xOf(tick * step);
      this.fill(this.colour("--rule"), x, 0, 1, height);
      this.write(this.colour("--quiet"), describeTime(tick * step, step), x + 4, this.top() / 2);
    }
  }

  // The ending stands beside its line, on the side with more room, and the title keeps clear of it.
  drawTitle({ start, title, top, height }) {
    const width = this.canvas.clientWidth;
    const endX = this.xOf(start.startup);
    let [titleX, titleEnd] = [0, width];
    this.fill(this.colour("--panel"), 0, top, width, height);
    if (endX > 0 && endX <= width) {
      const endingWidth = this.pen.measureText(start.ending).width + 8;
      const endingX = endX < width / 2 ? endX : endX - endingWidth;
      const ink = this.colour(start.isUnfinished ? "--warning" : "--ink");
      this.write(ink, start.ending, endingX + 4, top + height / 2);
      const fitsBefore = this.pen.measureText(title).width + 12 < endingX;
      if (fitsBefore || endX >= width / 2) titleEnd = endingX;
      else titleX = endingX + endingWidth + 24;
    }
    const shown = this.shortened(title, titleEnd - titleX - 12);
    this.write(this.colour("--ink"), shown, titleX + 4, top + height / 2);
  }

  // A folded process still shows when it was busy.
  drawHeading(row) {
    const { top, height } = row;
    const indent = row.isProcess && !this.tree.includes(row) ? 18 : 4;
    const text = `${row.isOpen ? "\u25be" : "\u25b8"} ${row.heading}`;
    this.fill(this.colour("--panel"), 0, top, this.canvas.clientWidth, height - 1);
    const room = this.canvas.clientWidth - indent;
    this.write(this.colour("--ink"), this.shortened(text, room), indent, top + 10);
    if (row.isOpen || !row.isProcess) return;
    for (const child of row.children) {
      if (child.depth === 0) this.drawEvents(child.events, top + height - 7, 7);
    }
  }

  // A start that did not finish has a torn edge, and what follows it is dimmed.
  drawEnd({ start, top, height, lane }) {
    const x = this.xOf(start.startup);
    if (x < this.gutter()) return;
    if (!start.isUnfinished || !lane) {
      this.fill(this.colour(start.isUnfinished ? "--warning" : "--ink"), x, top, 1, height);
      return;
    }
    const { pen } = this;
    pen.beginPath();
    for (let y = 0; y <= height; y += 5) pen.lineTo(x + (y % 10 === 0 ? 0 : -6), top + y);
    pen.strokeStyle = this.colour("--warning");
    pen.lineWidth = 3;
    pen.stroke();
    pen.lineTo(this.canvas.clientWidth, top + height);
    pen.lineTo(this.canvas.clientWidth, top);
    pen.fillStyle = `${this.colour("--paper").trim()}d0`;
    pen.fill();
    if (height > 20) this.write(this.colour("--warning"), "? ? ?", x + 8, top + height / 2);
  }

  drawRow(row) {
    if (row.title) this.drawTitle(row);
    else if (row.toggle) this.drawHeading(row);
    else this.drawEvents(row.events, row.top, row.height);
    if (row.depth === 0) {
      this.write(this.colour("--quiet"), this.shortened(row.lane.name, this.gutter() - 16), 12, row.top + 10);
    }
    this.drawEnd(row);
  }
}

const timeline = new Timeline();
timeline.showHome();
timeline.select(null);
element("timeline-zoom-in").addEventListener("click", () => timeline.zoom(0.5));
element("timeline-zoom-out").addEventListener("click", () => timeline.zoom(2));
element("timeline-longest").addEventListener("click", () => timeline.showLongest());
element("timeline-all").addEventListener("click", () => timeline.show(0, timeline.whole));
const lanesLeftOut = chart.starts.reduce((sum, start) => sum + start.leftOut, 0);
if (lanesLeftOut > 0) {
  element("left-out").textContent = `The ${lanesLeftOut} least busy lanes are left out; --perfetto has all.`;
}
