/** A list of links in time order. It marks the current one, and is one tab stop with arrow keys inside. */
class TimedList {
  current = null;

  constructor(list) {
    this.items = [...list.children];
    this.starts = this.items.map((item) => Number(item.dataset.start));
    for (const link of list.querySelectorAll("a")) link.tabIndex = -1;
    this.moveTabStop(this.items[0]);
    list.addEventListener("focusin", ({ target }) => this.moveTabStop(target.closest("li")));
    list.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** Marks the last item that has started by `time`, and says whether that is a change. */
  mark(time) {
    // A player lands on a frame, which can be a little before the time asked for.
    const item = this.items[this.starts.findLastIndex((start) => start <= time + 0.05)] ?? null;
    if (item === this.current) return false;
    this.current?.firstElementChild.removeAttribute("aria-current");
    item?.firstElementChild.setAttribute("aria-current", "true");
    this.current = item;
    return true;
  }

  moveTabStop(item) {
    const link = item?.querySelector("a");
    if (!link) return;
    if (this.tabStop) this.tabStop.tabIndex = -1;
    link.tabIndex = 0;
    this.tabStop = link;
  }

  #onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const shown = this.items.filter((item) => !item.hidden);
    const at = shown.indexOf(event.target.closest("li"));
    const moves = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: shown.length - 1 };
    const link = shown[moves[event.key]]?.querySelector("a");
    if (!link) return;
    event.preventDefault();
    link.focus();
  }
}
