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

/** What each named output measured and plots, or else the whole run. */
const sections = record.outputs ?
    Object.entries(record.outputs).map(([output, own]) => ({
                                         own,
                                         plots: figures.outputs?.[output] ?? {},
                                         id: (part) => `${output}-${part}`,
                                         title: (text) => `${output}: ${text}`
                                       })) :
    [{own: record, plots: figures, id: (part) => part, title: (text) => text}];

/** A series for each of a section's trainings whose epochs have this key. */
function seriesOf(own, key, title) {
  const folds = (own.folds ?? []).map((fold, i) => [`fold ${i + 1}, `, fold.history]);
  return [['', own.history], ['without the holdout, ', own.holdout_history ?? []], ...folds]
      .filter(([, history]) => history.length > 0 && key in history[0])
      .map(
          ([start, history]) =>
              ({name: start + title, points: history.map((epoch) => [epoch.epoch, epoch[key]])}));
}

function headlinesOf({own, title}) {
  // Targets of different units have no joint error but this one, which the baseline measures.
  const relative = own.baseline?.network_relative_mae;
  if (relative !== undefined) own = {...own, test_relative_mae: relative};
  const titles = {
    link_auc: 'link AUC',
    matched_auc: 'matched AUC',
    ...(own.link_recall === undefined && {
      validation_recall:
          `validation recall at ${own.recall_at}, over ${figures.validation_nodes ?? 'some nodes'}`,
    }),
    link_recall: `recall at ${own.recall_at}, over ${figures.recall_nodes ?? 'some nodes'}`,
    link_ndcg: `nDCG at ${own.recall_at}`,
    probe_accuracy: 'accuracy of the probe',
    probe_micro_f1: 'micro-F1 of the probe',
    probe_macro_f1: 'macro-F1 of the probe',
    probe_few_labels: 'the probe with few labels',
    cluster_nmi: 'NMI of the clusters',
    drift_mean_cosine: 'mean cosine with the earlier vectors',
    test_accuracy: 'test accuracy',
    test_auc: 'test AUC',
    test_average_precision: 'test average precision',
    test_relative_mae: 'test error, over the targets\' deviations',
    test_mean_iou: 'test mean IoU',
    ...(own.test_angle === undefined ?
            {test_mae: 'test mean absolute error', test_rmse: 'test RMSE'} :
            {
              test_angle: 'mean angle',
              test_median_angle: 'median angle',
              test_angle_resolution: '68% lie within'
            }),
  };
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const figure = (key, value) => key.includes('angle') ? `${short(value)}°` :
      ['test_mae', 'test_rmse', 'drift_mean_cosine'].includes(key) ? short(value) :
                                                                     percent(value);
  // Whether a network's baseline wins is judged by one figure, which the network has beside it.
  const linear = (key) => own.baseline?.[key] === undefined ? undefined : {
    name: 'a linear model',
    value: own.baseline[key],
    wins: own.baseline.wins && key.replace('test_', 'network_') in own.baseline
  };
  const comparison = (key, {name, value, wins}) => make(
      'span', {class: wins ? 'baseline wins' : 'baseline'},
      `${wins ? 'the baseline wins with' : 'baseline'} ${figure(key, value)}, by ${name}`);
  const headline = (key) => {
    const baseline = own.strongest_baselines?.[key] ?? linear(key);
    return make(
        'div', {class: 'headline'}, make('b', {}, figure(key, own[key])),
        make('span', {}, title(titles[key])), baseline ? comparison(key, baseline) : '');
  };
  return Object.keys(titles).filter((key) => key in own).map(headline);
}

function showHeader() {
  const task = ({own, title}) => title(own.targets?.join(', ') ?? `${own.classes.length} classes`) +
      (own.per_node ? ', for each node' : '');
  const size = record.graph ? `${record.graph.nodes.toLocaleString('en')} nodes, ${
                                  record.graph.edges.toLocaleString('en')} edges` :
                              sections.map(task).join(' · ');
  document.title = `${name}: edgestep`;
  document.querySelector('header').append(
      make('h1', {}, name),
      make(
          'p', {},
          `${record.status} · ${size} · ${short(record.time.seconds)} s on ${
              record.device} · edgestep ${record.edgestep_version}`),
      make('div', {class: 'headlines'}, ...sections.flatMap(headlinesOf)),
  );
}

function showOutput({own, plots, id, title}) {
  const scoreTitles = {
    ...(own !== record && {loss: 'Loss'}),
    accuracy: 'Accuracy',
    mae: 'Mean absolute error',
    relative_mae: 'Mean absolute error, over each target\'s deviation',
    angle: 'Mean angle, in degrees'
  };
  for (const [score, text] of Object.entries(scoreTitles)) {
    const series = seriesOf(own, `validation_${score}`, 'validation');
    if (series.length > 0) addCard(id(score), title(text), lineChart(series, 'epoch'));
  }
  const pairs = (flat) => flat.filter((_, i) => i % 2 === 0).map((x, i) => [x, flat[2 * i + 1]]);
  plots.predictions?.forEach((target, i) => {
    const {mae, bias, resolution} = own.per_target[i];
    addCard(id(`target-${i}`), title(`Predicted ${target.name}`), [
      agreementChart(pairs(target.points)),
      make('p', {}, `MAE ${short(mae)} · bias ${short(bias)} · 68% resolution ${short(resolution)}`)
    ]);
  });
  if (plots.roc) {
    const curves = plots.roc.slice(0, 20).map(
        (curve) =>
            ({name: `${curve.name} (${curve.auc.toFixed(3)})`, points: pairs(curve.points)}));
    addCard(id('roc'), title('ROC: true positive rate'), lineChart(curves, 'false positive rate'));
  }
  if (own.confusion_matrix) {
    addCard(
        id('confusion'), title('Confusion matrix'),
        confusionChart(own.classes, own.confusion_matrix));
  }
}

showHeader();
const losses =
    [...seriesOf(record, 'loss', 'training'), ...seriesOf(record, 'validation_loss', 'validation')];
if (losses.length > 0) addCard('loss', 'Loss', lineChart(losses, 'epoch'));
sections.forEach(showOutput);
if (figures.map) {
  const card = addCard('map', 'Map of the embeddings', []);
  setTimeout(() => card.append(...mapChart(figures.map)), 30);  // The rest is shown first.
}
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
