// Users' text only ever becomes text nodes.
const colours = [
  '#2f6fde', '#e8743b', '#19a979', '#d64578', '#945ecf', '#13a4b4', '#c9a100', '#8c613c', '#6c8893',
  '#7cb518'
];
const colourOf = (i) => colours[i] ?? `hsl(${(i * 137.5) % 360} 55% 55%)`;
const short = (number) => String(Number(number.toPrecision(3)));

function make(tag, attributes = {}, ...children) {
  const drawn = ['svg', 'line', 'polyline', 'circle', 'text'].includes(tag);
  const element = drawn ? document.createElementNS('http://www.w3.org/2000/svg', tag) :
                          document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function legend(names) {
  const most = 20;
  const entry = (name, i) =>
      make('span', {}, make('i', {style: `background: ${colourOf(i)}`}), name);
  return make(
      'div', {class: 'legend'}, ...names.slice(0, most).map(entry),
      names.length > most ? `and ${names.length - most} more` : '');
}

/** Maps the values' range to [from, to], and has round ticks within it. */
function axis(values, from, to, whole = false) {
  let low = values.reduce((a, b) => Math.min(a, b));
  let high = values.reduce((a, b) => Math.max(a, b));
  if (high - low < 1e-9 * Math.abs(high) || high === low) [low, high] = [low - 1, high + 1];
  const unit = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = Math.max(
      whole ? 1 : 0, unit * [1, 2, 5, 10].find((factor) => (high - low) / (unit * factor) <= 6));
  const scale = (value) => from + ((to - from) * (value - low)) / (high - low);
  scale.ticks = [];
  for (let i = Math.ceil(low / step - 1e-6); i <= high / step + 1e-6; i++)
    scale.ticks.push(i * step);
  return scale;
}

/** An empty chart, and the function that places a point [x, y] in it. */
function frame(points, xTitle) {
  const x = axis(points.map((point) => point[0]), 46, 388, xTitle === 'epoch');
  const y = axis(points.map((point) => point[1]), 176, 8);
  const label = (tick) => String(Number(tick.toPrecision(6)));
  const chart = make('svg', {viewBox: '0 0 400 210', role: 'img'});
  for (const tick of y.ticks) {
    chart.append(
        make('line', {x1: 46, x2: 388, y1: y(tick), y2: y(tick)}),
        make('text', {x: 40, y: y(tick) + 4, 'text-anchor': 'end'}, label(tick)));
  }
  for (const tick of x.ticks)
    chart.append(make('text', {x: x(tick), y: 192, 'text-anchor': 'middle'}, label(tick)));
  chart.append(make('text', {x: 217, y: 207, 'text-anchor': 'middle'}, xTitle));
  return [chart, (point) => [x(point[0]), y(point[1])]];
}

/** Each point is [true, predicted]. Those that agree lie on the line. */
function agreementChart(points) {
  const ends = [Math.min(...points.flat()), Math.max(...points.flat())].map((end) => [end, end]);
  const [chart, place] = frame(ends, 'true value');
  chart.append(make('polyline', {points: ends.map(place).join(' '), stroke: colourOf(1)}));
  for (const [cx, cy] of points.map(place))
    chart.append(make('circle', {cx, cy, r: 1.6, fill: colourOf(0), opacity: 0.5}));
  return chart;
}

/** Each series is {name, points: [[x, y], ...]}. */
function lineChart(series, xTitle) {
  const [chart, place] = frame(series.flatMap((one) => one.points), xTitle);
  series.forEach((one, i) => {
    const placed = one.points.map(place);
    chart.append(make('polyline', {points: placed.join(' '), stroke: colourOf(i)}));
    if (placed.length === 1)
      chart.append(make('circle', {cx: placed[0][0], cy: placed[0][1], r: 3, fill: colourOf(i)}));
  });
  return [chart, legend(series.map((one) => one.name))];
}

/** Each row is [name, value]. */
function barChart(rows, format) {
  const largest = rows.reduce((most, row) => Math.max(most, row[1]), Number.MIN_VALUE);
  const bar = (value) =>
      make('div', {style: `width: ${(100 * value) / largest}%; background: ${colours[0]}`});
  const line = ([name, value]) => make(
      'tr', {}, make('th', {}, name), make('td', {class: 'bar'}, bar(value)),
      make('td', {}, format(value)));
  return [make('table', {}, ...rows.map(line))];
}

function confusionChart(classes, counts) {
  const most = 40;
  const heading = (name) => make('th', {title: name}, String(name));
  const line = (row, i) => {
    const total = Math.max(1, row.reduce((a, b) => a + b));
    const cell = (count) => make(
        'td', {style: `background: rgb(47 111 222 / ${(0.7 * count) / total})`}, String(count));
    return make('tr', {}, heading(classes[i]), ...row.slice(0, most).map(cell));
  };
  const head =
      make('thead', {}, make('tr', {}, make('th'), ...classes.slice(0, most).map(heading)));
  const note = 'A row for each true class, a column for each predicted one';
  return [
    make('table', {}, head, ...counts.slice(0, most).map(line)),
    make('p', {}, classes.length > most ? `${note}; the first ${most}.` : `${note}.`)
  ];
}
