// The sampled stacks of a start, with a search.
/* global ChartView, Events, chart, describeTime, element, nameOfStart, withStart */

class FlameGraph extends ChartView {
  constructor() {
    super("flame");
    this.wanted = "";
  }

  showStart(start) {
    this.start = start;
    this.levels = start.flame.map((numbers) => ({ events: new Events(numbers), height: 18 }));
    this.whole = this.home = this.levels[0].events.length(0);
    this.selected = null;
    this.showHome();
    this.select(null);
    this.search(this.wanted);
  }

  rows() { return this.levels; }
  drawRow(row) { this.drawEvents(row.events, row.top, row.height); }

  shareOf(time) {
    const percent = Math.round((100 * time) / this.whole);
    return `${describeTime(time)}, ${percent}% of ${nameOfStart(this.start) || "the start"}`;
  }

  describe({ row: { events }, index }) {
    const category = chart.labels[events.category(index)];
    const share = this.shareOf(events.length(index));
    const name = withStart(this.start, events.name(index));
    return [name, `: ${share}; mostly ${category}. ${events.detail(index)}`];
  }

  isFaded(events, index) {
    if (this.wanted === "") return false;
    return !`${events.name(index)} ${events.detail(index)}`.toLowerCase().includes(this.wanted);
  }

  // Without a search, the ends of the stacks say most. Their names are in brackets.
  longestFirst() {
    const isWanted = (events, index) =>
      (this.wanted === "" ? events.name(index).startsWith("[") : !this.isFaded(events, index));
    const boxes = this.levels.flatMap((row) =>
      Array.from({ length: row.events.count }, (_, index) => ({ row, index })));
    const lengthOf = ({ row, index }) => row.events.length(index);
    const wanted = boxes.filter(({ row, index }) => isWanted(row.events, index));
    return wanted.sort((a, b) => lengthOf(b) - lengthOf(a));
  }

  search(text) {
    this.wanted = text.trim().toLowerCase();
    const matches = [];
    for (const { events } of this.levels) {
      for (let index = 0; index < events.count; ++index) {
        if (!this.isFaded(events, index)) matches.push([events.start(index), events.end(index)]);
      }
    }
    // A match that another one has called is counted once.
    let [time, reached] = [0, 0];
    for (const [start, end] of matches.sort((a, b) => a[0] - b[0])) {
      time += Math.max(0, end - Math.max(start, reached));
      reached = Math.max(reached, end);
    }
    const found = time === 0 ? "Nothing matches." : `${this.shareOf(time)}. Enter goes to each match.`;
    element("flame-matches").value = this.wanted === "" ? "" : found;
    this.longest = null;
    this.draw();
  }
}

const sampledStarts = chart.starts.filter((start) => start.flame.length > 0);
element("flame-missing").textContent = chart.starts
  .filter((start) => start.flame.length === 0)
  .map((start) => `${nameOfStart(start) || "This start"} has no flame graph, because ${start.whyNoFlame}.`)
  .join(" ");
const flame = sampledStarts.length === 0 ? null : new FlameGraph();
if (flame !== null) {
  element("flame-graph").hidden = false;
  const [search, choice] = [element("flame-search"), element("flame-start")];
  choice.append(...sampledStarts.map((start) => new Option(nameOfStart(start))));
  choice.parentElement.hidden = chart.starts.length === 1;
  choice.addEventListener("change", () => flame.showStart(sampledStarts[choice.selectedIndex]));
  search.addEventListener("input", () => flame.search(search.value));
  search.addEventListener("keydown", (event) => event.key === "Enter" && flame.showLongest());
  const slowest = sampledStarts.reduce((a, b) => (b.startup > a.startup ? b : a));
  choice.selectedIndex = sampledStarts.indexOf(slowest);
  flame.showStart(slowest);
}
