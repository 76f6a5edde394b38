//! A flow as a Playwright test, with the values that it was recorded with.

use std::{collections::BTreeSet, sync::LazyLock};

use fancy_regex::Regex;
use forge_primitives::{
    Grants, SessionName,
    catalogue::{Role, ToolId},
};
use serde_json::{Value, json};

use super::{ExpectedWrite, Flow, Step, address::with_scheme};
use crate::{
    Error, Settings,
    answer::code::{literal, quote},
    caller::Files,
    error::Result,
    json::without_nulls,
    url_pattern::recorded::path_of_pattern,
};

/// The functions that the test of a flow with writes calls.
const HELPERS: &str = include_str!("export_helpers.js");

static ARROW: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\([^()]*\)|\w+)\s*=>").expect("the expression is valid"));

static USES_TOOLS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?<![\w.])tools\s*(\.\w+\s*\(|\[)").expect("the expression is valid"));

/// The source of a test that does what the workspace's flow of that name does.
pub fn export_flow(settings: &Settings, name: &SessionName) -> Result<String> {
    let flow = Flow::read(&Files::new(settings, None, Grants::ALL), name)?;
    let unrecorded =
        Vec::from_iter(flow.sensitive.iter().filter(|it| flow.parameters.get(*it).is_some_and(String::is_empty)));
    let mut values = flow.parameters.clone();
    values.extend(unrecorded.iter().enumerate().map(|(index, name)| (name.to_string(), stand_in(index))));
    let steps = flow.filled(&values, None).map_err(Error::Refused)?;
    let mut lines = Vec::from_iter(flow.has_writes().then(|| "const statusOf = watchWrites(context);".to_owned()));
    if steps.iter().any(|step| step.script().is_some()) {
        lines.push(format!("const params = {};", js(&json!(values))));
    }
    let typed = String::from_iter(steps.clone().iter_mut().flat_map(Step::typed).map(|text| text.to_lowercase()));
    let typed = &String::from_iter(typed.chars().filter(|it| it.is_alphabetic()));
    for (index, step) in steps.iter().enumerate() {
        let export = Export { step, next: steps.get(index + 1), number: index + 1, secrets: &flow.secrets, typed };
        let refusal =
            || Error::Refused(format!("Step {} ({}) has no counterpart in a Playwright test.", index + 1, step.tool));
        lines.extend(export.lines().ok_or_else(refusal)?);
    }
    for (index, name) in unrecorded.iter().enumerate() {
        lines.iter_mut().for_each(|line| *line = from_environment(line, &stand_in(index), name));
    }
    Ok(format!(
        "import {{ expect, test }} from '@playwright/test';\n\n\
        // If the flow needs a login, give it one with test.use({{ storageState }}).\n\
        test({}, async ({{ page, context }}) => {{\n  {}\n}});{}",
        quote(name.as_str()),
        lines.join("\n  "),
        if flow.has_writes() { format!("\n\n{}", HELPERS.replace("export ", "").trim_end()) } else { String::new() }
    ))
}

/// The code, if it is a function, and else what `wrap` makes of it.
fn as_function(code: &str, wrap: impl Fn(&str) -> String) -> String {
    let source = code.trim().trim_end_matches(';');
    let is_function =
        source.starts_with("function") || source.starts_with("async") || ARROW.is_match(source).unwrap_or(false);
    if is_function { source.to_owned() } else { wrap(source) }
}

/// What a credential's parameter is filled with, until the source reads it from the environment.
fn stand_in(index: usize) -> String {
    format!("FORGECREDENTIAL{index}X")
}

fn from_environment(line: &str, stand_in: &str, name: &str) -> String {
    let variable = format!("process.env[{}]", quote(name));
    let line = line.replace(&quote(stand_in), &variable);
    line.replace(stand_in, &format!("' + encodeURIComponent({variable}) + '"))
}

struct Export<'a> {
    step: &'a Step,
    next: Option<&'a Step>,
    number: usize,
    secrets: &'a BTreeSet<String>,
    /// The letters of all that the flow types.
    typed: &'a str,
}

fn js(value: &Value) -> String {
    literal(value, true)
}

/// The members with these keys, as an object of options.
fn options(arguments: &Value, keys: &[&str]) -> String {
    js(&without_nulls(keys.iter().map(|key| (*key, arguments[key].clone())).collect()))
}

fn locator(target: &Value) -> Option<String> {
    match (target, target["locator"].as_str()) {
        (Value::String(selector), _) if selector.starts_with("getBy") || selector.starts_with("locator(") => {
            Some(format!("page.{selector}"))
        }
        (Value::String(selector), _) => Some(format!("page.locator({})", quote(selector))),
        (_, Some(locator)) => Some(format!("page.{locator}")),
        _ => Some(format!("page.getByRole({}, {})", quote(target["role"].as_str()?), options(target, &["name"]))),
    }
}

/// The source of an expression that matches the addresses of a pattern, and no others.
fn address_expression(pattern: &str) -> String {
    let path = path_of_pattern(pattern);
    let origin = if path == pattern {
        "[a-z]+://[^/]+".into()
    } else {
        fancy_regex::escape(&pattern[..pattern.len() - path.len()])
    };
    let pieces = Vec::from_iter(path.trim_end_matches('/').split('*').map(fancy_regex::escape));
    let source = match pattern.strip_suffix(":*") {
        Some(scheme) if !scheme.contains('/') => format!("^{scheme}:"),
        _ => format!("^{origin}{}/?([?#]|$)", pieces.join("[^/?#]*").replacen(r"\#", r"(\?[^#]*)?#", 1)),
    };
    format!("new RegExp({}, 'i')", quote(&source))
}

/// The source of an expression that matches a line of a page, with any numbers and codes in it.
fn words_expression(line: &str) -> String {
    let words = line.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    let words = words.map(|word| if word.contains(char::is_numeric) { r"\S*" } else { word });
    format!("new RegExp({}, 'iu')", quote(&Vec::from_iter(words).join(r"\P{L}*")))
}

fn answer_check(write: &ExpectedWrite) -> String {
    let (method, pattern) = write.method_and_pattern();
    let timeout = 30_000 + write.after_ms.unwrap_or_default();
    let status =
        format!("await statusOf({}, {}, {timeout})", quote(method), address_expression(path_of_pattern(pattern)));
    match write.status {
        Some(recorded) => format!("expect(String({status})).toMatch(/^{}/);", recorded / 100),
        None => format!("expect({status}).toBeLessThan(400);"),
    }
}

impl Export<'_> {
    fn lines(&self) -> Option<Vec<String>> {
        let Self { step, number, .. } = *self;
        let tool = step.definition();
        let mut lines = Vec::new();
        if step.then.dialog.is_some() {
            let answer = json!(self.next.map(|next| &next.arguments));
            let text = answer["promptText"].as_str().map(quote).unwrap_or_default();
            let reply = if answer["accept"] == true { format!("accept({text})") } else { "dismiss()".into() };
            lines.push(format!("page.once('dialog', dialog => dialog.{reply});"));
        }
        // The page cannot be read while the dialog that this step answers is open.
        let is_silent = step.then.silent && !tool.is_some_and(|tool| tool.answers_modal);
        lines.extend(is_silent.then(|| format!("const lines{number} = await linesOf(page);")));
        let mut after = Vec::new();
        let mut awaiting = |name: &str, promise: String| {
            lines.push(format!("const {name}{number} = {promise};"));
            after.push(format!("await {name}{number};"));
        };
        if step.then.file_chooser {
            let paths = self.next.and_then(|next| next.argument(Role::File)).map_or("[]".into(), js);
            awaiting("upload", format!("page.waitForEvent('filechooser').then(chooser => chooser.setFiles({paths}))"));
        }
        if step.then.download {
            awaiting("download", "page.waitForEvent('download')".into());
        }
        if step.then.closes && !tool.is_some_and(|tool| matches!(tool.id, ToolId::Close | ToolId::Tabs)) {
            awaiting("closing", "page.waitForEvent('close')".into());
        }
        lines.extend(self.statements()?.into_iter().map(|statement| format!("{statement};")));
        lines.extend(after);
        lines.extend(self.value_checks());
        let is_checked = |write: &&ExpectedWrite| {
            write.method_and_pattern().0 != "SOCKET" && (step.script().is_none() || write.at.is_some())
        };
        lines.extend(step.then.required_writes().filter(is_checked).map(answer_check));
        if step.then.closes {
            lines.push("page = context.pages().at(-1);".into());
        }
        lines.extend(
            step.then.address.iter().map(|it| format!("await expect(page).toHaveURL({});", address_expression(it))),
        );
        lines.extend(step.then.heading.iter().chain(&step.then.says).map(|line| {
            format!(
                "await expect(page.locator('body')).toContainText({}, {{ useInnerText: true }});",
                words_expression(line)
            )
        }));
        if is_silent {
            let is_new = format!("line => !lines{number}.includes(line) && !{}.includes(line)", quote(self.typed));
            lines.push("await page.waitForTimeout(200);".into());
            lines.push(format!("await expect.poll(async () => (await linesOf(page)).filter({is_new})).toEqual([]);"));
        }
        Some(lines)
    }

    /// Checks that each field holds what the step has typed, as a run does before it writes.
    fn value_checks(&self) -> Vec<String> {
        let is_kept = self.step.then.rewrites.is_empty() && !self.step.is_press();
        let inputs = super::inputs_of(self.step.roles(), &self.step.arguments).into_iter().filter(|_| is_kept);
        let check = |(target, input): (&Value, super::Input)| {
            let text =
                input.text().filter(|text| !self.secrets.contains(*text) && !text.contains("FORGECREDENTIAL"))?;
            let pieces = Vec::from_iter(text.chars().filter(|it| it.is_alphanumeric()).take(1000).map(String::from));
            let pattern = quote(&pieces.join(r"\P{L}*"));
            let is_field = target["tag"] == "input" || target["tag"] == "textarea";
            is_field.then(|| {
                Some(format!("await expect({}).toHaveValue(new RegExp({pattern}, 'iu'));", locator(target)?))
            })?
        };
        inputs.filter_map(check).collect()
    }

    fn typed(&self, text: &Value) -> String {
        match text.as_str().filter(|name| self.secrets.contains(*name)) {
            Some(name) => format!("process.env[{}]", quote(name)),
            None => js(text),
        }
    }

    fn statements(&self) -> Option<Vec<String>> {
        let all = json!(self.step.arguments);
        let element = || locator(&all["target"]);
        let on_element = |call: String| Some(vec![format!("await {}.{call}", element()?)]);
        let on_page = |call: String| Some(vec![format!("await page.{call}")]);
        let given = |key: &str| js(&all[key]);
        let address = || Some(quote(&with_scheme(all["url"].as_str()?)));
        if self.step.is_hand_off() {
            return on_page("pause()".into());
        }
        let tool = self.step.definition()?.id;
        match tool {
            ToolId::Navigate if self.step.then.download => on_page(format!("goto({}).catch(() => {{}})", address()?)),
            ToolId::Navigate if self.step.then.fails => on_page(format!("goto({})", address()?)),
            ToolId::Navigate => {
                Some(vec![format!("expect((await page.goto({}))?.status() ?? 200).toBeLessThan(400)", address()?)])
            }
            ToolId::NavigateBack => on_page("goBack()".into()),
            // Playwright has no call that selects a phrase, or that drags by an offset.
            ToolId::Click if all["select"].is_string() => None,
            ToolId::Drag if !all["at"].is_null() || !all["by"].is_null() => None,
            ToolId::Click if !all["at"].is_null() => {
                let (x, y) = (all["at"]["x"].as_f64()?, all["at"]["y"].as_f64()?);
                let position = format!("position: {{ x: box.width * {x}, y: box.height * {y} }}");
                let method = if all["doubleClick"] == true { "dblclick" } else { "click" };
                let others = options(&all, &["button", "modifiers"]);
                on_element(format!("boundingBox().then(box => {}.{method}({{ {position}, ...{others} }}))", element()?))
            }
            ToolId::Click if self.step.then.checked.is_some() => {
                on_element(format!("setChecked({})", self.step.then.checked == Some(true)))
            }
            ToolId::Click if self.step.then.dismisses => on_element("click({ timeout: 2000 }).catch(() => {})".into()),
            ToolId::Click => {
                let method = if all["doubleClick"] == true { "dblclick" } else { "click" };
                on_element(format!("{method}({})", options(&all, &["button", "modifiers"]).replace("{}", "")))
            }
            ToolId::Hover => on_element("hover()".into()),
            ToolId::Drag => {
                Some(vec![format!("await {}.dragTo({})", locator(&all["startTarget"])?, locator(&all["endTarget"])?)])
            }
            ToolId::Type => {
                let method = if all["slowly"] == true { "pressSequentially" } else { "fill" };
                let submit = on_element("press('Enter')".into()).filter(|_| all["submit"] == true);
                Some(
                    [on_element(format!("{method}({})", self.typed(&all["text"])))?, submit.unwrap_or_default()]
                        .concat(),
                )
            }
            ToolId::PressKey => on_page(format!("keyboard.press({})", given("key"))),
            ToolId::FillForm => {
                Some(all["fields"].as_array()?.iter().map(|it| self.field(it)).collect::<Option<Vec<_>>>()?.concat())
            }
            ToolId::SelectOption => choosing(&all["target"], all["values"].as_array()?),
            ToolId::HandleDialog | ToolId::FileUpload => Some(Vec::new()),
            ToolId::Evaluate => {
                let subject = if all["target"].is_null() { "page".into() } else { element()? };
                let function = as_function(all["function"].as_str()?, |source| format!("() => ({source})"));
                Some(vec![format!("console.log(await {subject}.evaluate({function}))")])
            }
            ToolId::Read if all["file"].is_string() => None,
            ToolId::Read => Some(vec![format!(
                "console.log(await {}.innerText())",
                element().unwrap_or("page.locator('body')".into())
            )]),
            ToolId::RunCode => Some(vec![format!("await ({})(page)", all["code"].as_str()?)]),
            // Playwright has nothing that stands for our tools.
            ToolId::Script if USES_TOOLS.is_match(self.step.script()?).unwrap_or(true) => None,
            ToolId::Script => {
                let function = as_function(self.step.script()?, |body| format!("async () => {{\n{body}\n}}"));
                Some(vec![format!("console.log(await ({function}\n  )(page, params))")])
            }
            ToolId::WaitFor | ToolId::Wait => Some(waiting(&all)),
            ToolId::Scroll => on_page(format!(
                "mouse.wheel(0, {})",
                600.0
                    * all["pages"].as_f64().unwrap_or(if all["to"] == "top" {
                        -1e3
                    } else if all["to"] == "bottom" {
                        1e3
                    } else {
                        1.0
                    })
            )),
            ToolId::Tabs => self.tabs(&all),
            ToolId::Close => on_page("close()".into()),
            ToolId::Resize => on_page(format!("setViewportSize({})", options(&all, &["width", "height"]))),
            ToolId::EmulateMedia => on_page(format!("emulateMedia({})", js(&all))),
            ToolId::Screenshot => {
                on_page(format!("screenshot({{ path: {}, fullPage: {} }})", given("filename"), all["fullPage"] == true))
            }
            ToolId::PdfSave => {
                on_page(format!("pdf({{ path: {} }})", all["filename"].as_str().map_or("undefined".into(), quote)))
            }
            ToolId::MouseMove => on_page(format!("mouse.move({}, {})", given("x"), given("y"))),
            ToolId::MouseClick => on_page(format!(
                "mouse.click({}, {}, {})",
                given("x"),
                given("y"),
                options(&all, &["button", "clickCount", "delay"])
            )),
            ToolId::MouseDown => on_page(format!("mouse.down({})", options(&all, &["button"]))),
            ToolId::MouseUp => on_page(format!("mouse.up({})", options(&all, &["button"]))),
            ToolId::MouseWheel => on_page(format!("mouse.wheel({}, {})", given("deltaX"), given("deltaY"))),
            ToolId::MouseDrag => {
                let [from, to] = ["start", "end"]
                    .map(|it| format!("move({}, {})", given(&format!("{it}X")), given(&format!("{it}Y"))));
                Some([from.as_str(), "down()", &to, "up()"].map(|call| format!("await page.mouse.{call}")).into())
            }
            ToolId::NetworkStateSet => Some(vec![format!("await context.setOffline({})", all["state"] == "offline")]),
            ToolId::CookieClear => Some(vec!["await context.clearCookies()".into()]),
            ToolId::LocalStorageSet | ToolId::LocalStorageDelete | ToolId::LocalStorageClear => {
                on_page(storing("localStorage", &all))
            }
            ToolId::SessionStorageSet | ToolId::SessionStorageDelete | ToolId::SessionStorageClear => {
                on_page(storing("sessionStorage", &all))
            }
            _ => checking(tool, &all),
        }
    }

    fn field(&self, field: &Value) -> Option<Vec<String>> {
        let call = match field["type"].as_str()? {
            "combobox" => return choosing(&field["target"], std::slice::from_ref(&field["value"])),
            "checkbox" | "radio" => format!("setChecked({})", field["value"] == "true"),
            _ => format!("fill({})", self.typed(&field["value"])),
        };
        Some(vec![format!("await {}.{call}", locator(&field["target"])?)])
    }

    fn tabs(&self, all: &Value) -> Option<Vec<String>> {
        let tab = format!("context.pages()[{}]", js(&all["index"]));
        Some(match all["action"].as_str()? {
            "new" => ["page = await context.newPage()".to_owned()]
                .into_iter()
                .chain(all["url"].as_str().map(|url| format!("await page.goto({})", quote(&with_scheme(url)))))
                .collect(),
            "close" if all["index"].is_null() => vec!["await page.close()".into()],
            "close" => vec![format!("await {tab}.close()")],
            _ => vec![format!("await expect.poll(() => {tab}).toBeTruthy()"), format!("page = {tab}")],
        })
    }
}

