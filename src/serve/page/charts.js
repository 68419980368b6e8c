// Throughput and waits over time. Positions are percentages, so the charts fit any width and their text keeps its size.

import { action, empty, heading, html, svg } from "./dom.js";
import { brief } from "./words.js";

/** @import { Bucket, Stats } from "./types.js" */

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {[name: string, tone: string][]} layers From the bottom up.
 * @property {(bucket: Bucket) => number[]} tops Where each layer of a bar ends.
 * @property {(bucket: Bucket) => string} tell
 * @property {(value: number) => string} spell
 */

const PERIODS = ["1h", "24h", "7d"];

/** @type {Chart[]} */
const CHARTS = [
  {
    title: "Entries",
    layers: [
      ["landed", "good"],
      ["rejected", "bad"],
    ],
    tops: ({ landed, rejected }) => [landed, landed + rejected],
    tell: ({ landed, rejected }) => `${landed} landed, ${rejected} rejected`,
    spell: String,
  },
  {
    title: "Wait",
    layers: [
      ["median", "active"],
      ["95%", "faint"],
    ],
    tops: (bucket) => [bucket.wait_p50_seconds ?? 0, bucket.wait_p95_seconds ?? 0],
    tell: ({ wait_p50_seconds: median, wait_p95_seconds: slow }) =>
      median === null ? "nothing landed" : `median ${brief(median)}, 95% within ${brief(slow ?? median)}`,
    spell: (seconds) => brief(seconds),
  },
];

/**
 * @param {Stats | null} stats
 * @param {string} period
 */
export function charts(stats, period) {
  const choices = PERIODS.map((one) => html("button.small", { ...action("period", one), "aria-pressed": String(one === period) }, one));
  return [
    heading("Throughput and waits", choices),
    !stats || stats.landed + stats.rejected === 0
      ? empty(`Nothing has been settled in the last ${period}.`)
      : html("div.charts", {}, CHARTS.map((chart) => draw(chart, stats.series))),
  ];
}

/** @param {string} time */
function clock(time) {
  const isOld = Date.now() - Date.parse(time) > 86_400_000;
  return new Date(time).toLocaleString([], { weekday: isOld ? "short" : undefined, hour: "2-digit", minute: "2-digit" });
}

/**
 * @param {Chart} chart
 * @param {Bucket[]} series
 */
function draw({ title, layers, tops, tell, spell }, series) {
  const highest = Math.max(1, ...series.flatMap(tops));
  const step = 100 / series.length;
  /** @type {(bucket: Bucket, index: number) => Element} */
  const bar = (bucket, index) =>
    svg(
      "g",
      {},
      svg("title", {}, `${clock(bucket.start)}: ${tell(bucket)}`),
      tops(bucket).map((top, layer, all) => {
        const height = (100 * (top - (all[layer - 1] ?? 0))) / highest;
        const box = { x: `${(index + 0.12) * step}%`, width: `${0.76 * step}%`, y: `${100 - (100 * top) / highest}%` };
        return height > 0 && svg("rect", { ...box, height: `${height}%`, rx: 1.5, "data-tone": layers[layer]?.[1] });
      }),
    );
  const rules = ["0%", "50%", "100%"].map((y) => svg("line", { x1: 0, x2: "100%", y1: y, y2: y }));
  return html(
    "figure",
    {},
    html("figcaption", {}, html("strong", {}, title), layers.map(([name, tone]) => html("span.key", { "data-tone": tone }, name))),
    html("span.quiet", {}, spell(highest)),
    svg("svg", { role: "img", "aria-label": `${title} over time, at most ${spell(highest)}` }, rules, series.map(bar)),
    html("div.axis.quiet", {}, html("span", {}, clock(series[0]?.start ?? "")), html("span", {}, "now")),
  );
}
