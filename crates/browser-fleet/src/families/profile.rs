//! `browser_profile`: a batch or a reload, between a step that begins to measure and one that reports.

use std::sync::Arc;

use async_trait::async_trait;
use browser_driver::{Page, Profiling, Throttling};
use forge_primitives::Arguments;

use super::{
    batch::Batch,
    browser::BrowserFamily,
    steps::{self, Need, Steps},
};
use crate::{
    answer::Answer,
    engine::{Effect, Landing},
    error::Result,
    session::Session,
    tools::{Call, Origin, profile},
};

struct Measuring<'a> {
    browser: BrowserFamily<'a>,
    session: &'a Arc<Session>,
    call: Call<'a>,
    throttling: Throttling,
    batch: Batch<'a>,
    profiling: Option<(Page, Profiling)>,
    report: Answer,
}

impl Measuring<'_> {
    /// The index of the last step. With no calls, a reload is the only step that is profiled.
    fn last(&self) -> usize {
        self.batch.count().max(1) + 1
    }
}

#[async_trait]
impl Steps for Measuring<'_> {
    fn need(&self, index: usize) -> Option<Need> {
        (index <= self.last()).then_some(if index == self.last() { Need::Look } else { Need::Act })
    }

    async fn perform(&mut self, index: usize) -> Result<()> {
        let Self { browser, session, call, .. } = &*self;
        let caller = self.browser.caller;
        if index == 0 || index == self.last() {
            let opened = browser.open(session, Landing::AsBefore).await?;
            let engine = opened.engine();
            let call = *call;
            match self.profiling.take() {
                Some(begun) => {
                    self.report = opened.run(caller, Effect::Looks, profile::end(engine, call, begun)).await?
                }
                None => {
                    let beginning = profile::begin(engine, call, self.throttling);
                    self.profiling = Some(opened.run(caller, Effect::Looks, beginning).await?);
                }
            }
            return Ok(());
        }
        if self.batch.count() > 0 {
            self.batch.perform(index - 1).await
        } else {
            self.batch.perform_unlisted(*call).await
        }
    }
}

pub(crate) async fn run<'a>(
    browser: BrowserFamily<'a>,
    session: &'a Arc<Session>,
    name: &'a str,
    arguments: Arguments,
) -> Result<Answer> {
    let call = browser.call(session, name)?;
    browser.check(call, &arguments)?;
    let (calls, throttling) = profile::plan(arguments)?;
    let batch = Batch::new(browser, session, &calls, Origin::Step)?;
    let mut measuring =
        Measuring { browser, session, call, throttling, batch, profiling: None, report: Answer::default() };
    let halt = steps::run(browser, session, &mut measuring).await?.halt;
    let Measuring { batch, mut report, .. } = measuring;
    let mut whole = batch.into_answer();
    match halt {
        Some((_, error)) if !whole.is_error => whole.append(Answer::error(error.for_agent())),
        _ => {
            report.sections.drain(..).for_each(|section| whole.add(section.title, section.body));
            whole.append(report);
        }
    }
    Ok(browser.conclude(session, Ok(whole)))
}
