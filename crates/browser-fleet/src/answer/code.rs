//! The lines under "Ran Playwright code", in the language that the caller chose.

use browser_driver::{Button, Click};
use serde_json::Value;

use crate::config::Language::{self, Csharp, Java, Python};

/// A step that has a form in every language. `&str` locators are already in that language.
pub(crate) enum Step<'a> {
    Navigate(&'a str),
    Click(&'a str, &'a Click),
    Hover(&'a str),
    SetChecked(&'a str, bool),
    Fill(&'a str, Text<'a>),
    Press(&'a str, &'a str),
    Select(&'a str, &'a [String]),
    ExpectVisible(&'a str),
    ExpectChecked(&'a str, bool),
    ExpectValue(&'a str, &'a str),
    ExpectSnapshot(&'a str, &'a str),
}

/// What is typed.
#[derive(Clone, Copy)]
pub(crate) enum Text<'a> {
    Plain(&'a str),
    /// The name of a secret, which the code reads from the environment.
    Secret(&'a str),
}

/// The name of the language on a code fence.
pub(crate) fn fence(language: Language) -> &'static str {
    pick(language, ["js", "python", "java", "csharp"])
}

/// Its name for the in-page locator renderer.
pub(crate) fn locator_language(language: Language) -> &'static str {
    pick(language, ["javascript", "python", "java", "csharp"])
}

fn pick<T>(language: Language, [javascript, python, java, csharp]: [T; 4]) -> T {
    match language {
        Python => python,
        Java => java,
        Csharp => csharp,
        _ => javascript,
    }
}

/// A JavaScript string in single quotes.
pub(crate) fn quote(text: &str) -> String {
    let json = Value::from(text).to_string();
    format!("'{}'", json[1..json.len() - 1].replace("\\\"", "\"").replace('\'', "\\'"))
}

/// A JavaScript literal, with the keys of objects sorted and, unless `inline`, one to a line.
pub(crate) fn literal(value: &Value, inline: bool) -> String {
    match value {
        Value::String(text) => quote(text),
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| literal(item, false)).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) if !fields.is_empty() => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by_key(|(key, _)| *key);
            let pairs: Vec<_> = fields.iter().map(|(key, value)| format!("{key}: {}", literal(value, false))).collect();
            if inline { format!("{{ {} }}", pairs.join(", ")) } else { format!("{{\n  {}\n}}", pairs.join(",\n  ")) }
        }
        other => other.to_string(),
    }
}

fn string(language: Language, text: &str) -> String {
    if fence(language) == "js" { quote(text) } else { Value::from(text).to_string() }
}

impl Text<'_> {
    /// The expression for this text. `quote` words a plain one.
    pub fn render(self, language: Language, quote: impl FnOnce(&str) -> String) -> String {
        match self {
            Self::Plain(text) => quote(text),
            Self::Secret(name) => {
                let (open, close) = pick(
                    language,
                    [
                        ("process.env[", "]"),
                        ("os.environ[", "]"),
                        ("System.getenv(", ")"),
                        ("Environment.GetEnvironmentVariable(", ")"),
                    ],
                );
                format!("{open}{}{close}", string(language, name))
            }
        }
    }
}

fn capitalized(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

/// A statement that calls `method`, given by its JavaScript name.
fn statement(language: Language, subject: &str, method: &str, arguments: &str) -> String {
    match language {
        Python => {
            let snake: String = method
                .chars()
                .flat_map(|c| c.is_ascii_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()]))
                .collect();
            format!("{subject}.{snake}({arguments})")
        }
        Java => format!("{subject}.{method}({arguments});"),
        Csharp => format!("await {subject}.{}Async({arguments});", capitalized(method)),
        _ => format!("await {subject}.{method}({arguments});"),
    }
}

