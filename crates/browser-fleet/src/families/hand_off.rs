//! `browser_hand_off` and `browser_annotate`. The first call opens a hand-off, which the session then sees to its end.

use std::{ops::ControlFlow, sync::Arc, time::Duration};

use browser_driver::Page;
use forge_primitives::{
    Arguments, PageId, Update,
    catalogue::{HAND_OFF, ToolId},
};

use super::browser::BrowserFamily;
use crate::{
    Error,
    activity::{Entry, OpenEntry, Outcome},
    answer::{Answer, Line, Standing, Title},
    caller::Caller,
    config::EngineName,
    engine::{Effect, Landing},
    error::Result,
    flow::{Recorded, Span, Step},
    handoff::{Choice, Ending, Request, Subject, Verdict, notify_desktop},
    session::{Opened, Session},
    tools::{self, Call},
};

const MAX_REASON_CHARS: usize = 20_000;
const MAX_TOLD_WRITES: usize = 3;
/// A browser that quits closes its tabs first, so a closed popup is an ending only if the browser outlasts it.
const QUIT_GRACE: Duration = Duration::from_millis(200);

/// How a call waits for the person.
#[derive(Clone, Copy)]
pub(crate) struct Patience {
    pub limit: Option<Duration>,
    /// Whether the call that opens a hand-off comes back at once, for its client to show the link.
    pub returns_link: bool,
}

impl BrowserFamily<'_> {
    pub async fn ask_person(self, session: &Arc<Session>, subject: Subject, patience: Patience) -> Result<Answer> {
        session.record().for_caller(self.caller).check_fence(self.caller)?;
        if session.attendance.asked_for(&subject).is_none() {
            self.check_subject(session, &subject)?;
        }
        let request = tokio::select! {
            biased;
            request = session.attendance.until_asked_for(&subject) => request,
            turn = self.sessions.take_turn(session, self.caller) => {
                let _turn = turn?;
                match self.open_request(session, subject.clone()).await {
                    Ok(ControlFlow::Continue(request)) if patience.returns_link => return Ok(invitation(&request)),
                    Ok(ControlFlow::Continue(request)) => request,
                    Ok(ControlFlow::Break(refusal)) => return Ok(self.refuse_to_ask(session, Ok(refusal))),
                    Err(error) => return Ok(self.refuse_to_ask(session, Err(error))),
                }
            }
        };
        let outcome = request.wait(self.caller, patience.limit).await;
        Ok(self.conclude(session, outcome.map(|answer| answer.unwrap_or_else(|| still_waiting(&request)))))
    }

    fn refuse_to_ask(self, session: &Session, refusal: Result<Answer>) -> Answer {
        let answer = self.conclude(session, refusal);
        session.trail(self.caller).add(super::entries::of_whole(HAND_OFF, &answer, self.caller));
        answer
    }

    fn check_subject(self, session: &Arc<Session>, subject: &Subject) -> Result<()> {
        let Subject::Work { reason, tab } = subject else { return Ok(()) };
        if session.engine_for(self.caller) == EngineName::Playwright {
            return Err(Error::refused(
                "A hand-off needs the native engine, and this session is on the playwright engine.",
            ));
        }
        if reason.chars().count() > MAX_REASON_CHARS {
            return Err(Error::Argument(format!("reason: it has at most {MAX_REASON_CHARS} characters")));
        }
        own_page(session, tab).map(drop)
    }

    /// The caller has the session's turn.
    async fn open_request(self, session: &Arc<Session>, subject: Subject) -> Result<ControlFlow<Answer, Request>> {
        let (opened, page) = match &subject {
            Subject::Work { tab, .. } => own_page(session, tab)?,
            Subject::Annotation | Subject::Approval(_) => {
                let opened = self.sessions.open(session, self.caller, Landing::AsBefore).await?;
                let finding = tools::page_to_mark(opened.engine(), self.call_of(session, ToolId::Annotate));
                match opened.run(self.caller, Effect::Looks, finding).await? {
                    ControlFlow::Continue(page) => (opened, page),
                    ControlFlow::Break(refusal) => return Ok(ControlFlow::Break(refusal)),
                }
            }
        };
        if page.context().options().has_windows && matches!(subject, Subject::Work { .. }) {
            // The person can still find the window, or use the live view.
            let _ = page.bring_to_front().await;
        }
        let request = Request::new(subject, &session.id, &page, self.caller, self.links)?;
        session.attendance.hand_off(request.clone());
        let mut listed = request.listed();
        listed.reason = self.caller.redact(listed.reason);
        notify_desktop(&listed, &self.caller.settings.environment);
        let cause = session.retained.requests.begin_call();
        let entry = match listed.annotate {
            true => Entry::new(ToolId::Annotate.tool().name, Outcome::Unfinished),
            false => Entry::new(HAND_OFF, Outcome::Unfinished).on(listed.reason),
        };
        let entry = session.trail(self.caller).begin(Entry { page: Some(page.url()), ..entry }, Some(cause));
        let custody = Custody { session: session.clone(), opened, page, cause, caller: self.caller.detached() };
        let desks = self.sessions.desks.clone();
        let kept = request.clone();
        tokio::spawn(async move {
            custody.keep(&kept, entry).await;
            desks.changed.notify_waiters();
        });
        Ok(ControlFlow::Continue(request))
    }
}

