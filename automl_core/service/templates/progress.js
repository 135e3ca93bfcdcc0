// Keeps a run's progress up to date in place, so that the keyboard's focus stays where it is.
setTimeout(async function look() {
  const silence = document.getElementById("silence");
  try {
    const answer = await fetch(location.href, {signal: AbortSignal.timeout(20000)});
    if (answer.status === 404) return location.reload();
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (!page.querySelector("[data-active]") && answer.ok) return location.reload();
    for (const id of ["status", "progress"]) {
      const [old, fresh] = [document, page].map(each => each.getElementById(id));
      if (old.innerHTML !== fresh.innerHTML) old.innerHTML = fresh.innerHTML;
    }
    document.title = page.title;
    silence.hidden = true;
  } catch {
    silence.hidden = false;
  }
  setTimeout(look, 1000);
}, 1000);
