// Orders functions so that those that are alike stand side by side.

/** Two functions are alike if they share runs of this many bytes. */
const RUN = 8;
/** A run that more functions have is in gzip's reach wherever one stands. */
const MOST_SHARING = 60;
/** How many bytes back a function looks for its like. */
const WINDOW = 12_000;

/** @typedef {{ index: number, length: number, runs: Run[], seen: number }} Func `seen` counts its runs in the window. */
/** @typedef {{ owners: Func[], inWindow: number }} Run */

/**
 * Always takes next the function of which the largest share has been seen in the window.
 * @param {Buffer[]} bodies
 * @returns {number[]} Indices of `bodies`.
 */
export function bySimilarity(bodies) {
  /** @type {Map<string, Run>} */
  const runs = new Map();
  const functions = bodies.map((body, index) => {
    /** @type {Func} */
    const owner = { index, length: body.length, runs: [], seen: 0 };
    const text = body.toString("latin1");
    for (let start = 0; start + RUN <= text.length; start++) {
      const key = text.slice(start, start + RUN);
      const owners = runs.get(key)?.owners;
      if (!owners) runs.set(key, { owners: [owner], inWindow: 0 });
      else if (owners.at(-1) !== owner) owners.push(owner);
    }
    return owner;
  });
  for (const run of runs.values()) {
    if (run.owners.length > 1 && run.owners.length <= MOST_SHARING) for (const owner of run.owners) owner.runs.push(run);
  }

  let windowLength = 0;
  /**
   * Moves a function into the window, or out of it.
   * @param {Func} moved
   * @param {1 | -1} step
   */
  function move(moved, step) {
    windowLength += step * moved.length;
    for (const run of moved.runs) {
      const wasSeen = run.inWindow > 0;
      run.inWindow += step;
      if (wasSeen !== run.inWindow > 0) for (const owner of run.owners) owner.seen += step;
    }
  }

  const share = (/** @type {Func} */ { seen, length }) => seen / (length + 20);
  const ordered = [];
  /** @type {Func[]} */
  const window = [];
  while (functions.length > 0) {
    const next = functions.reduce((best, other) => (share(other) > share(best) ? other : best));
    functions.splice(functions.indexOf(next), 1);
    ordered.push(next.index);
    window.push(next);
    move(next, 1);
    while (windowLength > WINDOW && window.length > 1) move(/** @type {Func} */ (window.shift()), -1);
  }
  return ordered;
}
