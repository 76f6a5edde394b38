//! What steps have put into a page's controls, and whether the controls still hold it.

use browser_driver::{Control, ControlState, Page, SelectOption};
use forge_primitives::{
    Arguments,
    catalogue::{self, Role, Roles},
};
use futures_util::future::join_all;
use serde_json::Value;

use super::{ElementDescription, table::column_key};
use crate::{Error, caller::Caller, error::Result};

const MAX_ENTERED: usize = 100;
const MAX_LISTED_OPTIONS: usize = 30;

/// What a step gives one control.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Input {
    Text(String),
    /// Text that is typed key by key, after what is there.
    Appended(String),
    /// A password or a secret, which no sentence may quote.
    Concealed(String),
    Checked(bool),
    Options(Vec<String>),
}

/// The controls that have been given input, oldest first.
#[derive(Clone, Default)]
pub(crate) struct EnteredValues(Vec<Entered>);

#[derive(Clone)]
struct Entered {
    tab: String,
    given: Given,
}

/// A control with its input.
#[derive(Clone)]
pub(crate) struct Given {
    pub control: Control,
    description: ElementDescription,
    pub input: Input,
}

/// A control that holds something else than it was given.
pub(crate) struct Difference {
    pub label: String,
    pub reason: String,
}

/// The input that a call gives to each of its targets.
pub(crate) fn inputs_of(roles: Roles, arguments: &Arguments) -> Vec<(&Value, Input)> {
    let (roles, controls) = roles.controls(arguments);
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let input = |control: &Arguments| {
        if let Some(options) = roles.get(Role::Options, control) {
            return Some(Input::Options(options.as_array()?.iter().map(text).collect()));
        }
        let typed = text(roles.get(Role::Typed, control)?);
        Some(match roles.control(control) {
            Some(catalogue::Control::Checkbox | catalogue::Control::Radio) => Input::Checked(typed == "true"),
            Some(catalogue::Control::Combobox) => Input::Options(vec![typed]),
            _ if roles.is_on(Role::KeyByKey, control) => Input::Appended(typed),
            _ => Input::Text(typed),
        })
    };
    controls.into_iter().filter_map(|control| roles.get(Role::Target, control).zip(input(control))).collect()
}

pub(crate) fn quoted(text: &str) -> String {
    let is_cut = text.chars().nth(200).is_some();
    Value::from(format!("{text:.200}{}", if is_cut { "…" } else { "" })).to_string()
}

fn names_option(wanted: &str, option: &SelectOption) -> bool {
    let plain = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase();
    option.value == wanted || plain(&option.label) == plain(wanted)
}

