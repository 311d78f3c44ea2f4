//! The `[hook]` table.

use serde::Deserialize;
use smart_default::SmartDefault;

/// This variable and value turn the hook off for one run of a host.
pub const SWITCH: (&str, &str) = ("MEMCONDENSE_HOOK", "off");

#[derive(Clone, Debug, PartialEq, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct HookSettings {
    /// At a conversation's start.
    #[default(true)]
    pub condense: bool,
    /// On each request.
    #[default(true)]
    pub recall: bool,
}

pub fn is_switched_off() -> bool {
    std::env::var_os(SWITCH.0).is_some_and(|value| value == SWITCH.1)
}
