function build(selector, make) {
  const element = document.querySelector(selector);
  return element && make(element);
}

const transcript = build("#transcript", (section) => new Transcript(section));
const [storyboard, chapters, screenText] = ["#storyboard", "#chapters", "#screen-text"].map((section) =>
  build(`${section} ol`, (list) => new TimedList(list)),
);
const player = build("#player", (section) => new Player(section, showTime));
build("#picture", (image) => loadFirst(image, JSON.parse(image.dataset.links), () => (image.hidden = true)));

function showTime(time) {
  for (const list of [transcript, storyboard, chapters, screenText]) list?.mark(time);
  player.showStill((storyboard?.current ?? storyboard?.items[0])?.querySelector("img")?.src);
}

/** Goes to the time in a link such as "#t=12.5", and says whether it had one. */
function jump(hash) {
  const time = Number(/^#t=([\d.]+)$/.exec(hash)?.[1]);
  if (!player || Number.isNaN(time)) return false;
  player.seek(time);
  transcript?.follow();
  if (!player.isPlayable) {
    // With nothing to watch, take the reader to what is said then, or else to what is shown.
    const isSpoken = time < Number(transcript?.current?.dataset.end);
    const item = (isSpoken ? null : storyboard?.current) ?? transcript?.current;
    item?.firstElementChild.focus();
  }
  return true;
}

document.addEventListener("click", (event) => {
  if (!event.ctrlKey && !event.metaKey && jump(event.target.closest("a")?.hash)) event.preventDefault();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && transcript && event.target !== transcript.box && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    transcript.box.focus();
  }
});
addEventListener("hashchange", () => jump(location.hash));
jump(location.hash);
