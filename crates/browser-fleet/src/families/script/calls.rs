//! The boundary of a script: which calls it may make, and what it gets to see of their answers.

use browser_driver::{Error as DriverError, Modal};
use forge_primitives::{
    Arguments,
    catalogue::{Role, Tool},
};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Callable, Running, Setting};
use crate::{
    Error,
    answer::{Answer, Line, Section, Title},
    caller::Caller,
    engine::EngineKind,
    error::Result,
    families::{browser::BrowserFamily, entries},
    flow::{ScriptCall, Span, rebased},
    script::ToolCall,
    session::Session,
    tools::{Call, Origin},
};

/// Makes a call, and gives the reply for the script. Fails if the script cannot go on.
pub(super) async fn make(script: &mut Running<'_>, wanted: ToolCall) -> Result<Value> {
    let ToolCall { tool: name, mut arguments, timeout, place } = wanted;
    let session = script.session;
    let patient = timeout.map(|timeout| {
        script.browser.caller.with_config(|config| {
            config.timeouts.action = Some(timeout);
            config.timeouts.navigation = Some(timeout);
        })
    });
    let browser = BrowserFamily { caller: patient.as_ref().unwrap_or(script.browser.caller), ..script.browser };
    let calling = async {
        let call = Call { origin: Origin::Step, ..browser.call(session, &name)? };
        let note_refusal = |error: &Error| entries::note_refusal(session, browser.caller, &name, error);
        check_callable(call, &arguments, script.setting.callable).inspect_err(note_refusal)?;
        fit_to_flow(call.tool, &mut arguments, &script.setting, browser.caller);
        browser.check(call, &arguments).inspect_err(note_refusal)?;
        let began = Instant::now();
        let span = Span { cause: session.retained.requests.cause().next(), began, ended: began };
        // It is noted first, since a call that is cut short may have acted too.
        let acts = call.tool.causes_requests(&arguments);
        script.report.calls.extend(acts.then(|| ScriptCall::new(call.tool, arguments.clone(), place, span)));
        let outcome = browser.run_in_turn(session, call, arguments).await;
        if acts && matches!(outcome, Err(Error::Browser(DriverError::NoMatch(_) | DriverError::Ambiguous(_)))) {
            script.report.calls.pop();
        } else if let Some(made) = script.report.calls.last_mut().filter(|_| acts) {
            made.recorded.span = Some(Span { ended: Instant::now(), ..span });
        }
        let answer = outcome?;
        if answer.section(Title::Snapshot).is_some() {
            // The agent has not seen this view, so no later diff may build on it.
            session.engine().inspect(|engine| engine.forget_shown());
        }
        script.report.take_from(answer).into_result()
    };
    let reply = match calling.await {
        Ok(answer) => value_of(answer, browser.caller).await?,
        Err(error @ (Error::Interrupted(_) | Error::Cancelled | Error::InputLost)) => return Err(error),
        Err(error) if error.is_crash() => return Err(error),
        Err(error) => {
            let is_timeout = matches!(error, Error::Browser(DriverError::Timeout { .. } | DriverError::NoMatch(_)));
            let message = error.to_string();
            let message = browser.caller.redact(message.strip_prefix("Error: ").unwrap_or(&message).to_owned());
            json!({ "error": { "name": if is_timeout { "TimeoutError" } else { "Error" }, "message": message } })
        }
    };
    Ok(reply)
}

/// Refuses a tool that the caller does not have, and one that would take a script out of its sandbox.
fn check_callable(Call { tool, name, .. }: Call<'_>, arguments: &Arguments, callable: &Callable) -> Result<()> {
    if !tool.is_batchable() || tool.runs_code {
        return Err(Error::Refused(format!("A script cannot call {name}.")));
    }
    let listed_as = tool.part_of.map_or(name, |whole| whole.tool().name);
    let known = callable.get(listed_as).ok_or_else(|| {
        Error::Refused(format!("{listed_as:.80} is not among this server's tools. It may need --caps, or be hidden."))
    })?;
    let is_unknown = |key: &&String| !known.contains(key) || matches!(key.as_str(), "sessionId" | "instanceId");
    match arguments.keys().find(is_unknown).filter(|_| tool.part_of.is_none() && tool.name == name) {
        Some(key) => Err(Error::Refused(format!("In a script, {name} has no argument {key:.80}."))),
        None => Ok(()),
    }
}

/// In a flow, moves a URL to the run's origin, and types the value of a parameter that the script sees redacted.
fn fit_to_flow(tool: &Tool, arguments: &mut Arguments, setting: &Setting<'_>, caller: &Caller) {
    if let Some(((old, new), Value::String(url))) =
        setting.rebase.as_ref().zip(tool.roles.get_mut(Role::Url, arguments))
        && let Some(moved) = rebased(url, old, new)
    {
        *url = moved;
    }
    for typed in tool.roles.all_mut(Role::Typed, arguments) {
        if let Some(value) = setting.params.values().find(|value| *typed == caller.redact(value.to_string())) {
            *typed = value.as_str().into();
        }
    }
}

/// What a call has read, or else the text of its answer.
async fn value_of(answer: Answer, caller: &Caller) -> Result<Value> {
    let convert = move |caller: &Caller| {
        let lines = Vec::from_iter(answer.sections.into_iter().flat_map(Section::into_lines));
        Ok(match answer.value {
            Some(json) => {
                let value = serde_json::from_str(&json).unwrap_or(Value::String(json));
                json!({ "value": caller.redactor.redact_json(value) })
            }
            None => match Line::join(lines, &caller.redactor) {
                text if text.is_empty() || text == "undefined" => json!({}),
                text => json!({ "value": text }),
            },
        })
    };
    if caller.redactor.is_active() { caller.off_thread(convert).await } else { convert(caller) }
}

/// What a script knows of the current tab without a call.
pub(super) fn tab_state(session: &Session, caller: &Caller) -> Value {
    let page = session.engine().and_then(|engine| match engine.kind() {
        EngineKind::Native(native) => native.current_tab().map(|tab| tab.page),
        EngineKind::Child(_) => None,
    });
    let dialog = page.iter().flat_map(|page| page.dialogs.modals()).find_map(|modal| match modal {
        Modal::Dialog { kind, message, default_text, .. } => {
            Some(json!({ "type": kind, "message": message, "defaultValue": default_text }))
        }
        Modal::FileChooser { .. } => None,
    });
    let status = page.as_ref().and_then(|page| page.network.document_status()).map(|(status, _)| status);
    let url = page.map_or("about:blank".to_owned(), |page| page.url());
    let mut state = json!({ "url": url, "status": status, "dialog": dialog });
    caller.redactor.redact_strings(&mut state);
    state
}
