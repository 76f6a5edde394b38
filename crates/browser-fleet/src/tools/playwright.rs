//! The tools that need real Playwright: snippets, its debugger, tracing and the recorder.

use std::{
    path::Path,
    pin::Pin,
    sync::Arc,
    time::{Duration, SystemTime},
};

use browser_driver::{MAX_RESULT_BYTES, Page, check_result_size};
use forge_primitives::catalogue::{Resume, RunCode};
use serde_json::{Value, json};

use super::{Context, Nothing};
use crate::{
    Error,
    answer::{Line, code::fence},
    config::Language,
    error::Result,
    fs::{errno, off_thread},
    node::Runner,
    read_text,
};

/// How long a snippet has to answer a dialog or file chooser itself, before the agent is asked to.
const MODAL_GRACE: Duration = Duration::from_secs(2);
const TRACE_STEP_LIMIT: Duration = Duration::from_secs(5);

/// Stops the runner unless the call gets to its end: there is no other way to stop a snippet.
struct StopOnCancel<'a>(Option<&'a Runner>);

impl Drop for StopOnCancel<'_> {
    fn drop(&mut self) {
        self.0.inspect(|runner| runner.stop("a call was cancelled while its code ran"));
    }
}

pub(super) async fn run_code(cx: &mut Context<'_>, RunCode { code, filename }: RunCode) -> Result<()> {
    let code = match filename.filter(|name| !name.is_empty()) {
        Some(name) => {
            cx.caller.off_thread(|caller| read_text(&caller.files.resolve(name)?).map_err(errno::unread)).await?
        }
        None => code
            .filter(|code| !code.is_empty())
            .ok_or_else(|| Error::refused("At least one of \"code\" or \"filename\" must be provided."))?,
    };
    let page = cx.page().await?;
    let runner = cx.live.runner(&page).await?;
    let begun = page.activity.begin_action().await;
    page.activity.until_begun().await;
    let running = runner.on_page(&page, "run", json!({ "code": code, "limit": MAX_RESULT_BYTES }), cx.caller);
    follow_snippet(cx, &runner, &page, Box::pin(running)).await?;
    cx.show_changes();
    page.dialogs.unless_modal(begun.settle(cx.patience())).await;
    cx.code(format!("await ({code})(page);"));
    Ok(())
}

/// What a snippet returned, as JSON. Of a result that is too large the runner sends only the length.
fn result_of(outcome: &Value) -> Result<Option<String>> {
    let json = outcome["json"].as_str();
    check_result_size(json.map_or(outcome["length"].as_u64().unwrap_or_default() as usize, str::len))?;
    Ok(json.map(str::to_owned))
}

pub(super) async fn resume(cx: &mut Context<'_>, Resume { step, location }: Resume) -> Result<()> {
    let location = location.filter(|text| !text.is_empty()).map(|text| parse_location(&text)).transpose()?;
    let page = cx.tab().await?.page;
    let runner = cx.live.runner(&page).await?;
    let running = runner.call("resume", json!({ "step": step == Some(true), "location": location }), cx.caller);
    follow_snippet(cx, &runner, &page, Box::pin(running)).await
}

fn parse_location(text: &str) -> Result<Value> {
    let Some((file, line)) = text.rsplit_once(':') else { return Ok(json!({ "file": text })) };
    let line: u32 = line.parse().map_err(|_| {
        Error::Refused(format!(
            "Invalid location \"{text}\", expected format is <file>:<line>, e.g. \"example.spec.ts:42\""
        ))
    })?;
    Ok(json!({ "file": file, "line": line }))
}

pub(super) async fn start_tracing(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let page = cx.page().await?;
    let runner = cx.live.runner(&page).await?;
    if cx.live.runners().iter().any(|runner| runner.state().trace.is_some()) {
        return Err(browser_driver::Error::Refused("Tracing has been already started".into()).into());
    }
    let files = &cx.caller.files;
    let chosen = &cx.live.config.launch_options.traces_dir;
    let folder = chosen.as_ref().map_or_else(|| files.output.join("traces"), |folder| files.workspace.join(folder));
    let claimed = folder.clone();
    let name = off_thread(move || claim_trace_name(&claimed)).await?;
    let started = runner.on_page(&page, "startTracing", json!({ "folder": folder, "name": name }), cx.caller);
    if let Err(error) = started.await {
        // The empty file only held the name, so it does no harm if it stays.
        let _ = tokio::fs::remove_file(folder.join(format!("{name}.trace"))).await;
        return Err(error);
    }
    cx.result("Trace recording started");
    link_trace(cx, "Action log", &folder, &name).await;
    runner.state().trace = Some((folder, name));
    Ok(())
}

/// Agents that share a folder can start in the same millisecond. The later one takes the next.
fn claim_trace_name(folder: &Path) -> Result<String> {
    std::fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
    let mut time = jiff::Timestamp::now().as_millisecond();
    loop {
        match std::fs::File::create_new(folder.join(format!("trace-{time}.trace"))) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => time += 1,
            created => return created.map(|_| format!("trace-{time}")).map_err(Error::file("write to", folder)),
        }
    }
}

