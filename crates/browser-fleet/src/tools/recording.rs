//! Keeps a call as a step of its session: with its elements described, and with what followed.

use std::{collections::HashMap, time::Duration};

use browser_driver::{FrameId, Page, SignsWanted, Target, Whereabouts, is_ref};
use forge_primitives::Arguments;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Context, Scene, StepKind, aim_of};
use crate::{
    caller::Caller,
    flow::{Portrait, Recorded, Sequel, Step, address_pattern, elements_in},
};

/// A call is not held up for longer by describing one element.
const PORTRAIT_LIMIT: Duration = Duration::from_secs(5);
/// What an agent says of an element for a person to read. The portrait says more.
const DESCRIPTIONS: [&str; 3] = ["element", "startElement", "endElement"];
const SECRET_MARK: &str = "<secret>";

pub(super) struct Recording {
    recorded: Recorded,
    page: Option<Page>,
    before: Scene,
}

/// The elements of a call, described as its tool finds them: a form may show a field only once another is filled.
pub(super) struct Portraits {
    reads: bool,
    by_target: Mutex<HashMap<String, Described>>,
}

struct Described {
    portrait: Portrait,
    is_password: bool,
    frame: FrameId,
}

async fn describe(page: &Page, at: Whereabouts<'_>, reads: bool) -> Option<Described> {
    let found =
        tokio::time::timeout(PORTRAIT_LIMIT, page.unless_modal(page.portray(at, reads))).await.ok()??.ok()??;
    Some(Described {
        portrait: serde_json::from_value(found.portrait).ok()?,
        is_password: found.is_password,
        frame: found.frame,
    })
}

impl Portraits {
    pub async fn portray(&self, page: &Page, text: &str, target: &Target) {
        let Some(mut described) = describe(page, Whereabouts::Target(target), self.reads).await else { return };
        let wording = tokio::time::timeout(PORTRAIT_LIMIT, page.unless_modal(page.target(text, "javascript")));
        described.portrait.locator = wording.await.ok().flatten().and_then(Result::ok).map(|worded| worded.locator);
        described.portrait.selector = (!names_ref(text)).then(|| text.to_owned());
        self.by_target.lock().insert(text.to_owned(), described);
    }
}

fn names_ref(target: &str) -> bool {
    is_ref(target) || target.contains("aria-ref=")
}

impl Recording {
    /// There is none unless the caller records steps, and this call is one.
    pub async fn begin(cx: &mut Context<'_>, arguments: &Arguments) -> Option<Self> {
        let kind = cx.tool.step_kind(arguments).filter(|_| cx.caller.records_steps)?;
        // Code may do anything to the element that it is given, but its words are most often what is wanted.
        let reads = kind != StepKind::Does;
        cx.portraits = Some(Portraits { reads, by_target: Mutex::default() });
        let mut step = Step { tool: cx.tool.name.to_owned(), arguments: arguments.clone(), ..Step::default() };
        let (tabs, current) = cx.live.tabs();
        let page = tabs.get(current).map(|tab| tab.page.clone());
        let mut before = Scene::default();
        if let Some(page) = &page {
            before = if cx.tool.navigates() { Scene::outside(page) } else { read_scene(page, None).await };
            cx.session.steps.note_arrival(
                page.id(),
                &before.address,
                before.heading().filter(|it| is_plain(it, cx.caller)),
            );
            step.after = before.signs.as_ref().and_then(|signs| signs.fresh_text.clone());
            if let Some(aim) = aim_of(cx.tool, arguments) {
                step.on = describe(page, aim, false).await.map(|it| it.portrait);
            }
        }
        let meant = arguments.get("index").and_then(Value::as_f64).and_then(|index| tabs.get(index as usize));
        step.tab = meant.map(|tab| address_pattern(&tab.page.url(), ""));
        let recorded = Recorded { step, navigates: cx.tool.navigates(), reads, ..Recorded::default() };
        Some(Self { recorded, page, before })
    }

