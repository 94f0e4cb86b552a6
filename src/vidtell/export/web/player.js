/** Points a picture or player at each link in turn until one loads. */
function loadFirst(element, links, onFailure) {
  const rest = [...links];
  element.onerror = () => (rest.length ? (element.src = rest.shift()) : onFailure());
  element.onerror();
}

/** The video and its captions. It keeps the time even when nothing can be played. */
class Player {
  #time = 0;

  constructor(section, onTime) {
    const { links, captions, language } = JSON.parse(section.querySelector("script").textContent);
    this.video = section.querySelector("video");
    this.still = section.querySelector("#still");
    this.trouble = section.querySelector("#trouble");
    this.onTime = onTime;

    this.video.addEventListener("timeupdate", () => {
      if (this.video.readyState) onTime((this.#time = this.video.currentTime));
    });
    this.video.addEventListener("loadedmetadata", () => {
      if (this.#time) this.video.currentTime = this.#time;
      const isBlind = section.classList.contains("picture") && !this.video.videoWidth;
      this.#say(isBlind ? "This browser plays the sound but not the picture. Choose a copy in another format." : "");
    });
    this.trouble.querySelector("input").addEventListener("change", ({ target: { files } }) => {
      if (files.length) this.#load([URL.createObjectURL(files[0])], "This browser cannot play that file.");
    });
    this.#addCaptions(captions, language);
    this.#load(
      links,
      links.length ? "The file has moved, or this browser cannot play it." : "No recording is linked to this report.",
    );
  }

  get isPlayable() {
    return !this.video.hidden;
  }

  seek(time) {
    this.#time = time;
    if (this.video.readyState) this.video.currentTime = time;
    this.onTime(time);
  }

  /** Stands a storyboard picture in for a video that cannot be played. */
  showStill(link) {
    this.still.hidden = this.isPlayable || !link;
    if (!this.still.hidden) this.still.src = link;
  }

  #load(links, failure) {
    this.video.hidden = false;
    this.still.hidden = true;
    loadFirst(this.video, links, () => {
      this.video.hidden = true;
      this.#say(`${failure} Times still lead to the transcript and pictures.`);
      queueMicrotask(() => this.onTime(this.#time));
    });
  }

  #say(message) {
    this.trouble.hidden = !message;
    this.trouble.querySelector("p").textContent = message;
  }

  #addCaptions(captions, language) {
    if (!captions.length) return;
    // A page opened from disk may not load a <track> file.
    const track = this.video.addTextTrack("captions", "Transcript", language ?? "");
    for (const [start, end, text] of captions) track.addCue(new VTTCue(start, end, text));
    track.mode = "showing";
  }
}