/// What sees a hand-off to its end, whether or not a call is waiting.
struct Custody {
    session: Arc<Session>,
    opened: Opened,
    page: Page,
    /// The call that the person's requests belong to.
    cause: browser_driver::CallNumber,
    caller: Caller,
}

impl Custody {
    async fn keep(&self, request: &Request, entry: OpenEntry) {
        let outcome = self.opened.run(&self.caller, Effect::Stores, self.answer_to(request)).await;
        // It has ended already unless its session or its browser did first.
        let _ = request.end(Ending::Abandoned);
        let answer = outcome.unwrap_or_else(|error| {
            let cause = match error {
                Error::Interrupted(_) => "its session closed".to_owned(),
                error if error.is_crash() => "its tab closed, because its browser ended".to_owned(),
                error => format!("its page could not be read ({error})"),
            };
            let said = match request.ending() {
                Some(Ending::Answered(verdict)) => format!(". The person had just answered.{}", adding(&verdict)),
                _ => " before the person answered.".to_owned(),
            };
            Answer::error(format!("Error: The hand-off was abandoned: {cause}{said}"))
        });
        match request.ending() {
            Some(Ending::Answered(Verdict { choice, words, .. })) => {
                let outcome = match choice {
                    Choice::Done | Choice::Always => Outcome::Ok,
                    Choice::NotNow => Outcome::Declined,
                    Choice::Feedback => Outcome::Answered,
                };
                entry.end(outcome, words.as_deref());
            }
            _ if answer.is_error => entry.end(Outcome::Cancelled, answer.text(Title::Error).as_deref()),
            _ => entry.end(Outcome::Ok, None),
        }
        let listed = request.listed();
        if self.caller.records_steps && !answer.is_error && !listed.annotate {
            let arguments = Arguments::from_iter([("reason".into(), self.caller.redact(listed.reason).into())]);
            let step = Step { tool: HAND_OFF.into(), arguments, ..Step::default() };
            let span = Some(Span {
                cause: self.cause,
                began: tokio::time::Instant::now(),
                ended: tokio::time::Instant::now(),
            });
            self.session.steps.entered.lock().clear();
            self.session.steps.add(Recorded { step, span, ..Recorded::default() });
        }
        self.session.touch(false);
        self.session.attendance.conclude(answer);
    }

