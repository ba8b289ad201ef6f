// The lines that tie each question to its answers. Each question gets a lane, as branches do in a commit graph.

import { element } from "./dom.js";

const LANES = 6;
const COLOURS = 4;

/** For each row, the pieces of line that cross it, and the colour of each question. */
export function threads(rows) {
  const members = new Map();
  rows.forEach((row, i) => row.links.forEach((j) => members.set(j, [...(members.get(j) ?? [j]), i])));
  const pieces = rows.map(() => []), colours = new Map(), busyUntil = new Array(LANES).fill(-1);
  const spans = [...members].map(([question, all]) => [question, all, Math.min(...all), Math.max(...all)]);
  for (const [question, all, first, last] of spans.sort((a, b) => a[2] - b[2])) {
    const colour = colours.size % COLOURS, lane = busyUntil.findIndex((until) => until < first);
    colours.set(question, colour);
    if (lane < 0) continue; // The label still names and quotes its question.
    busyUntil[lane] = last;
    for (let i = first; i <= last; i++) {
      const shape = [i > first && "up", i < last && "down", all.includes(i) && "joined", i === question && "origin"];
      pieces[i].push({ lane, classes: `thread colour-${colour} ${shape.filter(Boolean).join(" ")}` });
    }
  }
  return { pieces, colours };
}

export function threadElement({ lane, classes }) {
  const line = element("i", { class: classes });
  line.style.setProperty("--lane", lane);
  return line;
}
