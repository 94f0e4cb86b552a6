/** Drops case and accents but keeps the length, so that a match has the same place in the original. */
function fold(text) {
  return text
    .replace(/[\u00c0-\u024f\u1e00-\u1eff]/g, (letter) => letter.normalize("NFD")[0])
    .replaceAll("’", "'")
    .toLowerCase();
}

/** The transcript. It follows playback until the reader scrolls or searches. */
class Transcript extends TimedList {
  #following = true;
  #ownScroll = 0;

  constructor(section) {
    super(section.querySelector("ol"));
    this.list = section.querySelector("ol");
    this.box = section.querySelector("input");
    this.matches = section.querySelector("#matches");
    this.button = section.querySelector("#follow");
    this.lines = this.items.map((item) => {
      const element = item.querySelector(".text");
      const text = element.textContent.normalize();
      return { item, element, text, folded: fold(text) };
    });

    this.box.addEventListener("input", () => this.#search());
    this.box.addEventListener("keydown", ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) this.list.querySelector("li:not([hidden]) a")?.click();
    });
    this.list.addEventListener("scroll", () => this.#noticeReader());
    this.button.addEventListener("click", () => {
      this.follow();
      this.current?.firstElementChild.focus({ preventScroll: true });
    });
  }

  mark(time) {
    const changed = super.mark(time);
    this.#noticeReader();
    if (changed && this.#following) this.#scrollToCurrent();
    return changed;
  }

  /** Shows the current line, clearing a search that hides it. */
  follow() {
    if (this.current?.hidden) {
      this.box.value = "";
      this.#search();
    }
    this.#setFollowing(true);
    this.#scrollToCurrent();
  }

  #noticeReader() {
    if (Math.abs(this.list.scrollTop - this.#ownScroll) > 2) this.#setFollowing(false);
  }

  #setFollowing(following) {
    this.#following = following;
    this.button.hidden = following || !this.current;
  }

  #scrollToCurrent() {
    if (this.current && !this.current.hidden) {
      this.list.scrollTop = this.current.offsetTop - this.list.clientHeight / 3;
      if (!this.list.contains(document.activeElement)) this.moveTabStop(this.current);
    }
    this.#ownScroll = this.list.scrollTop;
  }

  #search() {
    const query = fold(this.box.value.trim().normalize());
    for (const { item, element, text, folded } of this.lines) {
      item.hidden = !folded.includes(query);
      if (query && !item.hidden) element.replaceChildren(...highlighted(text, folded, query));
      else if (element.childElementCount) element.textContent = text;
    }
    const found = this.items.filter((item) => !item.hidden);
    this.matches.textContent = query && `${found.length || "No"} ${found.length === 1 ? "line" : "lines"}`;
    this.moveTabStop(found[0]);
    this.list.scrollTop = this.#ownScroll = 0;
    this.#setFollowing(!query);
    if (!query) this.#scrollToCurrent();
  }
}

function* highlighted(text, folded, query) {
  let from = 0;
  for (let at; (at = folded.indexOf(query, from)) >= 0; from = at + query.length) {
    yield text.slice(from, at);
    yield Object.assign(document.createElement("mark"), { textContent: text.slice(at, at + query.length) });
  }
  yield text.slice(from);
}