    async fn answer_to(&self, request: &Request) -> Result<Answer> {
        let is_annotation = request.listed().annotate;
        tokio::select! {
            biased;
            _ = request.until_ended() => {}
            end = self.page.ended() => {
                let is_normal = !is_annotation && matches!(end, browser_driver::Error::PageClosed) && self.was_popup().await;
                // The person may have answered meanwhile.
                let _ = request.end(if is_normal { Ending::PopupClosed } else { Ending::Abandoned });
            }
        }
        Ok(match request.until_ended().await {
            Ending::Answered(verdict) if is_annotation => {
                let call = Call::new(&self.session, &self.caller, ToolId::Annotate.tool());
                tools::run(self.opened.engine(), call, tools::annotation_of(verdict)).await?
            }
            Ending::Answered(verdict) => {
                let mut answer = word_verdict(&verdict);
                answer.add_notes(self.unsent_writes());
                answer
            }
            Ending::PopupClosed => Answer::result(
                "The popup has closed, as one does when the person is done with it. Take a snapshot to see the page that opened it.",
            ),
            Ending::Withdrawn => Answer::error("The hand-off was withdrawn."),
            Ending::Abandoned if is_annotation => {
                Answer::error("Error: The tab closed before the person annotated it.")
            }
            Ending::Abandoned => {
                Answer::error("The hand-off was abandoned: its tab closed before the person answered.")
            }
        })
    }

    /// The person may think that they have signed in, although the policy has stopped their form.
    fn unsent_writes(&self) -> Vec<String> {
        let writes = self.session.retained.requests.writes_since(self.cause);
        let is_made_up_for =
            |index: usize| writes[index..].iter().any(|it| it.has_left() && it.label() == writes[index].label());
        let unsent = (0..writes.len()).filter(|index| !is_made_up_for(*index)).map(|index| &writes[index]);
        let sentence = |write: &browser_driver::Request| {
            let why = match write.outcome() {
                browser_driver::Outcome::NotSent(why) => why.to_string(),
                _ => "it still waits for approval".to_owned(),
            };
            self.caller
                .redact(format!("What the person did may be incomplete: {} was not sent ({why}).", write.label()))
        };
        unsent.take(MAX_TOLD_WRITES).map(sentence).collect()
    }

    async fn was_popup(&self) -> bool {
        if !self.page.is_popup() {
            return false;
        }
        tokio::time::sleep(QUIT_GRACE).await;
        self.session.visible_pages().iter().any(|page| page.failure().is_none())
    }
}

fn own_page(session: &Arc<Session>, tab: &PageId) -> Result<(Opened, Page)> {
    let page = session.visible_pages().into_iter().find(|page| page.id() == tab.as_str());
    Opened::now(session).zip(page).ok_or_else(|| {
        Error::Refused(format!("You have no tab with the page id {tab}. browser_tabs lists yours under \"Page ids\"."))
    })
}

fn still_waiting(request: &Request) -> Answer {
    let text = format!(
        "Still waiting for the person. Make sure that they have this: {}\n\
        Then repeat this call, without waitSeconds 0, to go on waiting or to get their answer. \
        Other calls in this session wait until then.",
        request.listed().directions()
    );
    Answer { standing: Some(Standing::Open), ..Answer::result(Line::own(text)) }
}

/// The answer that a client turns into a request to open the link. The session's notes wait for its retry.
fn invitation(request: &Request) -> Answer {
    let listed = request.listed();
    Answer { invitation: Some(Update::new(listed.reminder(), listed.link)), ..still_waiting(request) }
}

fn word_verdict(verdict: &Verdict) -> Answer {
    let added = adding(verdict);
    let (standing, answer) = match verdict.choice {
        Choice::Done | Choice::Always => {
            return Answer::result(format!(
                "The person is done. Take a snapshot to see the page as they left it.{added}"
            ));
        }
        Choice::NotNow => (
            Standing::Declined,
            format!("The person answered \"not now\". Go on without it, or ask again later.{added}"),
        ),
        Choice::Feedback => (Standing::Answered, format!("The person answered in words: {}", quoted(verdict))),
    };
    Answer { standing: Some(standing), ..Answer::error(answer) }
}

fn adding(verdict: &Verdict) -> String {
    verdict.words.as_ref().map(|_| format!(" They add: {}", quoted(verdict))).unwrap_or_default()
}

fn quoted(verdict: &Verdict) -> serde_json::Value {
    verdict.words.as_deref().unwrap_or_default().into()
}
