//! Runs a tool in a session's child, which is an older upstream and would pass over newer arguments in silence.

use forge_primitives::{
    Arguments, Upstream,
    catalogue::{Role, ToolId},
};
use serde_json::{Value, json};

use super::{Call, Origin, cookies::deletion_code, parse, wait::WaitFor};
use crate::{
    Error,
    answer::{Answer, Line, Output, Section, Title, code::fence},
    caller::Caller,
    config::Language,
    engine::{child::Child, native::isolated_name},
    error::Result,
    store::Kind,
};

pub(super) async fn run(child: &Child, call: Call<'_>, mut arguments: Arguments) -> Result<Answer> {
    // The child would take another workspace from it.
    arguments.remove("_meta");
    if call.origin == Origin::Action {
        return run_action(child, call, arguments).await;
    }
    if call.tool.closes_tab {
        // The child's own tool closes every tab.
        return Ok(child.close_tab(call.caller).await?.unwrap_or_else(|| no_tabs_left(call.caller)));
    }
    let mut answer = reword_and_run(child, call, arguments).await?;
    // A tool that forge-mcp does not list has no `sessionId`, so it can only be the default session's.
    if call.session.kind() == Kind::Default {
        answer.offered_tools = child.tools().await;
    }
    Ok(answer)
}

/// The child's own tools take no timeout and stop at a dialog, so a call from an action list runs as Playwright code.
async fn run_action(child: &Child, Call { caller, tool, .. }: Call<'_>, mut arguments: Arguments) -> Result<Answer> {
    for text in tool.roles.all_mut(Role::Typed, &mut arguments) {
        if let Some(secret) = text.as_str().and_then(|name| caller.config().secrets.get(name)) {
            *text = secret.as_str().into();
        }
    }
    if tool.id == ToolId::Screenshot && arguments["filename"].is_null() {
        arguments["filename"] = json!(caller.off_thread(|it| it.files.write(None, "page", "png", b"")).await?);
    }
    let files = Vec::from_iter(tool.roles.text(Role::File, &arguments).map(Into::into));
    let done = child.perform(caller, tool.name, arguments.into()).await?;
    Ok(Answer {
        value: Some(done.value.to_string()),
        dismissed_dialogs: done.dismissed_dialogs,
        files,
        ..Answer::default()
    })
}

fn no_tabs_left(caller: &Caller) -> Answer {
    let mut answer = Answer::result(Line::own("No open tabs. Navigate to a URL to create one."));
    if caller.config().codegen != Language::None {
        let code = vec![Line::own("await page.close()")];
        answer.sections.push(Section::fenced(Title::Code, fence(caller.config().codegen), code));
    }
    answer
}

/// Has the child do what a call means, in other words if need be, or refuses the argument that it cannot honour.
async fn reword_and_run(child: &Child, call: Call<'_>, mut arguments: Arguments) -> Result<Answer> {
    let Call { caller, name, .. } = call;
    match call.tool.id {
        ToolId::Tabs => {
            // Even a child that has isolated contexts would lose them when it heals: its keeper reads only one.
            let context = arguments.shift_remove("isolatedContext");
            if isolated_name(context.as_ref().and_then(Value::as_str)).is_some() {
                return Err(needs_native(name, "isolatedContext"));
            }
        }
        ToolId::NetworkRequests => arguments.retain(|name, value| name != "all" || *value == true),
        ToolId::CookieDelete if arguments.contains_key("domain") || arguments.contains_key("path") => {
            return delete_cookies(child, caller, arguments).await;
        }
        ToolId::WaitFor if caller.follows(Upstream::V0_0_86) => {
            return wait_for_first(child, call, arguments).await;
        }
        _ => {}
    }
    if let Some(argument) = unknown_argument(child, name, &arguments).await {
        return Err(needs_native(name, argument));
    }
    let output = match call.tool.id {
        ToolId::Evaluate | ToolId::RunCode => Output::Computed,
        ToolId::StopTracing => Output::Trace,
        ToolId::SaveStorageState => Output::StorageState,
        _ => Output::Ordinary,
    };
    child.answer_with(output, caller, name, json!(arguments)).await
}

fn needs_native(tool: &str, argument: &str) -> Error {
    Error::Refused(format!(
        "The argument {argument} of {tool} needs the native engine, and this session is on the playwright engine."
    ))
}

/// The first argument that the child's own schema of the tool rules out.
async fn unknown_argument<'a>(child: &Child, tool: &str, arguments: &'a Arguments) -> Option<&'a String> {
    let tools = child.tools().await?;
    let schema = &tools.iter().find(|known| known["name"] == tool)?["inputSchema"];
    let known = schema["properties"].as_object().filter(|_| schema["additionalProperties"] == false)?;
    arguments.keys().find(|name| !known.contains_key(*name))
}

async fn delete_cookies(child: &Child, caller: &Caller, arguments: Arguments) -> Result<Answer> {
    let line = deletion_code(&parse(arguments)?);
    let code = format!("async page => {{ {line} }}");
    let mut answer = child.run_code(caller, &code).await?;
    if let Some(section) = answer.sections.iter_mut().find(|section| section.title == Title::Code) {
        section.body = vec![line.into()];
    }
    Ok(answer)
}

/// Finds out which condition holds first, and then has the child wait for that one, which it finds at once.
async fn wait_for_first(
    child: &Child,
    Call { caller, name, .. }: Call<'_>,
    mut arguments: Arguments,
) -> Result<Answer> {
    let wait: WaitFor = parse(arguments.clone())?;
    let conditions = wait.conditions();
    let mut events = None;
    if conditions.len() + usize::from(wait.limit().is_some()) > 1 {
        let limit = wait.limit().unwrap_or(caller.config().timeouts.action()).as_millis().max(1);
        let timeout = format!(", timeout: {limit}");
        let waits: Vec<_> =
            conditions.iter().map(|it| format!("{}.then(() => '{}')", it.code(&timeout), it.argument())).collect();
        let code = format!("page => Promise.race([{}])", waits.join(", "));
        let mut race = child.run_code(caller, &code).await?;
        let text = race.text(Title::Result).unwrap_or_default();
        let first = conditions.iter().find(|it| text.starts_with(&format!("\"{}\"", it.argument())));
        let Some(first) = first else {
            race.is_error = true;
            return Ok(race);
        };
        arguments.retain(|name, _| name == first.argument());
        events = race.text(Title::Events);
    }
    let mut answer = child.answer(caller, name, json!(arguments)).await?;
    answer.add(Title::Events, events);
    Ok(answer)
}
