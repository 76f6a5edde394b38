//! What newer versions of upstream take and the child, which is an older one, would pass over in silence.

use forge_primitives::{Arguments, Upstream};
use serde_json::{Value, json};

use super::Child;
use crate::{
    Error,
    answer::{Answer, Title},
    caller::Caller,
    error::Result,
    session::isolated_name,
    tools::{WaitFor, deletion_code, parse},
};

const RUN_CODE: &str = "browser_run_code_unsafe";

fn needs_native(tool: &str, argument: &str) -> Error {
    Error::Refused(format!(
        "The argument {argument} of {tool} needs the native engine, and this session is on the playwright engine."
    ))
}

impl Child {
    /// Has the child do what a call means, in other words if need be, or refuses the argument that it cannot honour.
    pub(super) async fn honour(&self, caller: &Caller, tool: &str, mut arguments: Arguments) -> Result<Answer> {
        match tool {
            "browser_tabs" => {
                // Even a child that has isolated contexts would lose them when it heals: its keeper reads only one.
                let context = arguments.shift_remove("isolatedContext");
                if isolated_name(context.as_ref().and_then(Value::as_str)).is_some() {
                    return Err(needs_native(tool, "isolatedContext"));
                }
            }
            "browser_network_requests" => arguments.retain(|name, value| name != "all" || *value == true),
            "browser_cookie_delete" if arguments.contains_key("domain") || arguments.contains_key("path") => {
                return self.delete_cookies(caller, arguments).await;
            }
            "browser_wait_for" if caller.follows(Upstream::V0_0_86) => {
                return self.wait_for_first(caller, arguments).await;
            }
            _ => {}
        }
        if let Some(name) = self.unknown_argument(tool, &arguments).await {
            return Err(needs_native(tool, name));
        }
        self.answer(caller, tool, json!(arguments)).await
    }

    /// The first argument that the child's own schema of the tool rules out.
    async fn unknown_argument<'a>(&self, tool: &str, arguments: &'a Arguments) -> Option<&'a String> {
        let tools = self.tools().await.ok()?;
        let schema = &tools.iter().find(|known| known["name"] == tool)?["inputSchema"];
        let known = schema["properties"].as_object().filter(|_| schema["additionalProperties"] == false)?;
        arguments.keys().find(|name| !known.contains_key(*name))
    }

    async fn delete_cookies(&self, caller: &Caller, arguments: Arguments) -> Result<Answer> {
        let line = deletion_code(arguments)?;
        let code = format!("async page => {{ {line} }}");
        let mut answer = self.answer(caller, RUN_CODE, json!({ "code": code })).await?;
        if let Some(section) = answer.sections.iter_mut().find(|section| section.title == Title::Code) {
            section.body = vec![line.into()];
        }
        Ok(answer)
    }

    /// Finds out which condition holds first, and then has the child wait for that one, which it finds at once.
    async fn wait_for_first(&self, caller: &Caller, mut arguments: Arguments) -> Result<Answer> {
        let wait: WaitFor = parse(arguments.clone())?;
        let conditions = wait.conditions();
        let mut events = None;
        if conditions.len() + usize::from(wait.limit().is_some()) > 1 {
            let limit = wait.limit().unwrap_or(caller.config().timeouts.action()).as_millis().max(1);
            let timeout = format!(", timeout: {limit}");
            let waits: Vec<_> =
                conditions.iter().map(|it| format!("{}.then(() => '{}')", it.code(&timeout), it.argument())).collect();
            let code = format!("page => Promise.race([{}])", waits.join(", "));
            let mut race = self.answer(caller, RUN_CODE, json!({ "code": code })).await?;
            let text = race.text(Title::Result).unwrap_or_default();
            let first = conditions.iter().find(|it| text.starts_with(&format!("\"{}\"", it.argument())));
            let Some(first) = first else {
                race.is_error = true;
                return Ok(race);
            };
            arguments.retain(|name, _| name == first.argument());
            events = race.text(Title::Events);
        }
        let mut answer = self.answer(caller, "browser_wait_for", json!(arguments)).await?;
        answer.add(Title::Events, events);
        Ok(answer)
    }
}
