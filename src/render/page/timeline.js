// Draws the timeline from the data of report/chart_data.cpp. Times are nanoseconds since exec.
(function () {
  "use strict";

  const element = (id) => document.getElementById(id);
  const chart = JSON.parse(element("chart").textContent);
  const canvas = element("timeline");
  const pen = canvas.getContext("2d");

  const ROW = 20;
  const AXIS = 22;
  const SHORTEST_VIEW = 1000;
  const [START, LENGTH, CATEGORY, NAME, DETAIL, FIELDS] = [0, 1, 2, 3, 4, 5];

  // A row is a process's heading, or events that do not overlap, in order of time.
  const rows = [];
  chart.lanes.forEach((lane, index) => {
    if (index === 0 || chart.lanes[index - 1].process !== lane.process) {
      rows.push({ heading: lane.process, lane, events: [] });
    }
    lane.rows.forEach((events, depth) => rows.push({ label: depth ? "" : lane.name, lane, events }));
  });

  const countOf = (row) => row.events.length / FIELDS;
  const field = (row, index, offset) => row.events[index * FIELDS + offset];
  const textOf = (row, index, offset) => chart.texts[field(row, index, offset)];
  const endOf = (row, index) => field(row, index, START) + field(row, index, LENGTH);
  const startup = Math.max(SHORTEST_VIEW, ...chart.lanes.map((lane) => lane.startup));
  const end = Math.max(startup, ...rows.map((row) => (countOf(row) ? endOf(row, countOf(row) - 1) : 0)));

  let view = { from: 0, span: 1 };
  let selected = null;

  const gutter = () => Math.min(170, canvas.clientWidth / 4);
  const plotWidth = () => canvas.clientWidth - gutter();
  const xOf = (time) => gutter() + ((time - view.from) / view.span) * plotWidth();
  const timeAt = (x) => view.from + ((x - gutter()) / plotWidth()) * view.span;

  function describeTime(time, precision = time / 100) {
    const [unit, size] = time >= 1e9 ? ["s", 1e9] : time >= 1e6 ? ["ms", 1e6] : ["\u00b5s", 1e3];
    const digits = precision > 0 ? Math.ceil(Math.log10(size / precision)) : 0;
    return time === 0 ? "0" : `${(time / size).toFixed(Math.min(9, Math.max(0, digits)))} ${unit}`;
  }

  // The first event of the row that has not ended before `time`.
  function firstFrom(row, time) {
    let [low, high] = [0, countOf(row)];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (endOf(row, middle) < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  function nearest(row, time) {
    const index = Math.min(firstFrom(row, time), countOf(row) - 1);
    const isPreviousNearer = index > 0 && time - endOf(row, index - 1) < field(row, index, START) - time;
    return isPreviousNearer ? index - 1 : index;
  }

  // Adds the category to the legend, and takes its colour and stripes from there.
  function makeLook(category) {
    const swatch = document.createElement("span");
    swatch.className = `fill ${category}`;
    element("legend").appendChild(document.createElement("li")).append(swatch, chart.labels[category]);
    const property = (name) => getComputedStyle(swatch).getPropertyValue(name);
    const tile = document.createElement("canvas");
    [tile.width, tile.height] = [4, Number(property("--gap"))];
    const tilePen = tile.getContext("2d");
    tilePen.fillStyle = property("--colour");
    tilePen.fillRect(0, 0, tile.width, tile.height);
    tilePen.fillStyle = "#0005";
    tilePen.fillRect(0, tile.height - 1, tile.width, 1);
    const stripes = pen.createPattern(tile, "repeat");
    stripes.setTransform(new DOMMatrix().rotate(Number(property("--angle"))));
    return { colour: property("--colour"), stripes };
  }

  const looks = new Map();
  for (const row of rows) {
    for (let index = 0; index < countOf(row); ++index) {
      const category = field(row, index, CATEGORY);
      if (!looks.has(category)) looks.set(category, makeLook(chart.texts[category]));
    }
  }

  function shortened(text, width) {
    const fitting = Math.floor((text.length * width) / Math.max(1, pen.measureText(text).width));
    if (fitting >= text.length) return text;
    return fitting < 5 ? "" : `${text.slice(0, fitting - 2)}\u2026`;
  }

  function boxOf(row, index) {
    const left = Math.max(gutter(), xOf(field(row, index, START)));
    return { left, width: Math.max(1, Math.min(canvas.clientWidth, xOf(endOf(row, index))) - left) };
  }

  function drawEvent(row, index, top) {
    const { left, width } = boxOf(row, index);
    const look = looks.get(field(row, index, CATEGORY));
    pen.fillStyle = width < 4 ? look.colour : look.stripes;
    pen.fillRect(left, top + 1, width < 4 ? width : width - 1, ROW - 2);
    const name = width < 30 ? "" : shortened(textOf(row, index, NAME), width - 12);
    if (name === "") return;
    pen.fillStyle = look.colour;
    pen.fillRect(left + 2, top + 3, pen.measureText(name).width + 5, ROW - 6);
    pen.fillStyle = "#000";
    pen.fillText(name, left + 4, top + ROW / 2);
  }

  // Of the events that end within one pixel only the first is drawn, so their number does not matter.
  function drawEvents(row, top) {
    const pixel = view.span / plotWidth();
    let index = firstFrom(row, view.from);
    while (index < countOf(row) && field(row, index, START) <= view.from + view.span) {
      drawEvent(row, index, top);
      index = Math.max(index + 1, firstFrom(row, endOf(row, index) + pixel));
    }
  }

  function drawAxis(colours, height) {
    const rough = (view.span / plotWidth()) * 110;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    for (let tick = Math.ceil(view.from / step); tick * step < view.from + view.span; ++tick) {
      pen.fillStyle = colours("--rule");
      pen.fillRect(xOf(tick * step), 0, 1, height);
      pen.fillStyle = colours("--quiet");
      pen.fillText(describeTime(tick * step, step), xOf(tick * step) + 4, AXIS / 2);
    }
  }

  function drawRow(row, top, colours) {
    const endX = xOf(row.lane.startup);
    if (row.heading !== undefined) {
      pen.fillStyle = colours("--panel");
      pen.fillRect(0, top, canvas.clientWidth, ROW);
      pen.fillStyle = colours("--ink");
      pen.fillText(row.heading, 4, top + ROW / 2);
      const label = "start-up ends ";
      const labelX = endX - pen.measureText(label).width;
      if (labelX > pen.measureText(row.heading).width + 20) pen.fillText(label, labelX, top + ROW / 2);
    } else {
      pen.fillStyle = colours("--quiet");
      pen.fillText(shortened(row.label, gutter() - 16), 12, top + ROW / 2);
      drawEvents(row, top);
    }
    pen.fillStyle = colours("--ink");
    if (endX >= gutter()) pen.fillRect(endX, top, 1, ROW);
  }

  function draw() {
    const style = getComputedStyle(canvas);
    const colours = (name) => style.getPropertyValue(name);
    const height = AXIS + rows.length * ROW;
    const scale = Math.min(window.devicePixelRatio, 16000 / height);
    canvas.style.height = `${height}px`;
    [canvas.width, canvas.height] = [canvas.clientWidth * scale, height * scale];
    pen.scale(scale, scale);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    drawAxis(colours, height);
    rows.forEach((row, number) => drawRow(row, AXIS + number * ROW, colours));
    if (selected !== null && endOf(rows[selected.row], selected.index) >= view.from) {
      const { left, width } = boxOf(rows[selected.row], selected.index);
      pen.strokeStyle = colours("--ink");
      pen.lineWidth = 2;
      pen.strokeRect(left - 1, AXIS + selected.row * ROW, width + 2, ROW);
    }
    const precision = view.span / 100;
    element("view").value =
      `${describeTime(view.from, precision)} to ${describeTime(view.from + view.span, precision)}`;
  }

  function show(from, span) {
    const whole = end * 1.02;
    const clamped = Math.min(whole, Math.max(SHORTEST_VIEW, span));
    view = { from: Math.max(0, Math.min(from + (span - clamped) / 2, whole - clamped)), span: clamped };
    draw();
  }

  const showStartup = () => show(0, startup * 1.02);
  const move = (share) => show(view.from + view.span * share, view.span);

  function zoom(factor, fixed = view.from + view.span / 2) {
    show(fixed - (fixed - view.from) * factor, view.span * factor);
  }

  function zoomToSelection() {
    if (selected === null) return;
    const [start, length] = [START, LENGTH].map((each) => field(rows[selected.row], selected.index, each));
    show(start - length / 10, length * 1.2);
  }

  function select(number, index) {
    if (selected !== null && selected.row === number && selected.index === index) return;
    selected = { row: number, index };
    const row = rows[number];
    const [start, length] = [field(row, index, START), field(row, index, LENGTH)];
    const name = document.createElement("b");
    name.textContent = textOf(row, index, NAME);
    const category = chart.labels[textOf(row, index, CATEGORY)];
    const facts = `: ${describeTime(length)} at ${describeTime(start)}; ${category}, ${row.lane.name}. `;
    element("selection").replaceChildren(name, facts, textOf(row, index, DETAIL));
    const isInView = start + length >= view.from && start <= view.from + view.span;
    show(isInView ? view.from : start - view.span / 2, view.span);
  }

  function selectBeside(rowStep, eventStep) {
    if (selected === null) {
      select(rows.findIndex(countOf), 0);
      return;
    }
    const row = rows[selected.row];
    if (rowStep === 0) {
      select(selected.row, Math.max(0, Math.min(countOf(row) - 1, selected.index + eventStep)));
      return;
    }
    let number = selected.row + rowStep;
    while (number in rows && countOf(rows[number]) === 0) number += rowStep;
    if (number in rows) select(number, nearest(rows[number], field(row, selected.index, START)));
  }

  function selectUnder(pointer) {
    const number = Math.floor((pointer.offsetY - AXIS) / ROW);
    if (!(number in rows) || countOf(rows[number]) === 0) return;
    const index = nearest(rows[number], timeAt(pointer.offsetX));
    const { left, width } = boxOf(rows[number], index);
    const isVisible = endOf(rows[number], index) >= view.from && left < canvas.clientWidth;
    if (isVisible && pointer.offsetX > left - 4 && pointer.offsetX < left + width + 4) select(number, index);
  }

  const keys = new Map([
    ["ArrowLeft", () => selectBeside(0, -1)],
    ["ArrowRight", () => selectBeside(0, 1)],
    ["ArrowUp", () => selectBeside(-1, 0)],
    ["ArrowDown", () => selectBeside(1, 0)],
    ["Enter", zoomToSelection],
    ["+", () => zoom(0.5)],
    ["=", () => zoom(0.5)],
    ["-", () => zoom(2)],
    ["a", () => move(-0.25)],
    ["d", () => move(0.25)],
    ["0", showStartup],
  ]);
  canvas.addEventListener("keydown", (event) => {
    const action = keys.get(event.key.length === 1 ? event.key.toLowerCase() : event.key);
    if (action === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });

  let draggedTime = null;
  canvas.addEventListener("pointerdown", (event) => {
    draggedTime = timeAt(event.offsetX);
    canvas.setPointerCapture(event.pointerId);
    selectUnder(event);
  });
  canvas.addEventListener("lostpointercapture", () => (draggedTime = null));
  canvas.addEventListener("pointermove", (event) => {
    if (draggedTime === null) selectUnder(event);
    else show(view.from + draggedTime - timeAt(event.offsetX), view.span);
  });
  canvas.addEventListener("dblclick", zoomToSelection);
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 0.8 : 1.25, timeAt(event.offsetX));
  });

  element("zoom-in").addEventListener("click", () => zoom(0.5));
  element("zoom-out").addEventListener("click", () => zoom(2));
  element("show-startup").addEventListener("click", showStartup);
  element("show-all").addEventListener("click", () => show(0, end * 1.02));
  window.addEventListener("resize", draw);
  window.addEventListener("themechange", draw);
  window.matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  if (chart.leftOut > 0) {
    element("left-out").textContent =
      `The ${chart.leftOut} least busy lanes are left out; --perfetto has all.`;
  }
  showStartup();
})();
