import { duration, percent, svg } from "./elements.js";

const text = (x, y, words, more = {}) => svg("text", { x, y, ...more }, words);
const MIDDLE = { "text-anchor": "middle" };
const END = { "text-anchor": "end" };

// The profile, and a plan of the tier with most rooms at risk. The bow is to the right.
export function ship({ layout, damage }) {
  const ends = layout.bulkheads_m;
  const candidates = damage?.candidates ?? [];
  const rooms = layout.rooms.map((name, n) => {
    const [, aft, forward, port, starboard, bottom, top] = layout.extents[n];
    const wet = damage?.rooms?.includes(name);
    const chance = candidates.reduce((sum, c) => sum + (c.rooms.includes(name) ? c.probability : 0), 0);
    return { name, aft, forward, port, starboard, bottom, top, wet, chance: wet ? 1 : chance };
  });
  const most = (key) => Math.max(...rooms.map((room) => room[key]));
  const x = (metres) => 70 + (metres / ends.at(-1)) * 850;
  const z = (metres) => 125 - (metres / most("top")) * 100;
  const y = (metres) => 240 + (metres / most("starboard")) * 62;
  const cutAt = (height) => rooms.filter((room) => room.bottom <= height && height < room.top);
  const worth = (height) => cutAt(height).reduce((sum, room) => sum + room.chance + 0.01, 0);
  const height = rooms.map((room) => (room.bottom + room.top) / 2).reduce((a, b) => (worth(b) > worth(a) ? b : a));

  const boxes = (some, across) => {
    const byChance = some.toSorted((a, b) => a.chance - b.chance);
    const labelled = new Map(byChance.filter((room) => room.chance >= 0.15).map((room) => [`${room.aft} ${Math.round(across(room)[1] / 8)}`, room]));
    return [
      ...byChance.map((room) => {
        const [from, to] = across(room);
        const size = { x: x(room.aft), y: from, width: x(room.forward) - x(room.aft), height: to - from };
        return svg("rect", { class: "room", "data-room": room.name, "fill-opacity": 0.85 * room.chance, ...size },
          svg("title", {}, `${room.name}: ${room.wet ? "wet" : percent(room.chance)}`));
      }),
      ...[...labelled.values()].map((room) =>
        text(x((room.aft + room.forward) / 2), (across(room)[0] + across(room)[1]) / 2 + 5,
          room.wet ? "WET" : `${Math.round(100 * room.chance)}%`, { class: "strong", ...MIDDLE })),
    ];
  };
  const marks = candidates.slice(0, 3).filter((c) => c.probability >= 0.1).map((c) => {
    const at = x((ends[c.zone - 1] + ends[c.zone]) / 2);
    const [tip, way] = { port: [176, -1], starboard: [304, 1] }[c.side] ?? [127, 1];
    return svg("g", { "data-zone": c.zone, "data-side": c.side },
      svg("path", { class: "breach", d: `M${at} ${tip}l-9 ${14 * way}h18z` }),
      text(at + 11, tip + 5 + 8 * way, `${Math.round(100 * c.probability)}%`, { class: "strong" }));
  });
  return svg("svg", { viewBox: "0 0 960 325", role: "img", "aria-label": "Profile and deck plan" },
    ends.slice(1).map((end, n) => text(x((ends[n] + end) / 2), 17, n + 1, MIDDLE)),
    text(0, 17, "zone"), text(0, 80, "stern"), text(928, 80, "bow"),
    text(0, 188, "port"), text(0, 302, "starboard"), text(0, 245, `at ${height.toFixed(1)} m`),
    boxes(rooms, (room) => [z(room.top), z(room.bottom)]),
    boxes(cutAt(height), (room) => [y(room.port), y(room.starboard)]),
    marks);
}

// Points are [seconds before now, value, band]. A gap in the data is a gap in the line.
export function plot(title, points, [low, high], unit) {
  const span = Math.max(10, -(points[0]?.[0] ?? 0));
  const x = (s) => 410 + (s / span) * 360;
  const y = (value) => 100 - ((value - low) / (high - low)) * 78;
  const joined = (n) => n && points[n - 1][1] != null && points[n][0] - points[n - 1][0] < 30;
  const line = points.map(([s, value], n) => (value == null ? "" : `${joined(n) ? "L" : "M"}${x(s)} ${y(value)}h0`));
  const edge = (side) => points.filter((p) => p[2]).map(([s, , band]) => `${x(s)},${y(band[side])}`);
  return svg("svg", { viewBox: "0 0 420 120", role: "img", "aria-label": title },
    text(50, 13, title),
    [low, (low + high) / 2, high].flatMap((value) => [
      svg("path", { class: "grid", d: `M50 ${y(value)}H410` }), text(46, y(value) + 4, `${value}${unit}`, END)]),
    svg("polygon", { class: "band", points: [...edge(0), ...edge(1).reverse()].join(" ") }),
    svg("path", { class: "trace", d: line.join("") }),
    text(50, 117, `${duration(span)} ago`), text(410, 117, "now", END));
}

// Each state has a row of its own, so that it reads without colour.
const ROWS = { kept: "lookout kept", lapsed: "no lookout", empty: "nobody there", unknown: "not known" };
export function timeline(spells) {
  const span = Math.max(10, -(spells[0]?.[0] ?? 0));
  const x = (s) => 950 + (s / span) * 850;
  const names = Object.keys(ROWS);
  return svg("svg", { viewBox: "0 0 960 105", role: "img", "aria-label": "The watch so far" },
    names.flatMap((name, row) => [
      text(92, 15 + 21 * row, ROWS[name], END), svg("path", { class: "grid", d: `M100 ${10 + 21 * row}H950` })]),
    spells.filter(([, doing]) => names.includes(doing)).map(([from, doing, to], n) => {
      const until = Math.min(spells[n + 1]?.[0] ?? 0, to + 30);
      const size = { x: x(from), y: 2 + 21 * names.indexOf(doing), width: Math.max(x(until) - x(from), 1), height: 16 };
      return svg("rect", { class: `spell ${doing}`, ...size });
    }),
    text(100, 101, `${duration(span)} ago`), text(950, 101, "now", END));
}
