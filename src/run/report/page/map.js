// The map draws each point to its nearest neighbours by cosine, and pushes it from random others,
// with the forces of UMAP (McInnes, Healy and Melville 2018).

function unitVector(characters) {
  const vector = Float32Array.from(characters, (c) => c.charCodeAt(0) - 'O'.charCodeAt(0));
  const length = Math.hypot(...vector) || 1;
  return vector.map((value) => value / length);
}

function nearestNeighbours(vectors, k) {
  return vectors.map((own, i) => {
    const best = [];
    for (let j = 0; j < vectors.length; j++) {
      const other = vectors[j];
      let cosine = 0;
      for (let c = 0; c < own.length; c++) cosine += own[c] * other[c];
      if (j === i || (best.length === k && cosine <= best[k - 1][0])) continue;
      best.push([cosine, j]);
      best.sort((a, b) => b[0] - a[0]).length = Math.min(k, best.length);
    }
    return best.map((entry) => entry[1]);
  });
}

function layOut(neighbours) {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const points = neighbours.map(() => [10 * random(), 10 * random()]);
  const rounds = 250;
  for (let round = 0; round < rounds; round++) {
    const rate = 1 - round / rounds;
    const move = (point, other, force) => {
      const [dx, dy] = [point[0] - other[0], point[1] - other[1]];
      const strength = force(dx * dx + dy * dy);
      point[0] += rate * Math.max(-4, Math.min(4, strength * dx));
      point[1] += rate * Math.max(-4, Math.min(4, strength * dy));
    };
    const attract = (squared) => -1 / (1 + squared);
    const repel = (squared) => 1 / ((0.01 + squared) * (1 + squared));
    points.forEach((point, i) => {
      for (const j of neighbours[i]) {
        move(point, points[j], attract);
        move(points[j], point, attract);
        // Weak repulsion at first lets each cluster gather in one place.
        for (let n = round < rounds / 4 ? 1 : 4; n > 0; n--)
          move(point, points[Math.floor(random() * points.length)], repel);
      }
    });
  }
  return points;
}

function mapChart(sample) {
  const points = layOut(nearestNeighbours(sample.directions.map(unitVector), 10));
  const x = axis(points.map((point) => point[0]), 8, 392);
  const y = axis(points.map((point) => point[1]), 8, 452);
  const names =
      [...new Set(sample.labels)].sort(new Intl.Collator(undefined, {numeric: true}).compare);
  const chart = make('svg', {viewBox: '0 0 400 460', role: 'img'});
  const tip = document.getElementById('tip');
  points.forEach((point, i) => {
    const label = sample.labels[i];
    const dot = make('circle', {
      cx: x(point[0]),
      cy: y(point[1]),
      r: points.length > 300 ? 2.5 : 4,
      fill: colourOf(names.indexOf(label)),
      opacity: 0.8
    });
    dot.onmouseover = (event) => {
      tip.textContent = label === null ? sample.ids[i] : `${sample.ids[i]}: ${label}`;
      Object.assign(tip.style, {left: `${event.clientX + 12}px`, top: `${event.clientY + 12}px`});
      tip.hidden = false;
    };
    dot.onmouseout = () => (tip.hidden = true);
    chart.append(dot);
  });
  const shown = `${points.length.toLocaleString('en')} of ${
      sample.nodes.toLocaleString('en')} nodes. Point at one for its id.`;
  return [chart, legend(names.filter((name) => name !== null)), make('p', {}, shown)];
}
