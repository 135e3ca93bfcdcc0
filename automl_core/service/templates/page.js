// The pages work without this. It keeps a run's progress up to date, and a table's choices saved.
const byId = id => document.getElementById(id);
const parsed = async answer => new DOMParser().parseFromString(await answer.text(), "text/html");

// In place, so that the keyboard's focus stays where it is.
function copy(page, ...ids) {
  for (const id of ids) {
    const [old, fresh] = [byId(id), page.getElementById(id)];
    if (old && fresh && old.innerHTML !== fresh.innerHTML) old.innerHTML = fresh.innerHTML;
  }
}

async function follow() {
  try {
    const answer = await fetch(location.href, {signal: AbortSignal.timeout(20000)});
    const page = await parsed(answer);
    if (answer.status < 500 && !page.getElementById("silence")) return location.reload();
    if (!answer.ok) throw answer;
    copy(page, "status", "progress");
    document.title = page.title;
    byId("silence").hidden = true;
  } catch {
    byId("silence").hidden = false;
  }
  setTimeout(follow, 500);
}

// The server holds the choices, so Back, a reload and a refused upload all find them there.
function keepSaved(form) {
  let saves = Promise.resolve(), unsaved = 0, changes = 0;
  async function save() {
    const fields = new FormData(form);
    fields.delete("file");
    fields.set("save", "1");
    await fetch(form.action, {method: "POST", body: fields}).catch(() => {});
    form.ariaBusy = String(--unsaved > 0);
  }
  async function listValues() {
    const change = ++changes;
    await saves;
    if (change !== changes) return;
    const page = await parsed(await fetch(location.href));
    if (change === changes) copy(page, "positive", "censored");
  }
  form.addEventListener("change", ({target}) => {
    const otherValues = target.id === "event" || (target.id === "target" && !byId("event").value);
    if (otherValues) [byId("positive").value, byId("censored").innerHTML] = ["", ""];
    form.ariaBusy = String(++unsaved > 0);
    saves = saves.then(save);
    if (otherValues) listValues();
  });
  form.addEventListener("submit", event => {
    if (!unsaved) return;
    event.preventDefault();  // or a slow save could undo what this sends
    saves.then(() => form.requestSubmit(event.submitter));
  });
  addEventListener("pageshow", event => event.persisted && location.reload());
}

if (byId("silence")) setTimeout(follow, 500);
if (byId("choices")) keepSaved(byId("choices"));
