//! The macro that declares the protocol's messages as types, and what those types have in common.

use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::Value;

/// The parameters of a command. Their type determines the method and the type of the reply.
pub(crate) trait Command: Serialize + 'static {
    type Reply: DeserializeOwned + Send;

    fn method(&self) -> &str;
}

/// A command of any type, for a list of different commands or for one that the proxy passes on.
#[derive(Clone, PartialEq, Serialize)]
#[serde(transparent)]
pub(crate) struct AnyCommand {
    #[serde(skip)]
    pub method: String,
    pub params: Value,
}

impl Command for AnyCommand {
    type Reply = Value;

    fn method(&self) -> &str {
        &self.method
    }
}

/// True for `None`. Chromium rejects a null parameter, so it has to be left out.
pub(super) fn is_null(field: &impl Serialize) -> bool {
    let mut start = [0; 4];
    serde_json::to_writer(&mut start[..], field).is_ok() && start == *b"null"
}

/// Reads null as the default value. Chromium writes null for a number that is not finite.
pub(super) fn or_default<'de, T: Default + Deserialize<'de>, D: Deserializer<'de>>(field: D) -> Result<T, D::Error> {
    Option::deserialize(field).map(Option::unwrap_or_default)
}

/// Declares commands, events, and the structs and enums inside them. `protocol.rs` describes the notation.
macro_rules! protocol {
    (
        commands { $($method:literal $command:ident $params:tt $(-> $reply:ident $({ $($result:tt)* })?)?;)* }
        events { $($event_method:literal $event:ident $payload:tt;)* }
        sent { $($sent:ident $sent_fields:tt;)* }
        received { $($received:ident $received_fields:tt;)* }
        enums { $($enum:ident { $($variant:ident $(as $word:literal)?),* };)* }
    ) => {
        $(
            protocol!(@sent $command $params);
            $($(protocol!(@received $reply { $($result)* });)?)?

            impl Command for $command {
                type Reply = protocol!(@reply $($reply)?);

                fn method(&self) -> &str {
                    $method
                }
            }

            impl From<$command> for AnyCommand {
                fn from(command: $command) -> Self {
                    Self { method: $method.into(), params: serde_json::json!(command) }
                }
            }
        )*
        $(protocol!(@received $event $payload);)*
        $(protocol!(@sent $sent $sent_fields);)*
        $(protocol!(@received $received $received_fields);)*
        $(
            #[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
            #[serde(rename_all = "camelCase")]
            pub enum $enum {
                $($(#[serde(rename = $word)])? $variant,)*
                #[default]
                #[serde(other)]
                Other,
            }
        )*

        pub enum Event {
            $($event($event),)*
        }

        impl Event {
            /// Gives `None` for an event that is not declared, without reading its parameters.
            pub fn parse(method: &str, params: &str) -> serde_json::Result<Option<Self>> {
                Ok(Some(match method {
                    $($event_method => Self::$event(serde_json::from_str(params)?),)*
                    _ => return Ok(None),
                }))
            }
        }

        #[cfg(test)]
        pub(super) fn check_declarations(checker: &mut super::tests::Checker) {
            $(checker.command::<$command>($method);)*
            $(checker.event::<$event>($event_method);)*
        }
    };
    (@reply) => { serde::de::IgnoredAny };
    (@reply $reply:ident) => { $reply };
    (@sent $name:ident { $($field:ident $(as $key:literal)?: $type:ty),* }) => {
        #[derive(Clone, Default, Serialize)]
        #[cfg_attr(test, derive(Deserialize))]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $(#[serde(skip_serializing_if = "is_null" $(, rename = $key)?)] pub $field: $type,)*
        }
    };
    (@received $name:ident ($shared:ty)) => { pub type $name = $shared; };
    (@received $name:ident { $($field:ident $(as $key:literal)?: $type:ty),* }) => {
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {
            $(#[serde(deserialize_with = "or_default" $(, rename = $key)?)] pub $field: $type,)*
        }
    };
}
pub(super) use protocol;