impl Input {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) | Self::Appended(text) = self { Some(text) } else { None }
    }

    /// Why a control in this state cannot take the input.
    fn obstacle(&self, label: &str, state: &ControlState) -> Option<String> {
        let label = quoted(label);
        let length_of = |text: &str| text.replace("\r\n", "\n").encode_utf16().count();
        if let (Self::Concealed(text), Some(limit)) = (self, state.max_length) {
            let reason = || format!("The field {label} takes {limit} characters, and what was to be typed has more.");
            return (length_of(text) > limit).then(reason);
        }
        if let Some((text, limit)) = self.text().zip(state.max_length) {
            let length = length_of(text);
            let reason = || format!("The field {label} takes {limit} characters, and {} has {length}.", quoted(text));
            return (length > limit).then(reason);
        }
        let (Self::Options(wanted), Some(options)) = (self, &state.options) else { return None };
        let missing = wanted.iter().find(|wanted| !options.iter().any(|option| names_option(wanted, option)))?;
        let mut listed = Vec::from_iter(options.iter().take(MAX_LISTED_OPTIONS).map(|option| quoted(&option.label)));
        listed.extend(options.len().checked_sub(MAX_LISTED_OPTIONS + 1).map(|rest| format!("and {} more", rest + 1)));
        Some(format!("The field {label} has no option {}. It has: {}.", quoted(missing), listed.join(", ")))
    }

    /// How a control in this state differs from the input. A control that does not tell is taken to hold it.
    fn difference(&self, label: &str, state: &ControlState) -> Option<String> {
        let label = quoted(label);
        let other_text = |typed, held| format!("The field {label} holds {}, and not {}.", quoted(held), quoted(typed));
        match self {
            Self::Text(typed) => state.text.as_ref().filter(|held| !holds(typed, held)).map(|it| other_text(typed, it)),
            Self::Appended(typed) => {
                state.text.as_ref().filter(|held| lacks(typed, held)).map(|it| other_text(typed, it))
            }
            Self::Concealed(typed) => state
                .text
                .as_ref()
                .filter(|held| lacks(typed, held))
                .map(|_| format!("The field {label} does not hold what was typed.")),
            Self::Checked(wanted) => state.checked.filter(|is| is != wanted).map(|is| {
                format!("{label} is {}, and was {} when this was recorded.", on_or_off(is), on_or_off(*wanted))
            }),
            Self::Options(wanted) => {
                let chosen = Vec::from_iter(state.options.as_ref()?.iter().filter(|option| option.is_selected));
                let missing = wanted.iter().find(|wanted| !chosen.iter().any(|option| names_option(wanted, option)))?;
                Some(other_text(missing, &Vec::from_iter(chosen.iter().map(|option| &*option.label)).join(", ")))
            }
        }
    }
}

impl Given {
    /// Returns `None` for a one-time code, whose value is not known beforehand.
    pub fn new(control: Control, description: ElementDescription, input: Input, caller: &Caller) -> Option<Self> {
        let input = match input.text() {
            Some(name) if caller.stored_secret(name).is_some_and(|secret| secret.terms.totp) => return None,
            Some(name) if caller.has_secret(name) => Input::Concealed(caller.secret_values().remove(name)?),
            Some(text) if control.state.is_password => Input::Concealed(text.to_owned()),
            _ => input,
        };
        Some(Self { control, description, input })
    }

    /// Why the control, as it was when it was found, cannot take the input.
    pub fn obstacle(&self) -> Option<String> {
        self.input.obstacle(self.description.label(), &self.control.state)
    }

    /// True if the control, as it was when it was found, had the input already.
    pub fn is_there(&self) -> bool {
        let state = &self.control.state;
        match &self.input {
            Input::Text(text) => state.text.as_ref() == Some(text),
            Input::Checked(is_checked) => state.checked == Some(*is_checked),
            Input::Appended(text) => text.is_empty(),
            Input::Concealed(_) | Input::Options(_) => false,
        }
    }

    /// The sentence for a tool's failure to give the input, which names the field and the value.
    pub fn refusal(&self) -> Option<String> {
        let value = match &self.input {
            Input::Text(text) | Input::Appended(text) => quoted(text),
            Input::Concealed(_) => "its value".into(),
            Input::Options(values) => quoted(&values.join(", ")),
            Input::Checked(_) => return None,
        };
        Some(format!("The field {} did not take {value}.", quoted(self.description.label())))
    }
}

/// True if what was typed is nowhere in a field.
fn lacks(typed: &str, held: &str) -> bool {
    !column_key(held).contains(&column_key(typed)) && !holds(typed, held)
}

fn on_or_off(is_checked: bool) -> &'static str {
    if is_checked { "checked" } else { "unchecked" }
}

/// True if a field holds what was typed, apart from formatting.
fn holds(typed: &str, held: &str) -> bool {
    let ours = numbers_in(typed);
    let theirs = numbers_in(held);
    if ours.is_empty() || theirs.is_empty() {
        return column_key(typed) == column_key(held) && (!column_key(typed).is_empty() || typed.trim() == held.trim());
    }
    ours.iter().any(|number| theirs.contains(number))
}