    pub async fn end(self, cx: &mut Context<'_>) {
        let Self { mut recorded, page, before } = self;
        let described = cx.portraits.take().map(|it| it.by_target.into_inner()).unwrap_or_default();
        let current = cx.live.current_tab().map(|tab| tab.page);
        // A call on tabs ends in the one that it has chosen, and any other in its own.
        let stays = cx.tool.may_send() || cx.tool.only_looks();
        if let Some(page) = page.filter(|_| stays).or(current) {
            let after = read_scene(&page, described.values().next().map(|it| &it.frame)).await;
            if stays
                || recorded.step.arguments.contains_key("url")
                || recorded.step.arguments.is_empty() && !cx.tool.closes_tab
            {
                recorded.step.then = sequel(&before, &after, cx.tool.may_send(), !stays);
                // A page saves its layout or a draft when it sees fit, and that may fall into any step.
                if !recorded.step.is_press() {
                    recorded.step.then.sends = None;
                }
            }
            recorded.ended_on = Some((page.id().to_owned(), after.address));
        }
        name_secrets(&mut recorded.step, cx.caller);
        let names_secret = recorded.step.typed().iter().any(|text| cx.caller.has_secret(text));
        recorded.types_password = described.values().any(|it| it.is_password) && !names_secret;
        put_portraits(&mut recorded, &described, cx.tool.only_looks());
        hide_secrets(&mut recorded, cx.caller);
        cx.session.steps.add(recorded);
    }
}

async fn read_scene(page: &Page, frame: Option<&FrameId>) -> Scene {
    Scene::read(page, SignsWanted { follows_text: true, ..SignsWanted::default() }, frame).await
}

fn sequel(before: &Scene, after: &Scene, may_send: bool, navigates: bool) -> Sequel {
    let sent = after.writes_since(before).next().filter(|_| may_send);
    let has_moved = navigates || address_pattern(&after.address, "") != address_pattern(&before.address, "");
    let is_there = !after.is_closed && after.dialog.is_none() && after.tally.downloads == before.tally.downloads;
    Sequel {
        sends: sent.map(|write| format!("{} {}", write.method, address_pattern(&write.url, &before.address))),
        address: (is_there && (has_moved || sent.is_some()))
            .then(|| address_pattern(&after.address, if navigates { "" } else { &before.address })),
        heading: after
            .heading()
            .filter(|heading| navigates || before.signs.is_some() && Some(heading) != before.heading().as_ref()),
        dialog: after.dialog.as_deref().map(with_any_numbers),
        file_chooser: after.has_file_chooser,
        download: after.tally.downloads > before.tally.downloads,
        closes: after.is_closed,
        complains: may_send && after.complaint_since(before).is_some(),
        fails: after.refusal_since(before).is_some(),
    }
}

fn with_any_numbers(message: &str) -> String {
    let pieces = message.split(|it: char| it.is_ascii_digit());
    let last = pieces.clone().count() - 1;
    let kept = pieces.enumerate().filter(|(index, piece)| !piece.is_empty() || *index == 0 || *index == last);
    Vec::from_iter(kept.map(|(_, piece)| piece)).join("*")
}

fn put_portraits(recorded: &mut Recorded, described: &HashMap<String, Described>, only_looks: bool) {
    let arguments = &mut recorded.step.arguments;
    for element in elements_in(arguments) {
        let target = element.as_str().unwrap_or_default();
        match described.get(target) {
            Some(found) => *element = found.portrait.to_json(),
            None if target.is_empty() || only_looks && !recorded.reads && names_ref(target) => *element = Value::Null,
            None if names_ref(target) => recorded.flaw = Some("the page did not let its element be described"),
            None => {}
        }
    }
    // A flow that wrote its baseline anew on each run would never find a difference.
    arguments.shift_remove("update");
    arguments.retain(|key, value| !(DESCRIPTIONS.contains(&key.as_str()) || key == "target" && value.is_null()));
    for field in arguments.get_mut("fields").and_then(Value::as_array_mut).into_iter().flatten() {
        crate::json::remove(field, &["name", "element"]);
    }
}

/// A secret that was typed as its value is typed by its name from now on.
fn name_secrets(step: &mut Step, caller: &Caller) {
    for text in step.typed() {
        if let Some((name, _)) = caller.secret_values().iter().find(|(_, value)| !value.is_empty() && *value == text) {
            name.clone_into(text);
        }
    }
}

fn is_plain(text: &str, caller: &Caller) -> bool {
    caller.redact(text.to_owned()) == text
}

fn hide_secrets(recorded: &mut Recorded, caller: &Caller) {
    if !caller.redactor.is_active() {
        return;
    }
    let step = &mut recorded.step;
    for text in [&mut step.after, &mut step.then.heading, &mut step.then.address] {
        text.take_if(|text| !is_plain(text, caller));
    }
    let mut json = json!(step);
    caller.redactor.redact_strings(&mut json);
    *step = serde_json::from_value(json).unwrap_or_default();
    let mut rest = step.arguments.clone();
    elements_in(&mut rest).into_iter().for_each(|element| *element = Value::Null);
    if json!(rest).to_string().contains(SECRET_MARK) {
        recorded.flaw = Some("a secret stands in its arguments, and a flow can only type one by its name");
    }
}
