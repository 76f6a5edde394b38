//! What a tool's arguments mean, and how to find the values that have a given meaning in a call.

use serde::Deserialize;
use serde_json::Value;

use super::Control;
use crate::Arguments;

/// What an argument is to the code that handles calls of any tool, such as flows and the dashboard.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Role {
    /// A ref or a selector.
    Target,
    /// The agent's own words for a target. Flows do not record them.
    Description,
    /// Text that is typed into the target. It may be a password, or the name of a secret.
    Typed,
    /// True if the text is typed key by key, after what the field holds.
    KeyByKey,
    /// True if Enter is pressed after the text.
    Submit,
    /// The options to choose in the target.
    Options,
    /// A list of form fields, each an object with a target, a kind of control and a value.
    Fields(Roles),
    /// A [`Control`].
    Control,
    /// A key on the keyboard.
    Key,
    /// A mouse button.
    Button,
    /// The horizontal position at which the pointer acts.
    X,
    /// The vertical position at which the pointer acts.
    Y,
    /// A length in pixels, for which a flow's parameter may stand.
    Pixels,
    /// A URL to open or to wait for.
    Url,
    /// A glob over URLs.
    UrlPattern,
    /// One path, or a list of them.
    File,
    /// The path of a file that is only read.
    Input,
    /// JavaScript.
    Code,
    /// JavaScript for the sandbox. It takes a flow's values from `params`, and has no placeholders.
    Script,
    /// Other text that goes to the page or is sought in it. The dashboard does not show it.
    Text,
    /// The name of a cookie.
    CookieName,
    /// The value of a cookie, which always counts as a credential.
    CookieValue,
    /// A key in web storage.
    StorageKey,
    /// A value in web storage, which counts as a credential if its key is named like one.
    StorageValue,
    /// The index of a tab.
    TabIndex,
    /// The name of a browser context that the call adds to the session.
    ContextName,
    /// The word that says which of its jobs the tool is to do.
    Operation,
    /// Another word from a fixed set.
    Keyword,
    /// A switch that holds for this call only. Flows do not record it.
    Unrecorded,
    /// A list of other tools' calls.
    Calls,
}

/// The arguments of a tool that have a role, by the names of their Rust fields.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Roles(pub &'static [(&'static str, Role)]);

impl Roles {
    /// The role of the argument with this name.
    pub fn of(self, name: &str) -> Option<Role> {
        // The field `start_target` is the argument `startTarget`, and `r#type` is `type`.
        let is_named = |field: &str| {
            let letters = field.trim_start_matches("r#").bytes().filter(|byte| *byte != b'_');
            letters.eq(name.bytes().map(|byte| byte.to_ascii_lowercase()))
        };
        self.0.iter().find(|(field, _)| is_named(field)).map(|(_, role)| *role)
    }

    /// True if the tool has an argument with this role.
    pub fn has(self, role: Role) -> bool {
        self.0.iter().any(|(_, own)| *own == role)
    }

    /// The first value with this role among a call's own arguments. The fields of a form are not searched.
    pub fn get(self, role: Role, arguments: &Arguments) -> Option<&Value> {
        arguments.iter().find(|(name, _)| self.of(name) == Some(role)).map(|(_, value)| value)
    }

    /// As [`get`](Self::get), to change the value.
    pub fn get_mut(self, role: Role, arguments: &mut Arguments) -> Option<&mut Value> {
        arguments.iter_mut().find(|(name, _)| self.of(name) == Some(role)).map(|(_, value)| value)
    }

    /// As [`get`](Self::get), for a value that is a string.
    pub fn text(self, role: Role, arguments: &Arguments) -> Option<&str> {
        self.get(role, arguments)?.as_str()
    }

    /// True if the switch with this role is on.
    pub fn is_on(self, role: Role, arguments: &Arguments) -> bool {
        self.get(role, arguments) == Some(&Value::Bool(true))
    }

    /// The kind of control that a field of a form is.
    pub fn control(self, field: &Arguments) -> Option<Control> {
        Control::deserialize(self.get(Role::Control, field)?).ok()
    }

    /// The point at which a call presses or moves the pointer.
    pub fn point(self, arguments: &Arguments) -> Option<(f64, f64)> {
        self.get(Role::X, arguments)?.as_f64().zip(self.get(Role::Y, arguments)?.as_f64())
    }

    /// The roles within each field of a form, if the tool fills one.
    pub fn within_fields(self) -> Option<Self> {
        self.0.iter().find_map(|(_, role)| if let Role::Fields(inner) = role { Some(*inner) } else { None })
    }

    /// The objects that describe one control each: the fields of a form, or else the arguments themselves.
    pub fn controls(self, arguments: &Arguments) -> (Self, Vec<&Arguments>) {
        let Some(inner) = self.within_fields() else { return (self, vec![arguments]) };
        let fields = self.get(Role::Fields(inner), arguments).and_then(Value::as_array);
        (inner, fields.into_iter().flatten().filter_map(Value::as_object).collect())
    }

    /// As [`controls`](Self::controls), to change them.
    pub fn controls_mut(self, arguments: &mut Arguments) -> (Self, Vec<&mut Arguments>) {
        let Some(inner) = self.within_fields() else { return (self, vec![arguments]) };
        let fields = self.get_mut(Role::Fields(inner), arguments).and_then(Value::as_array_mut);
        (inner, fields.into_iter().flatten().filter_map(Value::as_object_mut).collect())
    }

    /// Every value with this role in a call's controls.
    pub fn all_mut(self, role: Role, arguments: &mut Arguments) -> Vec<&mut Value> {
        let (roles, controls) = self.controls_mut(arguments);
        controls.into_iter().flatten().filter(|(name, _)| roles.of(name) == Some(role)).map(|(_, it)| it).collect()
    }
}