/// The amounts that a text can stand for, each in one spelling. `1,250` is two, and a date or a phone number is none.
fn numbers_in(text: &str) -> Vec<String> {
    let bare = String::from_iter(text.chars().filter(|it| !it.is_whitespace() && !"'’$€£¥₹%+".contains(*it)));
    let (sign, digits) = bare.strip_prefix(['-', '−']).map_or(("", &*bare), |rest| ("-", rest));
    let reading = |(point, grouping): (char, char)| {
        let (whole, fraction) = digits.split_once(point).unwrap_or((digits, ""));
        let last_group = whole.rsplit_once(grouping).map(|(_, group)| group);
        let whole = whole.replace(grouping, "");
        let all = format!("{whole}{fraction}");
        let is_number = !all.is_empty() && all.bytes().all(|it| it.is_ascii_digit());
        // A leading zero is part of a code, such as a postal one.
        let whole = if whole.is_empty() { "0" } else { &whole };
        (is_number && last_group.is_none_or(|group| group.len() == 3))
            .then(|| format!("{sign}{whole}.{}", fraction.trim_end_matches('0')))
    };
    [('.', ','), (',', '.')].into_iter().filter_map(reading).collect()
}

impl EnteredValues {
    pub fn add(&mut self, page: &Page, given: Given) {
        self.forget_control(&given.control);
        if self.0.len() == MAX_ENTERED {
            self.0.remove(0);
        }
        self.0.push(Entered { tab: page.id().to_owned(), given });
    }

    /// Stops checking the controls with these labels. `*` stands for all.
    pub fn forget(&mut self, labels: &[String]) {
        self.0.retain(|entered| !labels.iter().any(|label| label == "*" || label == entered.given.description.label()));
    }

    /// Stops checking a control that is about to be given other input.
    pub fn forget_control(&mut self, control: &Control) {
        self.0.retain(|known| known.given.control.handle != control.handle);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn texts(&self) -> Vec<String> {
        self.0
            .iter()
            .filter_map(|entered| entered.given.input.text())
            .filter(|it| !it.is_empty())
            .map(Into::into)
            .collect()
    }

    /// The controls of a tab that hold something else now. A control that is gone is none of them.
    pub async fn differences(&self, page: &Page) -> Vec<Difference> {
        let own = self.0.iter().filter(|entered| entered.tab == page.id());
        let checks = own.map(async |Entered { given: Given { control, description, input }, .. }| {
            let state =
                page.dialogs.unless_modal(page.recogniser.state_of(control, &description.to_json())).await?.ok()??;
            let label = description.label();
            Some(Difference { label: label.to_owned(), reason: input.difference(label, &state)? })
        });
        join_all(checks).await.into_iter().flatten().collect()
    }

    /// Fails with a sentence about the first control that holds something else than it was given.
    pub async fn check(&self, page: &Page) -> Result<()> {
        let first = self.differences(page).await.into_iter().next();
        first.map_or(Ok(()), |difference| Err(Error::Refused(difference.reason)))
    }
}

#[cfg(test)]
mod tests {
    use super::holds;

    #[test]
    fn formatting_does_not_change_a_value() {
        for (typed, held) in [
            ("5551234567", "(555) 123-4567"),
            ("4111111111111111", "4111 1111 1111 1111"),
            ("1000", "$1,000.00"),
            ("1234.5", "1.234,50 €"),
            ("20270102", "2027-01-02"),
            ("de89 3704", "DE893704"),
            ("a\r\nb", "a\nb"),
            ("", ""),
        ] {
            assert!(holds(typed, held), "{typed} in {held}");
        }
    }

    #[test]
    fn a_cut_a_rounding_or_a_lost_sign_does() {
        for (typed, held) in [
            ("Birch", "Birc"),
            ("5.99", "599"),
            ("1000", "10.00"),
            ("12.5", "13"),
            ("-5", "5"),
            ("01234", "1234"),
            ("Zoë", "Zo"),
            ("ten", ""),
            ("?", ""),
        ] {
            assert!(!holds(typed, held), "{typed} in {held}");
        }
    }
}