fn choosing(target: &Value, values: &[Value]) -> Option<Vec<String>> {
    if target["tag"].as_str().is_none_or(|tag| tag == "select") {
        return Some(vec![format!("await {}.selectOption({})", locator(target)?, js(&values.into()))]);
    }
    let options = values
        .iter()
        .map(|name| format!("await page.getByRole('option', {{ name: {}, exact: true }}).click()", js(name)));
    Some([format!("await {}.click()", locator(target)?)].into_iter().chain(options).collect())
}

fn waiting(all: &Value) -> Vec<String> {
    let text = |key, state| {
        all[key].as_str().map(|text| format!("getByText({}).first().waitFor({{ state: '{state}' }})", quote(text)))
    };
    let time = all["time"].as_f64().map(|seconds| format!("waitForTimeout({})", seconds * 1000.0));
    let address = all["url"]
        .as_str()
        .map(|part| format!("waitForURL(url => url.href.includes({}))", quote(part.trim_matches('*'))));
    let calls = [time, text("textGone", "hidden"), text("text", "visible"), address].into_iter().flatten();
    let element = locator(&all["target"]).map(|it| format!("await {it}.first().waitFor()"));
    calls.map(|call| format!("await page.{call}")).chain(element).collect()
}

fn checking(tool: ToolId, all: &Value) -> Option<Vec<String>> {
    let visible = |element: String| format!("await expect({element}.first()).toBeVisible()");
    Some(match tool {
        ToolId::VerifyText => vec![visible(format!("page.getByText({})", js(&all["text"])))],
        ToolId::VerifyElement => {
            vec![visible(format!("page.getByRole({}, {{ name: {} }})", js(&all["role"]), js(&all["accessibleName"])))]
        }
        ToolId::VerifyList => {
            let list = locator(&all["target"])?;
            all["items"].as_array()?.iter().map(|item| visible(format!("{list}.getByText({})", js(item)))).collect()
        }
        ToolId::VerifyValue => {
            let is_ticked = all["type"] == "checkbox" || all["type"] == "radio";
            let check = if is_ticked {
                format!("toBeChecked({{ checked: {} }})", all["value"] == "true")
            } else {
                format!("toHaveValue({})", js(&all["value"]))
            };
            vec![format!("await expect({}).{check}", locator(&all["target"])?)]
        }
        _ => return None,
    })
}

/// The call that sets a key of a storage area, removes it if there is no value, or clears the area if there is no key.
fn storing(area: &str, all: &Value) -> String {
    match (&all["key"], &all["value"]) {
        (Value::Null, _) => format!("evaluate(() => {area}.clear())"),
        (key, Value::Null) => format!("evaluate(key => {area}.removeItem(key), {})", js(key)),
        (key, value) => format!("evaluate(([key, value]) => {area}.setItem(key, value), [{}, {}])", js(key), js(value)),
    }
}