impl Step<'_> {
    pub fn render(&self, language: Language) -> String {
        let text = |text: &str| string(language, text);
        let act = |locator: &str, method: &str, arguments: &str| {
            statement(language, &format!("page.{locator}"), method, arguments)
        };
        let expect = |locator: &str, negated: bool, [method, in_java]: [&str; 2], arguments: &str| {
            let not = if negated { pick(language, [".not", "", ".not()", ".Not"]) } else { "" };
            let subject =
                format!("{}(page.{locator}){not}", pick(language, ["expect", "expect", "assertThat", "Expect"]));
            let in_python = if negated { format!("not{}", capitalized(method)) } else { method.to_owned() };
            statement(language, &subject, pick(language, [method, &in_python, in_java, method]), arguments)
        };
        match *self {
            Self::Navigate(url) => {
                statement(language, "page", if language == Java { "navigate" } else { "goto" }, &text(url))
            }
            Self::Click(locator, click) => {
                let method = if click.count == 2 {
                    pick(language, ["dblclick", "dblclick", "dblclick", "dblClick"])
                } else {
                    "click"
                };
                act(locator, method, &click_options(language, click))
            }
            Self::Hover(locator) => act(locator, "hover", ""),
            Self::SetChecked(locator, checked) => act(locator, if checked { "check" } else { "uncheck" }, ""),
            Self::Fill(locator, value) => act(locator, "fill", &value.render(language, text)),
            Self::Press(locator, key) => act(locator, "press", &text(key)),
            Self::Select(locator, values) => {
                let list = values.iter().map(|value| text(value)).collect::<Vec<_>>().join(", ");
                let (open, close) =
                    pick(language, [("[", "]"), ("[", "]"), ("new String[] {", "}"), ("new[] { ", " }")]);
                act(
                    locator,
                    "selectOption",
                    &if values.len() == 1 && language != Csharp { list } else { format!("{open}{list}{close}") },
                )
            }
            Self::ExpectVisible(locator) => expect(locator, false, ["toBeVisible", "isVisible"], ""),
            Self::ExpectChecked(locator, checked) => expect(locator, !checked, ["toBeChecked", "isChecked"], ""),
            Self::ExpectValue(locator, "") => expect(locator, false, ["toBeEmpty", "isEmpty"], ""),
            Self::ExpectValue(locator, value) => expect(locator, false, ["toHaveValue", "hasValue"], &text(value)),
            Self::ExpectSnapshot(locator, yaml) => {
                let escaped = yaml.replace('\\', "\\\\").replace('`', "\\`").replace("${", "\\${");
                let template = format!("`\n  {}\n  `", escaped.replace('\n', "\n  "));
                let argument = if fence(language) == "js" { template } else { text(yaml) };
                expect(locator, false, ["toMatchAriaSnapshot", "matchesAriaSnapshot"], &argument)
            }
        }
    }
}

fn click_options(language: Language, click: &Click) -> String {
    let button = match click.button {
        Button::Left => None,
        Button::Right => Some("right"),
        Button::Middle => Some("middle"),
    };
    // Control and Meta are written as the one key that means the same on every system.
    let held = |names: &[&str]| click.modifiers.iter().any(|modifier| names.contains(&modifier.as_str()));
    let modifiers = [
        ("Alt", held(&["Alt"])),
        ("ControlOrMeta", held(&["Control", "Meta", "ControlOrMeta"])),
        ("Shift", held(&["Shift"])),
    ];
    let constant = |kind: &str, name: &str| match language {
        Java => format!("{kind}.{}", name.to_uppercase()),
        Csharp => format!("{kind}.{}", capitalized(name)),
        _ => string(language, name),
    };
    let keys = modifiers
        .iter()
        .filter(|(_, held)| *held)
        .map(|(name, _)| constant("KeyboardModifier", name))
        .collect::<Vec<_>>()
        .join(", ");
    let list = pick(
        language,
        [format!("[{keys}]"), format!("[{keys}]"), format!("Arrays.asList({keys})"), format!("new[] {{ {keys} }}")],
    );
    let options = button
        .map(|name| ("button", constant("MouseButton", name)))
        .into_iter()
        .chain((!keys.is_empty()).then_some(("modifiers", list)));
    let options: Vec<String> = options
        .map(|(name, value)| match language {
            Python => format!("{name}={value}"),
            Java => format!("\n  .set{}({value})", capitalized(name)),
            Csharp => format!("\n    {} = {value},", capitalized(name)),
            _ => format!("\n  {name}: {value}"),
        })
        .collect();
    match language {
        _ if options.is_empty() => String::new(),
        Python => options.join(", "),
        Java => format!("new Locator.ClickOptions(){}", options.concat()),
        Csharp => format!("new()\n{{{}\n}}", options.concat()),
        _ => format!("{{{}\n}}", options.join(",")),
    }
}
