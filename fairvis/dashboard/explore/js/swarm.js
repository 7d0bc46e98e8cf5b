// Spreading dots up and down so that each can be seen and hit. Their x is never moved.

const SMALLEST_RADIUS = 2.5;
// Among this many neighbours there is no free place, and looking for one is slow.
const HEAP = 60;
// Lying on a name's line is as bad as overlapping a neighbour by two pixels.
const ON_A_LINE = 4;
const SCALES = [1, 0.85, 0.72, 0.6];
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** Area in proportion to people, down to a size that can still be hit. Crowds get smaller dots. */
function radiusScale(groups, height) {
  const largest = Math.max(...groups.map((group) => group.people));
  const most = Math.max(Math.min(height / 7.5, 20, 150 / Math.sqrt(groups.length)), 7);
  const roomy = Math.min(Math.max(height / 32, SMALLEST_RADIUS + 1), 36 / Math.sqrt(groups.length), 6);
  const least = Math.max(roomy, SMALLEST_RADIUS);
  return (count) => Math.max(most * Math.sqrt(count / largest), least);
}

/** Give each dot a y within ±reach: the free place nearest the middle, or the least crowded.
 * Named dots come first, from the smallest, and the others keep off the lines that rise from them. */
function spread(dots, reach) {
  const placed = [];
  for (const dot of dots.sort((a, b) => b.isNamed - a.isNamed || (a.isNamed ? a.r - b.r : b.r - a.r))) {
    const near = placed.filter((other) => Math.abs(other.x - dot.x) < other.r + dot.r + 1);
    const room = Math.max(reach - dot.r, 0);
    const scattered = (((placed.length * GOLDEN_RATIO) % 1) * 2 - 1) * room;
    dot.y = near.length > HEAP ? scattered : freestPlace(dot, near, room);
    placed.push(dot);
  }
  return placed;
}

/** As `spread`, with the dots that `dotsAt(scale)` gives made smaller until none lies on another. */
function spreadApart(dotsAt, reach) {
  const lieOn = (a, b) => a !== b && Math.hypot(a.x - b.x, a.y - b.y) < a.r + b.r - 1;
  let dots;
  for (const scale of SCALES) {
    dots = spread(dotsAt(scale), reach);
    if (dots.length > HEAP || !dots.some((a) => dots.some((b) => lieOn(a, b)))) break;
  }
  return dots;
}

function freestPlace(dot, near, room) {
  let [best, least] = [0, Infinity];
  for (let step = 0; step <= room && least > 0; step++) {
    const y = step % 2 ? -step : step;
    const overlap = overlapAt(dot, y, near, least);
    if (overlap < least) [best, least] = [y, overlap];
  }
  return best;
}

function overlapAt(dot, y, near, enough) {
  let overlap = 0;
  for (const other of near) {
    const depth = other.r + dot.r + 1 - Math.sqrt((other.x - dot.x) ** 2 + (other.y - y) ** 2);
    if (other.isNamed && y < other.y && Math.abs(other.x - dot.x) < dot.r) overlap += ON_A_LINE;
    if (depth > 0 && (overlap += depth * depth) >= enough) break;
  }
  return overlap;
}

/** The dot whose centre is nearest, of those under or just beside the pointer. */
function dotAt(dots, x, y) {
  let [nearest, least] = [null, Infinity];
  for (const dot of dots) {
    const distance = Math.hypot(dot.x - x, dot.y - y);
    if (distance < dot.r + 8 && distance < least) [nearest, least] = [dot, distance];
  }
  return nearest;
}