pub(super) async fn stop_tracing(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let tracing = cx.live.runners().into_iter().find_map(|runner| Some((runner.clone().state().trace.take()?, runner)));
    let ((folder, name), runner) = tracing.ok_or_else(|| Error::Reported("Error: Tracing is not started".into()))?;
    runner.call("stopTracing", json!({}), cx.caller).await?;
    let trace = folder.join(format!("{name}.trace"));
    let started = name.trim_start_matches("trace-").parse().map(Duration::from_millis).unwrap_or_default();
    let started = SystemTime::UNIX_EPOCH + started;
    cx.caller.off_thread(move |caller| caller.files.finish_trace(&trace, started, &caller.redactor)).await?;
    cx.result("Trace recording stopped.");
    link_trace(cx, "Trace", &folder, &name).await;
    Ok(())
}

pub(super) async fn start_recording(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let page = cx.page().await?;
    let runner = cx.live.runner(&page).await?;
    if cx.live.runners().iter().any(|runner| runner.state().is_recording) {
        return Err(Error::refused("Recording is already in progress."));
    }
    let generator = match cx.caller.config().codegen {
        Language::Typescript | Language::None => "playwright-test",
        Language::Python => "python",
        Language::Java => "java",
        Language::Csharp => "csharp",
    };
    runner.on_page(&page, "startRecording", json!({ "language": generator }), cx.caller).await?;
    runner.state().is_recording = true;
    cx.result("Recording started. Call browser_stop_recording to retrieve the recorded actions.");
    Ok(())
}

pub(super) async fn stop_recording(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let Some(runner) = cx.live.runners().into_iter().find(|runner| std::mem::take(&mut runner.state().is_recording))
    else {
        return Err(Error::Reported(
            "Error: No recording in progress, use browser_start_recording to start one.".into(),
        ));
    };
    let actions = runner.call("stopRecording", json!({}), cx.caller).await?;
    let actions: Vec<&str> = actions.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let language = Some(cx.caller.config().codegen).filter(|language| *language != Language::None).unwrap_or_default();
    cx.result(match actions.join("\n").as_str() {
        "" => "Recording stopped. No actions were recorded.".to_owned(),
        code => format!("Recording stopped. Recorded actions:\n\n```{}\n{code}\n```", fence(language)),
    });
    cx.show_page();
    Ok(())
}

/// Waits until a snippet ends, is paused by the debugger, or is blocked by a modal that it does not answer.
async fn follow_snippet(
    cx: &mut Context<'_>,
    runner: &Arc<Runner>,
    page: &Page,
    mut running: Pin<Box<dyn Future<Output = Result<Value>> + Send>>,
) -> Result<()> {
    let mut guard = StopOnCancel(Some(runner));
    let outcome = loop {
        if let Some(outcome) = page.dialogs.unless_modal(&mut running).await {
            break Some(outcome);
        }
        tokio::select! {
            outcome = &mut running => break Some(outcome),
            () = page.dialogs.modals_answered() => {}
            () = tokio::time::sleep(MODAL_GRACE) => break None,
        }
    };
    guard.0 = None;
    let Some(outcome) = outcome.transpose()? else {
        let runner = runner.clone();
        tokio::spawn(async move {
            match running.await {
                Ok(outcome) => match result_of(&outcome) {
                    Ok(result) => runner.state().late_result = result,
                    Err(error) => runner.state().add_stray(error.for_agent()),
                },
                Err(Error::Reported(text)) => runner.state().add_stray(text),
                Err(_) => {}
            }
        });
        return Ok(());
    };
    cx.reply.results.extend(result_of(&outcome)?.map(Line::from));
    if let Some(action) = outcome["paused"].as_str() {
        cx.result(format!("Paused before: {action}. Call browser_resume to go on."));
    }
    Ok(())
}

async fn link_trace(cx: &mut Context<'_>, title: &str, folder: &Path, name: &str) {
    let trace = format!("{name}.trace");
    let network = format!("{name}.network");
    for (title, file) in [(title, trace.as_str()), ("Network log", &network), ("Resources", "resources")] {
        let path = folder.join(file);
        cx.result(Line::own(format!("- [{title}]({})", cx.caller.files.show(&path))));
        let is_file = tokio::fs::metadata(&path).await.is_ok_and(|it| it.is_file());
        cx.reply.files.extend(is_file.then_some(path));
    }
}

/// Ends every tool's run: adds it to the trace in progress, and reports the runners' late results and failures.
pub(super) async fn report_runners(cx: &mut Context<'_>) {
    for runner in cx.live.runners() {
        let is_traced = runner.state().trace.is_some() && !cx.tool.runs_code;
        let traced_tab = cx.live.current_tab().filter(|tab| is_traced && tab.page.dialogs.modals().is_empty());
        if traced_tab.as_ref().is_some_and(|tab| !runner.sees(&tab.page)) {
            cx.session.note("This call is not in the trace, which covers only the context that it began in.".into());
        } else if let Some(tab) = traced_tab {
            let step = runner.on_page(&tab.page, "traceStep", json!({ "title": cx.tool.name }), cx.caller);
            let _ = tokio::time::timeout(TRACE_STEP_LIMIT, tab.page.dialogs.unless_modal(step)).await;
        }
        let mut state = runner.state();
        if let Some(result) = state.late_result.take() {
            cx.session.note(format!("The snippet that waited on the modal state has returned: {result}"));
        }
        let errors: Vec<String> = cx.reply.error.take().into_iter().chain(state.strays.drain(..)).collect();
        cx.reply.error = (!errors.is_empty()).then(|| errors.join("\n\n"));
    }
    cx.live.runner_slots().iter().filter_map(|slot| slot.take_loss()).for_each(|loss| cx.session.note(loss));
}
