// The addresses that an agent has sent its first tab to, and so where that tab may be now.

/** Stands for an address that cannot be foretold, such as after a POST, whose tab comes back blank. */
export const ANYWHERE = '*';
const BLANK = 'about:blank';

export class Trail {
  /** @type {{ urls: string[], started: number, answered?: number }[]} */
  #moves = [];
  /** @type {number[]} */
  #daemonDeaths = [];
  #safeAge;

  /** @param {number} safeAge After how many milliseconds an address has to outlive the daemon. */
  constructor(safeAge) {
    this.#safeAge = safeAge;
  }

  /**
   * Runs a call that takes the tab to one of `urls`.
   * @template T
   * @param {string[]} urls
   * @param {() => Promise<T>} call
   */
  async follow(urls, call) {
    const move = { urls, started: performance.now() };
    this.#moves = [...this.#moves.slice(-200), move];
    const answer = await call();
    move.answered = performance.now();
    return answer;
  }

  noteDaemonDeath() {
    this.#daemonDeaths.push(performance.now());
  }

  /** For a session that starts afresh. */
  forget() {
    this.#moves = [];
  }

  /** The latest address that no fault may have undone, and those after it. */
  possible() {
    const isSafe = ({ started, answered }) =>
      answered && this.#daemonDeaths.every(death => death < started || death > answered + this.#safeAge);
    const latest = this.#moves.findLastIndex(isSafe);
    if (latest < 0) return [ANYWHERE];
    // A navigation that heals its session starts from a blank tab, and stays there if it fails.
    return this.#moves.slice(latest).flatMap(({ urls, answered }) => (answered ? urls : [...urls, BLANK]));
  }
}
