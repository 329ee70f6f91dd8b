const {name, record, figures, settings, memory} =
    JSON.parse(document.getElementById('data').textContent);

function addCard(id, title, contents) {
  const card = make('section', {id}, make('h2', {}, title), ...contents);
  document.querySelector('main').append(card);
  return card;
}

function formatBytes(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${short(bytes / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** A series for each training whose epochs have this key. */
function seriesOf(key, title) {
  const folds = (record.folds ?? []).map((fold, i) => [`fold ${i + 1}, `, fold.history]);
  return [['', record.history], ['without the holdout, ', record.holdout_history ?? []], ...folds]
      .filter(([, history]) => history.length > 0 && key in history[0])
      .map(
          ([start, history]) =>
              ({name: start + title, points: history.map((epoch) => [epoch.epoch, epoch[key]])}));
}

function showHeader() {
  const titles = {
    link_auc: 'link AUC',
    ...(figures.bipartite ? {degree_product_auc: 'AUC of the degree product'} :
                            {adamic_adar_auc: 'AUC of Adamic-Adar'}),
    ...(record.link_recall === undefined && {
      validation_recall: `validation recall at ${record.recall_at}, over ${
          figures.validation_nodes ?? 'some nodes'}`,
    }),
    link_recall: `recall at ${record.recall_at}, over ${figures.recall_nodes ?? 'some nodes'}`,
    link_ndcg: `nDCG at ${record.recall_at}`,
    popularity_recall: 'recall by popularity',
    probe_accuracy: 'accuracy of the probe',
    probe_micro_f1: 'micro-F1 of the probe',
    probe_macro_f1: 'macro-F1 of the probe',
    test_accuracy: 'test accuracy',
    test_auc: 'test AUC',
  };
  const headline = (key) => make(
      'div', {class: 'headline'}, make('b', {}, `${(100 * record[key]).toFixed(1)}%`),
      make('span', {}, titles[key]));
  const size = record.graph ? `${record.graph.nodes.toLocaleString('en')} nodes, ${
                                  record.graph.edges.toLocaleString('en')} edges` :
                              `${record.classes.length} classes`;
  document.title = `${name}: edgestep`;
  document.querySelector('header').append(
      make('h1', {}, name),
      make(
          'p', {},
          `${record.status} · ${size} · ${short(record.time.seconds)} s on ${
              record.device} · edgestep ${record.edgestep_version}`),
      make(
          'div', {class: 'headlines'},
          ...Object.keys(titles).filter((key) => key in record).map(headline)),
  );
}

showHeader();
const losses = [...seriesOf('loss', 'training'), ...seriesOf('validation_loss', 'validation')];
if (losses.length > 0) addCard('loss', 'Loss', lineChart(losses, 'epoch'));
const accuracies = seriesOf('validation_accuracy', 'validation');
if (accuracies.length > 0) addCard('accuracy', 'Accuracy', lineChart(accuracies, 'epoch'));
if (figures.roc) {
  const pairs = (flat) => flat.filter((_, i) => i % 2 === 0).map((x, i) => [x, flat[2 * i + 1]]);
  const curves = figures.roc.slice(0, 20).map(
      (curve) => ({name: `${curve.name} (${curve.auc.toFixed(3)})`, points: pairs(curve.points)}));
  addCard('roc', 'ROC: true positive rate', lineChart(curves, 'false positive rate'));
}
if (figures.map) {
  const card = addCard('map', 'Map of the embeddings', []);
  setTimeout(() => card.append(...mapChart(figures.map)), 30);  // The rest is shown first.
}
if (record.confusion_matrix)
  addCard('confusion', 'Confusion matrix', confusionChart(record.classes, record.confusion_matrix));
if (record.attention?.length > 0) {
  const walked = record.attention.findLastIndex(weight => weight > 0) + 1;
  addCard(
      'attention', 'Attention by hop',
      barChart(
          record.attention.slice(0, Math.min(walked, 50))
              .map((weight, i) => [`hop ${i + 1}`, weight]),
          short));
}
if (record.blend) {
  addCard(
      'blend', 'Weights of the blend',
      barChart(
          Object.entries(record.blend)
              .map(([signal, weight]) => [weight < 0 ? `− ${signal}` : signal, Math.abs(weight)]),
          short));
}
addCard(
    'time', 'Time by stage',
    barChart(
        record.time.stages.map((stage) => [stage.stage, stage.seconds]),
        (seconds) => `${seconds.toFixed(2)} s`));
addCard(
    'memory', `Memory as planned: ${formatBytes(memory.reduce((sum, row) => sum + row[1], 0))}`,
    barChart(memory, formatBytes));
addCard('settings', 'Settings', [make('pre', {}, settings)]);
if (record.status === 'running') setTimeout(() => location.reload(), 5000);
